// Package spaceview is the read model of spaces and of their messages, notes
// and todos, and of the inboxes that messages reach.
package spaceview

import (
	"cmp"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/ask"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/form"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/message"
	"github.com/wardroom-mcp/wardroom/domain/notes"
	"github.com/wardroom-mcp/wardroom/domain/objective"
	"github.com/wardroom-mcp/wardroom/domain/orchestration"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
	"github.com/wardroom-mcp/wardroom/domain/plan"
	"github.com/wardroom-mcp/wardroom/domain/product"
	"github.com/wardroom-mcp/wardroom/domain/review"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/domain/todo"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Projection fills the read model.
var Projection = projections.New("spaces", projections.Version(6), append(inboxes,
	// The events that show as messages. Raise the version when adding one that
	// logs may already hold.
	projections.On(notice[message.Posted]),
	projections.On(notice[ticket.Commented]),
	projections.On(notice[product.Shown]),
	projections.On(notice[plan.Submitted]),
	projections.On(notice[plan.Rejected]),
	projections.On(notice[orchestration.Proposed]),
	projections.On(notice[pipeline.Drifted]),
	projections.On(notice[ask.Opened]),
	projections.On(notice[form.Opened]),
	projections.On(notice[objective.Set]),
	projections.On(notice[objective.Moved]),
	projections.On(notice[review.Dispatched]),
	projections.On(notice[review.FindingAdded]),
	projections.On(notice[review.FindingConfirmed]),
	projections.On(notice[review.FindingClosed]),
	projections.On(notice[review.OpinionGiven]),
	projections.On(notice[review.Finalized]),
	projections.On(notice[change.SentBack]),
	projections.On(notice[change.Landed]),
	projections.On(notice[change.Abandoned]),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.CommentImported) {
		m.At = cmp.Or(e.At, m.At)
		show(b, m, e.Notice())
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e space.Created) {
		b.Queue(`INSERT INTO spaces VALUES ($1, $2, $3, $4, $5, $6, coalesce($7, '{}'::text[]), $8, $8, $9)`,
			m.Workspace, m.AggregateID(), e.Name, e.Mode, e.Origin, e.Ticket, e.Participants, m.At, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e space.Renamed) { set(b, m, `name = $5`, e.Name) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e space.ModeChanged) { set(b, m, `mode = $5`, e.To) }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ space.Archived) { set(b, m, `archived = $5`, true) }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ space.Restored) { set(b, m, `archived = $5`, false) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e space.Joined) {
		set(b, m, `participants = array_append(participants, $5)`, e.Agent)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e space.ConversationOpened) {
		set(b, m, `opened = array_append(opened, $5)`, e.Conversation)
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e notes.Revised) {
		b.Queue(`INSERT INTO space_notes VALUES ($1, $2, $3, $4, $5, $6)`, m.Workspace, m.AggregateID(), e.Version, e.Content, e.Author(m.Actor), m.At)
		touch(b, m, id.Space(m.AggregateID()))
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e todo.Written) {
		b.Queue(`INSERT INTO todo_lists VALUES ($1, $2, $3) ON CONFLICT (workspace_id, conversation_id) DO UPDATE SET items = $3`,
			m.Workspace, m.AggregateID(), e.Items)
	}),
)...)

// notice shows an event as a message, and puts that into inboxes.
func notice[E message.Notice](b *pgx.Batch, m es.Meta, e E) {
	if n := e.Notice(); n.Space != "" {
		n.ID, n.Sender = cmp.Or(n.ID, id.Derive[id.Message](m.ID)), cmp.Or(n.Sender, message.SenderOf(m.Actor))
		show(b, m, n)
		deliver(b, m, n)
	}
}

func show(b *pgx.Batch, m es.Meta, n message.Message) {
	projections.QueueRow(b, projections.Order{}, `INSERT INTO messages
		SELECT workspace, id, conversation, position, sender, sender_type, type, content, metadata, happened, terms::smallint[]
		FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::text[], $6::text[], $7::text[], $8::text[], $9::json[], $10::timestamptz[], $11::text[])
			AS said (workspace, id, conversation, position, sender, sender_type, type, content, metadata, happened, terms) ON CONFLICT DO NOTHING`,
		m.Workspace, n.ID, cmp.Or(n.Conversation, space.Standing(n.Space)), m.Position,
		n.SenderID, n.SenderType, cmp.Or(n.Type, message.Text), n.Content, []byte(n.Metadata), m.At, projections.Terms(n.Content))
	touch(b, m, n.Space)
}

// touch marks a space as updated.
func touch(b *pgx.Batch, m es.Meta, key id.Space) {
	projections.QueueRow(b, projections.Order{}, `UPDATE spaces SET updated_at = happened, updated = position FROM (
		SELECT (SELECT ctid FROM spaces WHERE id = space AND workspace_id = workspace) AS found, * FROM (
			SELECT DISTINCT ON (workspace, space) * FROM unnest($1::text[], $2::text[], $3::timestamptz[], $4::bigint[]) AS touches (workspace, space, happened, position)
			ORDER BY workspace, space, position DESC) AS latest OFFSET 0) AS changes WHERE ctid = found`, m.Workspace, key, m.At, m.Position)
}

// set changes the event's space, with value as $5, and marks it as updated.
func set(b *pgx.Batch, m es.Meta, assignment string, value any) {
	b.Queue(`UPDATE spaces SET updated_at = $3, updated = $4, `+assignment+` WHERE workspace_id = $1 AND id = $2`,
		m.Workspace, m.AggregateID(), m.At, m.Position, value)
}
