// Package rigview is the read model of rigs and their action logs.
package rigview

import (
	"cmp"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/rig"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Projection fills the read model.
var Projection = projections.New("rigs", projections.Version(2),
	projections.On(func(b *pgx.Batch, m es.Meta, e rig.Opened) {
		b.Queue(`INSERT INTO rigs VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
			m.Workspace, m.AggregateID(), e.Surface, e.Engine, e.Backend, e.Accelerated, e.Space, e.Owner, e.Node, m.At, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e rig.Booted) { set(b, m, `status = 'ready', display = $3`, e.Display) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e rig.Resized) { set(b, m, `display = $3`, e.Display) }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ rig.Parked) { set(b, m, `status = 'parked'`) }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ rig.Woken) { set(b, m, `status = 'ready'`) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e rig.ControlChanged) { set(b, m, `controlled_by = $3`, e.Holder) }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ rig.CloseRequested) { set(b, m, `status = 'closing'`) }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ rig.Reaped) { set(b, m, `status = 'closing'`) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e rig.Closed) {
		set(b, m, `status = 'closed', controlled_by = '', detail = $3`, e.Reason)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e rig.Failed) {
		set(b, m, `status = 'failed', controlled_by = '', detail = $3`, rig.Quote(e.Cause))
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e rig.ActionStarted) {
		actor := cmp.Or(rig.HolderOf(m.Actor), "unattributed")
		if m.Actor.Agent != "" {
			actor = "agent:" + string(m.Actor.Agent)
		}
		b.Queue(`INSERT INTO rig_actions VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			m.Workspace, m.AggregateID(), e.Rig, e.Sequence, m.At, actor, e.Verb, []byte(e.Arguments))
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e rig.ActionFinished) {
		b.Queue(`UPDATE rig_actions SET outcome = $3, duration_ms = $4 WHERE workspace_id = $1 AND id = $2`,
			m.Workspace, m.AggregateID(), e.Outcome, e.Millis)
	}),
)

func set(b *pgx.Batch, m es.Meta, columns string, values ...any) {
	b.Queue(`UPDATE rigs SET `+columns+` WHERE workspace_id = $1 AND id = $2`, append([]any{m.Workspace, m.AggregateID()}, values...)...)
}
