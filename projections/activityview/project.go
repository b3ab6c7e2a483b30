// Package activityview keeps the history that only the analytics views read.
package activityview

import (
	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Projection fills the read model.
var Projection = projections.New("activity", projections.Version(2),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.StatusChanged) {
		projections.QueueRow(b, projections.Order{}, `INSERT INTO ticket_moves
			SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::timestamptz[])`,
			m.Position, m.Workspace, m.AggregateID(), e.From, e.To, m.Actor.Agent, m.At)
	}),
	projections.OnEvery(func(b *pgx.Batch, m es.Meta) {
		if kind := m.Kind(); m.Actor.Agent == "" || kind == "call" || kind == "refusal" || kind == "confirmation" {
			return // the gate's own records are not an agent's work
		}
		projections.QueueRow(b, projections.Order{}, `INSERT INTO agent_days AS d SELECT workspace, agent, (at AT TIME ZONE 'UTC')::date, tool, count(*), max(at)
			FROM unnest($1::text[], $2::text[], $3::timestamptz[], $4::text[]) AS done (workspace, agent, at, tool) GROUP BY 1, 2, 3, 4
			ON CONFLICT (workspace_id, agent_id, day, tool) DO UPDATE SET events = d.events + excluded.events, last_at = greatest(d.last_at, excluded.last_at)`,
			m.Workspace, m.Actor.Agent, m.At, m.Tool)
	}),
)
