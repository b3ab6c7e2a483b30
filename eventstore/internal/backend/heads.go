package backend

import (
	"context"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Heads shares the query for the log's head between callers.
type Heads struct{ shared Shared[struct{}, es.Position] }

// NewHeads returns them for a query.
func NewHeads(query func() (es.Position, error)) *Heads {
	return &Heads{Shared[struct{}, es.Position]{Query: func([]struct{}) (es.Position, error) { return query() }}}
}

// Refresh starts a query, and does not wait for it.
func (h *Heads) Refresh() { h.shared.join(struct{}{}) }

// Get returns the result of a query that starts after this call did.
func (h *Heads) Get(ctx context.Context) (es.Position, error) {
	return h.shared.Ask(ctx, struct{}{})
}
