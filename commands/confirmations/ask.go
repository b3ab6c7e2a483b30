// Package confirmations puts the gate's questions to people, and keeps their answers.
package confirmations

import (
	"context"
	"errors"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/policy"
)

// maxInlineArguments keeps events and lists small.
const maxInlineArguments = 16 << 10

// Finder finds the workspace of a confirmation.
type Finder interface {
	ConfirmationWorkspace(ctx context.Context, key id.Confirmation) (id.Workspace, error)
}

// Handlers are the family's commands.
type Handlers struct {
	kernel        *commands.Kernel
	finder        Finder
	confirmations commands.Repository[confirmation.Key, confirmation.Confirmation]
	access        *access.Handlers
}

// New wires the handlers.
func New(k *commands.Kernel, finder Finder, a *access.Handlers) *Handlers {
	return &Handlers{k, finder, commands.Own[confirmation.Key](k, confirmation.Events), a}
}

// Obtain returns the approval that this call has spent. It asks, or joins the
// question that an earlier try left open, and waits for at most the given time.
func (h *Handlers) Obtain(ctx context.Context, by es.Caller, ask confirmation.Ask, wait time.Duration) (c confirmation.Confirmation, err error) {
	ask.Call = by.Call
	if len(ask.Arguments) > maxInlineArguments && (ask.Watched || ask.SelfApproved) {
		if ask.ArgumentsBlob, err = h.kernel.PutBlob(ctx, by, ask.Arguments); err != nil {
			return c, err
		}
		ask.Arguments = nil
	}
	stream := h.confirmations.Stream(by.Workspace, ask.Key)
	settled, err := h.kernel.Await(ctx, wait, func(r es.Record) bool { return r.Stream == stream }, func() (bool, error) {
		ask.Now = h.kernel.Now()
		if _, err := h.confirmations.Change(ctx, commands.NewStep(by), ask.Key, ask.Decide); err != nil {
			return false, err
		}
		var err error
		c, err = h.confirmations.Load(ctx, by, ask.Key)
		return c.SpentBy == by.Call, err
	})
	if settled && err == nil {
		err = h.remember(ctx, c.AnsweredBy, c.Answer, c.Reply, c.Status == confirmation.StatusApproved)
	}
	switch {
	case errors.Is(err, confirmation.ErrNoApprover):
		return c, confirmation.ErrNoApprover.Withf("%s, so %s", ask.Reason, err)
	case err != nil:
		return c, err
	case !settled:
		return c, confirmation.ErrPending
	case c.Status == confirmation.StatusRejected:
		return c, policy.ErrRejected
	case c.Status == confirmation.StatusExpired:
		return c, confirmation.ErrExpired
	}
	return c, nil
}

// AwaitAnswer waits until a question is no longer open, and spends nothing. It reports false if the caller would give up first.
func (h *Handlers) AwaitAnswer(ctx context.Context, by es.Caller, key confirmation.Key) (bool, error) {
	stream := h.confirmations.Stream(by.Workspace, key)
	return h.kernel.Await(ctx, 24*time.Hour, func(r es.Record) bool { return r.Stream == stream }, func() (bool, error) {
		c, err := h.confirmations.Load(ctx, by, key)
		return c.Status != confirmation.StatusPending, err
	})
}
