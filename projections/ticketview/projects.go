package ticketview

import (
	"context"
	"math"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/projections"
)

// ProjectFilter is the input of project.tickets.
type ProjectFilter struct {
	ID id.Project `json:"id"`
	projections.Window
}

// InProject lists a project's tickets, the last updated first.
func (q *Queries) InProject(ctx context.Context, by es.Caller, f ProjectFilter) (projections.Items[Item], error) {
	set := projections.Keyset[Item, int64]{Paging: f.Paging, Limit: f.Limit, Start: math.MaxInt64, Key: func(i Item) int64 { return i.Updated }}
	return projections.List(ctx, q.models, set, `SELECT `+summary+`, updated FROM tickets
		WHERE project_id = $4 AND project_id <> '' AND workspace_id = $3 AND updated < $1 ORDER BY updated DESC LIMIT $2`, by.Workspace, f.ID)
}
