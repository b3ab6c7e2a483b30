package tickets

import (
	"context"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/relation"
)

// Related is the result of ticket_relation.
type Related struct {
	relation.Link
	Removed bool `json:"removed,omitempty"`
}

// Relate adds or removes a link. Tickets are never deleted, so both are still
// there when the graph decides.
func (h *Handlers) Relate(ctx context.Context, by es.Caller, c relation.Edit) (Related, error) {
	for _, key := range []id.Ticket{c.Ticket, c.Related} {
		if _, err := h.tickets.Load(ctx, by, key); err != nil {
			return Related{}, err
		}
	}
	_, err := h.relations.Change(ctx, by, relation.Key, c.Decide)
	return Related{c.Link, c.Removes()}, err
}
