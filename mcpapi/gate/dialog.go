package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// maxDialogArguments is what a client's form can be trusted to show whole.
const maxDialogArguments = 8 << 10

// Reply is what a client's user made of a question.
type Reply int

// The replies; the zero value is none yet.
const (
	Yes Reply = iota + 1
	No
	// Dismissed is also what a client without a user sends.
	Dismissed
)

// Dialog is a confirmation put to the person behind an MCP client. The gate
// sets Question and ID; the client then repeats the call with ID and Reply.
type Dialog struct {
	Question string
	ID       id.Confirmation
	Reply    Reply
	// Settled, which is set with Question, waits until somebody else has answered or the question has expired.
	// It reports false if the client would give up first.
	Settled func(context.Context) (bool, error)
}

// CallWith is Call for a client that can hold a dialog, which may be nil.
func (g *Gate) CallWith(ctx context.Context, who Identity, dialog *Dialog, name string, arguments json.RawMessage) (mcpapi.Result, error) {
	return g.serve(ctx, g.Tools.For(ctx, who.Workspace), name, arguments, &request{who: who, dialog: dialog})
}

// mayAnswer reports whether the caller's own user can approve the call. An
// agent never can, and nor can one that has dropped its token.
func (r *request) mayAnswer(ask confirmation.Ask) bool {
	if r.dialog == nil || r.who.Credential == "" || len(ask.Arguments) > maxDialogArguments {
		return false
	}
	return !r.needsOperator && (r.who.Role == es.RoleOperator || r.who.Role == es.RoleClient)
}

// obtain returns the approval that the call has spent.
func (g *Gate) obtain(ctx context.Context, r *request, ask confirmation.Ask) (c confirmation.Confirmation, err error) {
	if ask.Watched, err = g.Confirmations.Watched(ctx, r.by.Workspace); err != nil {
		return c, err
	}
	if !r.mayAnswer(ask) {
		return g.Confirmations.Obtain(ctx, r.by, ask, g.ConfirmWait)
	}
	switch d := r.dialog; {
	case d.Reply == 0:
		ask.Watched = true
		if c, err = g.Confirmations.Obtain(ctx, r.by, ask, 0); errors.Is(err, confirmation.ErrPending) {
			d.ID, d.Question = c.ID, fmt.Sprintf("Allow %s (%s)?\n\n%s", ask.Tool, ask.Reason, ask.Arguments)
			d.Settled = func(ctx context.Context) (bool, error) { return g.Confirmations.AwaitAnswer(ctx, r.by, ask.Key) }
		}
		return c, err
	case d.Reply == Dismissed && !ask.Watched:
		return c, confirmation.ErrNoApprover.Withf("the client dismissed the question, but %s", confirmation.ErrNoApprover)
	case d.Reply != Dismissed && confirmation.KeyOf(d.ID) == ask.Key:
		// An answer counts only for a question that is open about this very call.
		_, err := g.Confirmations.Answer(ctx, commands.NewStep(r.by), confirmation.Answer{ID: d.ID, Approve: d.Reply == Yes, ByClient: true})
		if err != nil && !errors.Is(err, confirmation.ErrAnswered) && !errors.Is(err, es.ErrNotFound) {
			return c, err
		}
	}
	return g.Confirmations.Obtain(ctx, r.by, ask, g.ConfirmWait)
}
