// Package governanceview is the read model of goals, board approvals and agents'
// reports, with the queries for health, presence and the org chart.
package governanceview

import (
	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/approval"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/heartbeat"
	"github.com/wardroom-mcp/wardroom/domain/orggoal"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Projection fills the read model.
var Projection = projections.New("governance", projections.Version(1),
	projections.On(func(b *pgx.Batch, m es.Meta, e orggoal.Created) {
		b.Queue(`INSERT INTO org_goals VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`, m.Workspace, e.ID, e.Title, e.Level,
			e.Parent, e.Owner, e.Team, e.Ticket, e.Description, orggoal.StatusAt(e.Progress), e.Progress, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e orggoal.Progressed) {
		b.Queue(`UPDATE org_goals SET status = $3, progress = $4 WHERE workspace_id = $1 AND id = $2`,
			m.Workspace, e.Goal, orggoal.StatusAt(e.Progress), e.Progress)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e orggoal.Abandoned) {
		b.Queue(`UPDATE org_goals SET status = $3 WHERE workspace_id = $1 AND id = $2`, m.Workspace, e.Goal, orggoal.StatusAbandoned)
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e approval.Requested) {
		var a approval.Approval
		e.Apply(&a, m)
		b.Queue(`INSERT INTO approvals VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
			m.Workspace, a.ID, a.Title, a.Kind, a.Status, a.Description, a.RequestedBy, a.Tickets, a.Conversation, m.At, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e approval.Decided) {
		var a approval.Approval
		e.Apply(&a, m)
		b.Queue(`UPDATE approvals SET status = $3, decided_by = $4, decision_reason = $5, decided_at = $6 WHERE workspace_id = $1 AND id = $2`,
			m.Workspace, m.AggregateID(), a.Status, a.DecidedBy, a.DecisionReason, a.DecidedAt)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e approval.Commented) {
		c := e.Comment(m)
		b.Queue(`WITH a AS (UPDATE approvals SET comment_count = comment_count + 1 WHERE workspace_id = $1 AND id = $2 RETURNING comment_count AS n)
			INSERT INTO approval_comments SELECT $1, $2, n, $3::jsonb || jsonb_build_object('number', n), $4 FROM a`,
			m.Workspace, m.AggregateID(), c, c.Size())
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e heartbeat.Changed) {
		b.Queue(`INSERT INTO agent_reports VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (workspace_id, agent_id) DO UPDATE SET status = $3, run_id = $4, note = $5, changed_at = $6`,
			m.Workspace, m.AggregateID(), e.Status, es.OrNull(e.Run), es.OrNull(e.Note), m.At)
	}),
)
