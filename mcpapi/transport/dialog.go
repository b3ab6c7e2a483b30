package transport

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/mcpapi/args"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

// capabilities is what a call needs to know of a client's.
type capabilities struct {
	Elicitation *mcp.ElicitationCapabilities `json:"elicitation"`
}

func (c capabilities) showsForms() bool {
	return c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

// The form has a field because some clients accept an empty one unasked.
type confirmForm struct {
	Approve bool `json:"approve" jsonschema:"Let this call run."`
}

var confirmSchema = args.For[confirmForm]()

func formOf(d *gate.Dialog) *mcp.ElicitParams {
	return &mcp.ElicitParams{Mode: "form", Message: d.Question, RequestedSchema: confirmSchema}
}

type formAnswer struct {
	Action  string      `json:"action"`
	Content confirmForm `json:"content"`
}

func (a formAnswer) reply() gate.Reply {
	switch {
	case a.Action == "accept" && a.Content.Approve:
		return gate.Yes
	case a.Action == "accept", a.Action == "decline":
		return gate.No
	}
	return gate.Dismissed
}

// dialog returns nil unless the client can show its user a form.
func (p peer) dialog(params *callParams) *gate.Dialog {
	switch {
	case p.modern && params.Meta.Capabilities.showsForms():
		if answer := params.InputResponses.Confirmation; answer != nil {
			return &gate.Dialog{ID: id.Confirmation(params.RequestState), Reply: answer.reply()}
		}
		return &gate.Dialog{}
	case p.session != nil && p.send != nil && p.session.showsForms.Load():
		return &gate.Dialog{}
	}
	return nil
}

// inputRequired is the result that has a client of the newest protocol ask its user, and repeat the call.
func inputRequired(d *gate.Dialog) []byte {
	encoded, _ := es.Marshal(struct { // a schema and strings
		Requests mcp.InputRequestMap `json:"inputRequests"`
		State    id.Confirmation     `json:"requestState"`
	}{mcp.InputRequestMap{"confirmation": formOf(d)}, d.ID})
	return encoded
}

// ask puts the question to an older client, while its call stays open. It returns nil if somebody else has answered first.
func (p peer) ask(ctx context.Context, d *gate.Dialog) (*gate.Dialog, error) {
	key, answered, forget := p.session.expect()
	defer forget()
	p.send(request(key, "elicitation/create", formOf(d)))
	ctx, cancel := context.WithCancel(withPatience(ctx))
	defer cancel()
	elsewhere := make(chan error, 1)
	go func() {
		settled, err := d.Settled(ctx)
		if err == nil && !settled {
			err = confirmation.ErrPending
		}
		elsewhere <- err
	}()
	select {
	case result := <-answered:
		var answer formAnswer
		if json.Unmarshal(result, &answer) != nil {
			answer.Action = "" // an error, or no answer to this form
		}
		return &gate.Dialog{ID: d.ID, Reply: answer.reply()}, nil
	case err := <-elsewhere:
		p.send(request(nil, "notifications/cancelled", struct {
			ID json.RawMessage `json:"requestId"`
		}{key}))
		return nil, err
	}
}
