// Package form is a set of questions that a run puts to the operator.
package form

import (
	"fmt"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/message"
)

// Events is the catalog of a Form.
var Events = es.NewCatalog[Form]("form", Opened{}, Answered{})

// Event is an event of a Form.
type Event = es.Event[Form]

// ID identifies a form.
type ID string

func (ID) Prefix() string { return "frm" }

// ErrAnswered refuses a second answer.
var ErrAnswered = es.Refusal("already_answered", "the form has been answered")

// Question is one field of a form.
type Question struct {
	Text    string   `json:"question" max:"2000"`
	Options []string `json:"options,omitempty" items:"10" max:"200" jsonschema:"Suggested answers."`
}

// Form has one answer for each question, or none yet.
type Form struct {
	Opened
	Answers []string `json:"answers"`
}

// Events of a Form.
type (
	Opened struct {
		ID           ID              `json:"id"`
		Run          id.Run          `json:"run_id"`
		Space        id.Space        `json:"space_id"`
		Conversation id.Conversation `json:"conversation_id"`
		Questions    []Question      `json:"questions"`
	}
	Answered struct {
		Answers []string `json:"answers"`
	}
)

func (Opened) EventType() string          { return "FormOpened" }
func (e Opened) Apply(f *Form, _ es.Meta) { f.Opened = e }

func (e Opened) Notice() message.Message {
	text := fmt.Sprintf("Form %s waits for the operator:", e.ID)
	for _, q := range e.Questions {
		if text += "\n- " + q.Text; len(q.Options) > 0 {
			text += " (" + strings.Join(q.Options, ", ") + ")"
		}
	}
	return message.Message{Space: e.Space, Conversation: e.Conversation, Type: message.UserQuestion, Content: text}
}

func (Answered) EventType() string          { return "FormAnswered" }
func (e Answered) Apply(f *Form, _ es.Meta) { f.Answers = e.Answers }

// Decide opens the form.
func (e Opened) Decide(Form) ([]Event, error) {
	if len(e.Questions) == 0 {
		return nil, es.ErrInvalid.Withf("questions must hold at least one")
	}
	for _, q := range e.Questions {
		if _, err := es.Text("question", q.Text); err != nil {
			return nil, err
		}
	}
	return []Event{e}, nil
}

// Answer fills in a form.
type Answer struct {
	ID      ID       `json:"id"`
	Answers []string `json:"answers" items:"10" max:"8192" jsonschema:"One for each question, in order."`
}

func (c Answer) Decide(f Form) ([]Event, error) {
	switch {
	case f.Answers != nil:
		return nil, ErrAnswered
	case len(c.Answers) != len(f.Questions):
		return nil, es.ErrInvalid.Withf("the form has %d questions, and you gave %d answers", len(f.Questions), len(c.Answers))
	}
	return []Event{Answered{c.Answers}}, nil
}
