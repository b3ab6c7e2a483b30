// Package accessview is the read model of tokens, confirmations, decisions and refusals.
package accessview

import (
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/wardroom-mcp/wardroom/domain/approval"
	"github.com/wardroom-mcp/wardroom/domain/call"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/form"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/orchestration"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/domain/plan"
	"github.com/wardroom-mcp/wardroom/domain/redaction"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Projection fills the read model.
var Projection = projections.New("access", projections.Version(4),
	projections.On(func(b *pgx.Batch, m es.Meta, e credential.Issued) {
		b.Queue(`INSERT INTO tokens VALUES ($1, $2, $3, $4, $5, $6, $7, NULL, $8, $9, $10, $11)`,
			m.AggregateID(), e.Role, e.Name, e.Workspace, e.Agent, e.Space, m.At, m.Position, e.OwnedBy(), pgtype.Timestamptz{Time: e.ExpiresAt, Valid: !e.ExpiresAt.IsZero()}, e.Maker)
	}),
	projections.On(func(b *pgx.Batch, _ es.Meta, e person.Added) { name(b, e.ID, e.Name) }),
	projections.On(func(b *pgx.Batch, _ es.Meta, e person.Edited) { name(b, e.ID, e.Name) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e person.Removed) {
		b.Queue(`UPDATE tokens SET revoked_at = $2 WHERE $1 IN (owner_id, maker_id) AND role <> 'run' AND revoked_at IS NULL`, e.ID, m.At)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ credential.Revoked) {
		b.Queue(`UPDATE tokens SET revoked_at = $2 WHERE id = $1`, m.AggregateID(), m.At)
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e confirmation.Requested) {
		b.Queue(`INSERT INTO confirmations VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'pending', $10, $11, NULL, NULL, $12)
			ON CONFLICT DO NOTHING`, e.ID, m.Workspace, e.Space, m.Actor, e.Tool, []byte(e.Arguments), e.ArgumentsBlob,
			e.Severity, e.Reason, m.At, e.ExpiresAt, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e confirmation.Approved) {
		settle(b, m, e.ID, confirmation.StatusApproved, &m.Actor)
		decided(b, m, "confirmation", string(e.ID), "approved")
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e confirmation.Rejected) {
		settle(b, m, e.ID, confirmation.StatusRejected, &m.Actor)
		decided(b, m, "confirmation", string(e.ID), "rejected")
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e confirmation.Expired) {
		settle(b, m, e.ID, confirmation.StatusExpired, nil)
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e approval.Decided) {
		decided(b, m, "approval", m.AggregateID(), string(e.To))
	}),
	decision[form.Answered]("form", "answered"),
	decision[plan.Approved]("plan", "approved"),
	decision[plan.Rejected]("plan", "rejected"),
	decision[orchestration.Approved]("orchestration", "approved"),
	decision[change.Approved]("change", "approved"),
	projections.On(func(b *pgx.Batch, m es.Meta, _ change.SentBack) { turnedDown(b, m, "sent_back") }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ change.Abandoned) { turnedDown(b, m, "rejected") }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ redaction.Redacted) { decided(b, m, "redaction", m.ID, "redacted") }),

	projections.On(func(b *pgx.Batch, m es.Meta, e call.Refused) {
		b.Queue(`INSERT INTO refusals VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
			m.Position, m.Workspace, m.At, m.Actor, m.Tool, e.Code, e.Space, e.Mode, e.Unrecorded)
	}),
)

// decision records an event that decides on its own aggregate.
func decision[E es.Typed](kind, outcome string) projections.Handler {
	return projections.On(func(b *pgx.Batch, m es.Meta, _ E) { decided(b, m, kind, m.AggregateID(), outcome) })
}

// turnedDown leaves out what the server does to a change that fails.
func turnedDown(b *pgx.Batch, m es.Meta, outcome string) {
	if m.Actor.Role.IsPerson() {
		decided(b, m, "change", m.AggregateID(), outcome)
	}
}

func decided(b *pgx.Batch, m es.Meta, kind, subject, outcome string) {
	b.Queue(`INSERT INTO decisions VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, m.Position, m.Workspace, m.At, m.ID, kind, subject, outcome, m.Actor)
}

func name(b *pgx.Batch, key id.Person, name string) {
	b.Queue(`INSERT INTO person_names VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET name = $2`, key, name)
}

func settle(b *pgx.Batch, m es.Meta, key id.Confirmation, status confirmation.Status, by *es.Actor) {
	b.Queue(`UPDATE confirmations SET status = $2, answered_by = $3, answered_at = $4 WHERE id = $1`, key, status, by, m.At)
}
