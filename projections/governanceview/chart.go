package governanceview

import (
	"context"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/projections"
)

// ChartFilter is the input of get_org_chart.
type ChartFilter struct {
	Root id.Agent `json:"root_agent_id,omitempty" jsonschema:"Only this agent and those below it."`
	projections.Paging
}

// Node is an agent with those who report to it.
type Node struct {
	AgentID   id.Agent         `json:"agent_id"`
	Name      string           `json:"name"`
	Title     string           `json:"title"`
	Role      *roster.Role     `json:"role"`
	Lifecycle roster.Lifecycle `json:"lifecycle_status"`
	ReportsTo *id.Agent        `json:"reports_to"`
	Reports   []*Node          `json:"reports"`
	Place     int64            `json:"-"`
}

// Chart is the result of get_org_chart. Count is the number of roots.
type Chart struct {
	Roots []*Node `json:"roots"`
	projections.Page
}

// maxNodes is more than the largest byte budget holds.
const maxNodes = 10_000

// OrgChart answers get_org_chart. A chart past the byte budget comes in pages,
// depth first; an agent whose manager was on an earlier page is a root of its own.
func (q *Queries) OrgChart(ctx context.Context, by es.Caller, f ChartFilter) (Chart, error) {
	set := projections.Keyset[Node, int64]{Paging: f.Paging, Limit: maxNodes, Key: func(n Node) int64 { return n.Place }}
	set.Finish = func(n *Node) { n.Reports = []*Node{} }
	page, err := projections.List(ctx, q.models, set, `
		WITH RECURSIVE chart AS (
			SELECT a.*, ARRAY[sort_key] AS path FROM agents a
			WHERE workspace_id = $3 AND (id = $4 OR $4 = '' AND profile->>'reports_to' IS NULL)
			UNION ALL
			SELECT a.*, c.path || a.sort_key FROM chart c JOIN agents a ON a.workspace_id = $3 AND a.profile->>'reports_to' = c.id
		)
		SELECT * FROM (
			SELECT id AS agent_id, name, profile->>'title' AS title, profile->>'role' AS role, lifecycle_status AS lifecycle,
				profile->>'reports_to' AS reports_to, row_number() OVER (ORDER BY path) AS place FROM chart
		) nodes WHERE place > $1 ORDER BY place LIMIT $2`, by.Workspace, f.Root)
	if err == nil && f.Root != "" && page.Count == 0 {
		err = es.NotFound("agent", f.Root)
	}
	chart, nodes := Chart{[]*Node{}, page.Page}, map[id.Agent]*Node{}
	for i := range page.Items {
		n := &page.Items[i]
		nodes[n.AgentID] = n
		siblings := &chart.Roots
		if n.ReportsTo != nil && nodes[*n.ReportsTo] != nil {
			siblings = &nodes[*n.ReportsTo].Reports
		}
		*siblings = append(*siblings, n)
	}
	chart.Count = len(chart.Roots)
	return chart, err
}
