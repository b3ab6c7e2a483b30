// Package spaces handles spaces and what is said and kept in them: messages,
// notes and todos.
package spaces

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/space"
)

// Handlers are the family's commands.
type Handlers struct {
	spaces *commands.Repository[id.Space, space.Space]
}

// New wires the handlers.
func New(k *commands.Kernel) *Handlers {
	return &Handlers{spaces: commands.For[id.Space](k, space.Events)}
}

// Ensure returns the space with a derived id, creating it if need be.
func (h *Handlers) Ensure(ctx context.Context, by es.Caller, key id.Space, c space.Create) (space.Space, error) {
	return h.spaces.Create(ctx, by, key, c.Decide)
}
