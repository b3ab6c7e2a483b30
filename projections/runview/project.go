// Package runview is the read model of runs, open asks and forms, durable goals and budget incidents.
package runview

import (
	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/ask"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/form"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/objective"
	"github.com/wardroom-mcp/wardroom/domain/run"
	"github.com/wardroom-mcp/wardroom/domain/workload"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Projection fills the read model.
var Projection = projections.New("runs", projections.Version(4),
	projections.On(func(b *pgx.Batch, m es.Meta, e run.Requested) {
		b.Queue(`INSERT INTO runs VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`,
			m.Workspace, m.AggregateID(), e.Agent, e.Space, e.Reason, e.Ticket, e.PipelineRun, e.Owner, e.Parent, e.Attempt, m.At, m.Position, e.Message)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e run.Started) {
		b.Queue(`UPDATE runs SET status = 'running', started_at = $3, adapter = $4, model = $5, confinement = $6
			WHERE workspace_id = $1 AND id = $2`, m.Workspace, m.AggregateID(), m.At, e.Adapter, e.Model, e.Confinement)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e run.Completed) {
		b.Queue(`UPDATE runs SET ended_at = $3, status = $4, error_family = $5 WHERE workspace_id = $1 AND id = $2`,
			m.Workspace, m.AggregateID(), m.At, e.Status, e.Fault)
		charge(b, m, run.Charged{Usage: e.Usage, Models: e.Models})
	}),
	projections.On(charge),

	projections.On(func(b *pgx.Batch, m es.Meta, e ask.Opened) {
		b.Queue(`INSERT INTO open_asks VALUES ($1, $2, $3, $4, $5)`, m.Workspace, e.Question.ID, e.Run, e.To, e.Deadline)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e ask.Answered) { closeAsk(b, m, e.Question) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e ask.Expired) { closeAsk(b, m, e.Question) }),

	projections.On(func(b *pgx.Batch, m es.Meta, e form.Opened) {
		b.Queue(`INSERT INTO open_forms VALUES ($1, $2, $3, $4, $5)`, m.Workspace, e.ID, e.Run, e.Questions, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ form.Answered) {
		b.Queue(`DELETE FROM open_forms WHERE workspace_id = $1 AND id = $2`, m.Workspace, m.AggregateID())
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e run.Completed) {
		b.Queue(`DELETE FROM open_forms WHERE workspace_id = $1 AND run_id = $2`, m.Workspace, e.Run)
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e objective.Set) {
		b.Queue(`INSERT INTO objectives VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, m.Workspace, e.ID, e.Agent, e.Space, e.Kind, e.Text, e.CapCents, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e objective.Charged) {
		b.Queue(`UPDATE objectives SET runs = runs + 1, spent_cents = spent_cents + $3 WHERE workspace_id = $1 AND id = $2`, m.Workspace, e.ID, e.Cents)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e objective.Moved) {
		b.Queue(`UPDATE objectives SET status = $3, cap_cents = $4 WHERE workspace_id = $1 AND id = $2`, m.Workspace, e.ID, e.To, e.CapCents)
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e workload.ThresholdCrossed) {
		b.Queue(`INSERT INTO budget_incidents VALUES ($1, $2, $3, $4, $5, $6, $7)`, m.Workspace, e.Agent, e.Percent, e.Spent, e.Budget, m.At, m.Position)
	}),
)

func closeAsk(b *pgx.Batch, m es.Meta, question id.Message) {
	b.Queue(`DELETE FROM open_asks WHERE workspace_id = $1 AND question_id = $2`, m.Workspace, question)
}

func charge(b *pgx.Batch, m es.Meta, e run.Charged) {
	b.Queue(`UPDATE runs SET input_tokens = $3, output_tokens = $4, cost_cents = $5, cost_estimated = $6, answered_by = coalesce($7, '{}'::text[])
		WHERE workspace_id = $1 AND id = $2`, m.Workspace, m.AggregateID(), e.InputTokens, e.OutputTokens, e.CostCents, e.Estimated, e.Models)
}
