package spaces

import (
	"context"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/notes"
	"github.com/wardroom-mcp/wardroom/domain/todo"
)

// ReviseNotes replaces a space's notes.
func (h *Handlers) ReviseNotes(ctx context.Context, by es.Caller, c notes.Revise) (notes.Notes, error) {
	if _, err := h.writable(ctx, by, c.SpaceID, ""); err != nil {
		return notes.Notes{}, err
	}
	return h.notes.Upsert(ctx, by, c.SpaceID, c.Decide)
}

// WriteTodos replaces a conversation's checklist.
func (h *Handlers) WriteTodos(ctx context.Context, by es.Caller, c todo.Write) (todo.Receipt, error) {
	conversation, err := h.writable(ctx, by, c.SpaceID, c.ConversationID)
	if err != nil {
		return todo.Receipt{}, err
	}
	c.Call = by.Call
	var before todo.List
	after, err := h.todos.Upsert(ctx, by, conversation, func(l todo.List) ([]todo.Event, error) {
		before.Items = slices.Clone(l.Items)
		return c.Decide(l)
	})
	return after.Receipt(c.SpaceID, before), err
}
