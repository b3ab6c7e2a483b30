// Package pipelineview is the read model of plans, orchestrations, playbooks and pipeline runs.
package pipelineview

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/orchestration"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
	"github.com/wardroom-mcp/wardroom/domain/plan"
	"github.com/wardroom-mcp/wardroom/domain/playbook"
	"github.com/wardroom-mcp/wardroom/domain/run"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Projection fills the read model.
var Projection = projections.New("pipelines", projections.Version(1),
	projections.On(func(b *pgx.Batch, m es.Meta, e plan.Submitted) {
		save(b, m, "plan", Item{ID: string(e.ID), Title: e.Goal, Status: "proposed", Revision: e.Revision, Subject: string(e.ConversationID)})
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e plan.Superseded) { mark(b, m, e.ID, "superseded") }),
	projections.On(func(b *pgx.Batch, m es.Meta, e plan.Approved) { mark(b, m, e.ID, "approved") }),
	projections.On(func(b *pgx.Batch, m es.Meta, e plan.Rejected) { mark(b, m, e.ID, "rejected") }),

	projections.On(func(b *pgx.Batch, m es.Meta, e orchestration.Proposed) {
		save(b, m, "orchestration", Item{ID: string(e.ID), Title: e.Proposal.Goal, Status: "proposed", Revision: e.Revision, Subject: string(e.Ticket)})
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ orchestration.Approved) {
		b.Queue(`UPDATE undertakings SET status = 'approved' WHERE workspace_id = $1 AND id = $2 AND status = 'proposed'`, m.Workspace, m.AggregateID())
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e orchestration.Advanced) { mark(b, m, m.AggregateID(), string(e.To)) }),

	projections.On(func(b *pgx.Batch, m es.Meta, e playbook.Saved) {
		save(b, m, "playbook", Item{ID: string(e.ID), Title: e.Name, Status: "saved", Revision: e.Version})
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e pipeline.Started) {
		save(b, m, "run", Item{ID: m.AggregateID(), Title: e.Template.ID, Status: "running", Revision: e.Template.Version, Subject: e.Trigger})
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ pipeline.Suspended) { mark(b, m, m.AggregateID(), "suspended") }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ pipeline.Resumed) { mark(b, m, m.AggregateID(), "running") }),
	projections.On(func(b *pgx.Batch, m es.Meta, e pipeline.Ended) { mark(b, m, m.AggregateID(), string(e.Status)) }),

	projections.On(func(b *pgx.Batch, m es.Meta, e run.Completed) {
		if e.PipelineRun != "" && e.Status == run.Succeeded && e.CostCents != nil {
			b.Queue(`INSERT INTO step_costs VALUES ($1, $2, $3)`, m.Workspace, m.Position, e.Cents())
		}
	}),
)

func save(b *pgx.Batch, m es.Meta, kind string, i Item) {
	b.Queue(`INSERT INTO undertakings VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (workspace_id, id) DO UPDATE SET title = $4, revision = $6, updated_at = $8`,
		m.Workspace, i.ID, kind, es.Clip(i.Title, 200), i.Status, i.Revision, i.Subject, m.At, m.Position)
}

func mark[K ~string](b *pgx.Batch, m es.Meta, key K, status string) {
	b.Queue(`UPDATE undertakings SET status = $3, updated_at = $4 WHERE workspace_id = $1 AND id = $2`, m.Workspace, key, status, m.At)
}

// Queries read the model.
type Queries struct{ models *projections.Models }

// New wires the queries.
func New(m *projections.Models) *Queries { return &Queries{m} }

// Item is a row of any of the lists.
type Item struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	Status    string    `json:"status"`
	Revision  int       `json:"revision"`
	Subject   string    `json:"subject_id"`
	UpdatedAt time.Time `json:"updated_at"`
	Position  int64     `json:"-"`
}

// Filter is the input of each list.
type Filter struct {
	Status string `json:"status,omitempty" max:"100"`
	projections.Window
}

// List returns the query for one kind, newest first: plan, orchestration, playbook or run.
func (q *Queries) List(kind string) func(context.Context, es.Caller, Filter) (projections.Items[Item], error) {
	return func(ctx context.Context, by es.Caller, f Filter) (projections.Items[Item], error) {
		set := projections.Keyset[Item, int64]{Paging: f.Paging, Limit: f.Limit, Start: math.MaxInt64, Key: func(i Item) int64 { return i.Position }}
		status := `$5 = ''`
		if f.Status != "" {
			status = `status = $5`
		}
		return projections.List(ctx, q.models, set, `SELECT id, title, status, revision, subject, updated_at, position FROM undertakings
			WHERE workspace_id = $3 AND kind = $4 AND `+status+` AND position < $1 ORDER BY position DESC LIMIT $2`, by.Workspace, kind, f.Status)
	}
}

// PlanConversation finds the stream that holds a plan.
func (q *Queries) PlanConversation(ctx context.Context, by es.Caller, key plan.ID) (id.Conversation, error) {
	found, err := projections.One[Item](ctx, q.models, es.NotFound("plan", key),
		`SELECT subject FROM undertakings WHERE workspace_id = $1 AND id = $2 AND kind = 'plan'`, by.Workspace, key)
	return id.Conversation(found.Subject), err
}

// UsualCents is half as much again as the 90th percentile of the last 200
// agent steps, or zero with fewer than five.
func (q *Queries) UsualCents(ctx context.Context, by es.Caller) (float64, error) {
	usual, err := projections.One[struct{ Cents float64 }](ctx, q.models, nil, `
		SELECT CASE WHEN count(*) < 5 THEN 0 ELSE 1.5 * percentile_cont(0.9) WITHIN GROUP (ORDER BY cents) END AS cents
		FROM (SELECT cents FROM step_costs WHERE workspace_id = $1 ORDER BY position DESC LIMIT 200) recent`, by.Workspace)
	return usual.Cents, err
}
