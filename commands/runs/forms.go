package runs

import (
	"context"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/form"
	"github.com/wardroom-mcp/wardroom/domain/run"
)

// formWait is how long a run holds its place for a person.
const formWait = time.Hour

// AskUser is the input of ask_user.
type AskUser struct {
	Questions []form.Question `json:"questions" items:"10"`
}

// Answers is the result of ask_user.
type Answers struct {
	Answers []string `json:"answers,omitempty"`
	Note    string   `json:"note,omitempty"`
}

// AskUser opens a form for the caller's run, and waits for the operator.
func (h *Handlers) AskUser(ctx context.Context, by es.Caller, c AskUser) (Answers, error) {
	open := form.Opened{ID: es.NewID[form.ID](by), Run: by.Run, Space: by.Space, Conversation: by.Conversation, Questions: c.Questions}
	f, err := h.forms.Create(ctx, by, open.ID, open.Decide)
	if err != nil {
		return Answers{}, err
	}
	stream := h.forms.Stream(by.Workspace, open.ID)
	answered, err := h.kernel.Await(ctx, formWait, func(r es.Record) bool { return r.Stream == stream }, func() (_ bool, err error) {
		f, err = h.forms.Load(ctx, by, open.ID)
		return f.Answers != nil, err
	})
	if !answered {
		return Answers{Note: "Nobody answered within an hour. Decide yourself, or finish and say what you need."}, err
	}
	return Answers{Answers: f.Answers}, nil
}

// AnswerForm gives a waiting run the operator's answers.
func (h *Handlers) AnswerForm(ctx context.Context, by es.Caller, c form.Answer) (form.Form, error) {
	f, err := h.forms.Load(ctx, by, c.ID)
	if err != nil {
		return f, err
	}
	switch r, err := h.Get(ctx, by, f.Run); {
	case err != nil:
		return f, err
	case r.Status.Ended() && f.Answers == nil:
		return f, run.ErrEnded.Withf("the run that asked has ended; post your answer in its space, with a mention")
	}
	return h.forms.Update(ctx, by, c.ID, c.Decide)
}
