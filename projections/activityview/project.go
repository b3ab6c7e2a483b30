// Package activityview keeps the history that only the analytics views read.
package activityview

import (
	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Projection fills the read model.
var Projection = projections.New("activity", projections.Version(1),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.StatusChanged) {
		b.Queue(`INSERT INTO ticket_moves VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			m.Position, m.Workspace, m.AggregateID(), e.From, e.To, m.Actor.Agent, m.At)
	}),
	projections.OnEvery(func(b *pgx.Batch, m es.Meta) {
		if kind := m.Kind(); m.Actor.Agent == "" || kind == "call" || kind == "refusal" || kind == "confirmation" {
			return // the gate's own records are not an agent's work
		}
		b.Queue(`INSERT INTO agent_days VALUES ($1, $2, ($3::timestamptz AT TIME ZONE 'UTC')::date, $4, 1, $3)
			ON CONFLICT (workspace_id, agent_id, day, tool) DO UPDATE SET events = agent_days.events + 1, last_at = $3`,
			m.Workspace, m.Actor.Agent, m.At, m.Tool)
	}),
)
