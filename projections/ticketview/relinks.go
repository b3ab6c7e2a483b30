package ticketview

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/relation"
	"github.com/wardroom-mcp/wardroom/projections"
)

// logLink notes a link that comes or goes at both its tickets, whose own streams say nothing of it.
func logLink(b *pgx.Batch, m es.Meta, link relation.Link, removed bool) {
	actor, _ := es.Marshal(m.Actor) // it holds only strings
	for _, l := range link.Sides() {
		projections.QueueRow(b, projections.Order{}, `INSERT INTO ticket_relinks
			SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[], $4::text[], $5::text[], $6::boolean[], $7::json[], $8::timestamptz[])`,
			m.Workspace, l.Ticket, m.Position, l.Kind, l.Related, removed, []byte(actor), m.At)
	}
}

// Relink is an item of ticket.relinks.
type Relink struct {
	Relation        relation.Kind `json:"relation"`
	RelatedTicketID id.Ticket     `json:"related_ticket_id"`
	Key             string        `json:"key"`
	Title           string        `json:"title"`
	Removed         bool          `json:"removed,omitempty"`
	Actor           es.Actor      `json:"actor"`
	At              time.Time     `json:"at"`
	Position        int64         `json:"position"`
}

// Relinks lists each time that a ticket gained or lost a relation, newest first.
func (q *Queries) Relinks(ctx context.Context, by es.Caller, f RelationFilter) (projections.Items[Relink], error) {
	set := projections.Keyset[Relink, int64]{Paging: f.Paging, Limit: f.Limit, Start: math.MaxInt64, Key: func(r Relink) int64 { return r.Position }}
	return projections.List(ctx, q.models, set, `
		SELECT relation, related_ticket_id, key, title, removed, actor, at, position
		FROM ticket_relinks r, LATERAL (SELECT `+shownKey+`, title FROM tickets WHERE workspace_id = $3 AND id = r.related_ticket_id LIMIT 1) AS t
		WHERE ticket_id = $4 AND workspace_id = $3 AND position < $1 ORDER BY position DESC LIMIT $2`, by.Workspace, f.TicketID)
}
