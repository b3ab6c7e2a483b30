package changes

import (
	"context"
	"errors"
	"slices"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
)

// Moved is the result of a person's command on a change.
type Moved struct {
	ID     id.Change     `json:"id"`
	Status change.Status `json:"status"`
	Head   string        `json:"head"`
}

// Land approves the head that a person saw.
func (h *Handlers) Land(ctx context.Context, by es.Caller, c change.Approve) (Moved, error) {
	if err := h.checkSecondPerson(ctx, by, c.ID); err != nil {
		return Moved{}, err
	}
	return h.ask(ctx, by, c.ID, &c.Terms, &c)
}

// Reject abandons a change, or sends it back.
func (h *Handlers) Reject(ctx context.Context, by es.Caller, c change.Reject) (Moved, error) {
	return h.ask(ctx, by, c.ID, &c.Terms, &c)
}

// Retry gets a change going again.
func (h *Handlers) Retry(ctx context.Context, by es.Caller, c change.Retry) (Moved, error) {
	return h.ask(ctx, by, c.ID, &c.Terms, &c)
}

// command is given by pointer, since ask fills in its terms before it decides.
type command interface {
	Decide(change.Change) ([]change.Event, error)
}

// ask fills in the terms for a change that a person's command takes up anew, and decides.
func (h *Handlers) ask(ctx context.Context, by es.Caller, key id.Change, terms *change.Terms, asked command) (Moved, error) {
	c, err := h.Get(ctx, by, key)
	if err != nil {
		return Moved{}, err
	}
	if *terms, err = h.UsualTerms(ctx, by); err != nil {
		return Moved{}, err
	}
	var taken error
	if c.Ticket != "" {
		_, taken = h.Tickets.MayDeliver(ctx, by, c.Ticket, ticket.Deliver{Change: key, Author: c.Author})
		if terms.Closes = taken == nil; errors.Is(taken, ticket.ErrFinished) {
			taken = nil // its commits can still land
		}
	}
	c, err = h.changes.Update(ctx, by, key, func(now change.Change) ([]change.Event, error) {
		events, err := asked.Decide(now)
		if slices.ContainsFunc(events, func(e change.Event) bool { _, anew := e.(change.Requested); return anew }) && taken != nil {
			return nil, taken
		}
		return events, err
	})
	if err != nil {
		return Moved{}, err
	}
	return Moved{c.ID, c.Status, c.Head}, commands.UnlessRefused(h.holdTicket(ctx, by, c))
}
