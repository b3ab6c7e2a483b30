package commands

import (
	"context"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/roster"
)

// Current is View for a reader that never refuses, such as a search for
// mentions, and so would miss an agent that another node has just hired.
func (r Roster) Current(ctx context.Context, by es.Caller, view func(roster.Roster) error) error {
	return r.rosters.View(ctx, by, roster.Key, view)
}
