package confirmations

import (
	"context"

	"github.com/riverqueue/river"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/policy"
)

// Answered is the result of confirmation.answer.
type Answered struct {
	ID         id.Confirmation     `json:"id"`
	Status     confirmation.Status `json:"status"`
	Remembered bool                `json:"remembered"`
}

// Answer settles a confirmation.
func (h *Handlers) Answer(ctx context.Context, by es.Caller, a confirmation.Answer) (_ Answered, err error) {
	if by.Workspace == "" {
		if by.Workspace, err = h.finder.ConfirmationWorkspace(ctx, a.ID); err != nil {
			return Answered{}, err
		}
	}
	if by.Role == es.RoleApprover && (a.Remember || a.RememberFor != "") {
		return Answered{}, es.ErrDenied.Withf("a remembered answer is a rule, which only an admin sets; answer without it")
	}
	a.Now = h.kernel.Now()
	c, err := h.confirmations.Update(ctx, by, confirmation.KeyOf(a.ID), a.Decide)
	if err != nil {
		return Answered{}, err
	}
	result := Answered{a.ID, confirmation.StatusRejected, c.Reply.Remember != nil}
	if a.Approve {
		result.Status = confirmation.StatusApproved
	}
	return result, h.remember(ctx, by, c.Answer, c.Reply, a.Approve)
}

// remember runs before the replies to the approver and to the call that waits, so that the next call
// is not asked about. The reactor repeats it in case of a crash in between. Only the first one writes.
func (h *Handlers) remember(ctx context.Context, by es.Caller, event string, reply confirmation.Reply, approve bool) error {
	r := reply.Remember
	if r == nil {
		return nil
	}
	by.Causation = event
	answer := policy.Answer{ID: reply.ID, Principal: r.Principal, Tool: r.Tool, Approve: approve, Until: r.Until, Event: event}
	return h.access.Remember(ctx, by.Step("remember"), answer)
}

// Reactor sets each question's timer, and completes remembered answers.
func (h *Handlers) Reactor() *commands.Reactor {
	return commands.NewReactor("confirmations",
		commands.When(func(_ context.Context, r *commands.Reaction, m es.Meta, e confirmation.Requested) error {
			r.Enqueue(Expiry{m.Cause(), e.ID}, &river.InsertOpts{ScheduledAt: e.ExpiresAt})
			return nil
		}),
		commands.When(func(ctx context.Context, _ *commands.Reaction, m es.Meta, e confirmation.Approved) error {
			return h.remember(ctx, m.Caller(), m.ID, e.Reply, true)
		}),
		commands.When(func(ctx context.Context, _ *commands.Reaction, m es.Meta, e confirmation.Rejected) error {
			return h.remember(ctx, m.Caller(), m.ID, e.Reply, false)
		}),
	)
}

// Expiry is the job that ends a question which nobody answered.
type Expiry struct {
	es.Cause
	ID id.Confirmation `json:"id"`
}

func (Expiry) Kind() string { return "expire_confirmation" }

// Expire works an Expiry.
func (h *Handlers) Expire(ctx context.Context, job *river.Job[Expiry]) error {
	e := job.Args
	_, err := h.confirmations.Update(ctx, e.System(e.Kind()), confirmation.KeyOf(e.ID), confirmation.Expire{ID: e.ID}.Decide)
	return err
}
