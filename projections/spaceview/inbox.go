package spaceview

import (
	"context"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/inbox"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/projections"
)

// MaxUnread is as far as unread items are counted.
const MaxUnread = 1000

// unread is the first $2 items after the position $1 that the agent $4 of the workspace $3 has not read.
// Of a message that it gets both by name and in an audience, it has the former.
const unread = `(SELECT DISTINCT ON (position) items.* FROM
		(SELECT greatest($1, read_through) AS mark FROM (SELECT) AS always LEFT JOIN inbox_agents ON agent_id = $4 AND workspace_id = $3) AS reader,
		LATERAL (SELECT $4 UNION ALL SELECT id FROM inbox_audiences WHERE workspace_id = $3 AND latest > mark AND $4 = ANY (readers)) AS mine (id),
		LATERAL (SELECT * FROM inbox_items WHERE recipient = mine.id AND workspace_id = $3 AND position > mark AND (recipient = $4 OR sender_id <> $4)
			ORDER BY position LIMIT $2) AS items
	ORDER BY position, recipient <> $4 LIMIT $2)`

// Item is an item of get_inbox.
type Item struct {
	ID inbox.Item `json:"id"`
	// Kind is message, mention, ask, assignment, reassigned_away, claim_lapsed, unblocked or blocker_failed.
	Kind           string          `json:"kind"`
	SenderID       string          `json:"sender_id"`
	SenderName     string          `json:"sender_name,omitempty"`
	CreatedAt      time.Time       `json:"created_at"`
	SpaceID        id.Space        `json:"space_id,omitempty"`
	ConversationID id.Conversation `json:"conversation_id,omitempty"`
	MessageID      id.Message      `json:"message_id,omitempty"`
	Content        string          `json:"content,omitempty"`
	TicketID       id.Ticket       `json:"ticket_id,omitempty"`
	Title          string          `json:"title,omitempty"`
	Position       int64           `json:"-"`
}

// Inbox pages through the caller's unread items, oldest first.
func (q *Queries) Inbox(ctx context.Context, by es.Caller, r Recent) (projections.Items[Item], error) {
	set := projections.Keyset[Item, int64]{Paging: r.Paging, Limit: r.Limit, Key: func(i Item) int64 { return i.Position }, Finish: func(i *Item) {
		if i.ConversationID != "" {
			i.SpaceID = space.Of(i.ConversationID)
		}
	}}
	// A newer item's ticket or sender may not be in its read model yet.
	head, err := q.models.Head(ctx)
	if err != nil {
		return projections.Items[Item]{}, err
	}
	return projections.List(ctx, q.models, set, `
		SELECT id, kind, sender_id, created_at, position, coalesce(message_id, '') AS message_id, coalesce(ticket_id, '') AS ticket_id,
			coalesce(conversation_id, '') AS conversation_id, coalesce(content, '') AS content,
			coalesce((SELECT name FROM agents WHERE workspace_id = $3 AND id = i.sender_id), '') AS sender_name,
			coalesce((SELECT title FROM tickets WHERE id = i.ticket_id AND workspace_id = $3), '') AS title
		FROM `+unread+` AS i LEFT JOIN LATERAL (SELECT conversation_id, content FROM messages WHERE id = i.message_id AND workspace_id = $3 LIMIT 1) AS m ON true
		WHERE position <= $5 ORDER BY position`, by.Workspace, by.Agent, int64(head))
}

// Unread counts the caller's unread items, up to MaxUnread.
func (q *Queries) Unread(ctx context.Context, by es.Caller) (int, error) {
	row, err := projections.One[struct{ Count int }](ctx, q.models, nil, `SELECT count(*) FROM `+unread+` AS i`, 0, MaxUnread, by.Workspace, by.Agent)
	return row.Count, err
}

// IsUnread fails for an item that was never in the caller's inbox.
func (q *Queries) IsUnread(ctx context.Context, by es.Caller, item inbox.Item) (bool, error) {
	missing := es.ErrNotFound.Withf("your inbox has had no item %.80q; pass the id of one that get_inbox gave you", item)
	row, err := projections.One[struct{ Unread bool }](ctx, q.models, missing, `SELECT position > read_through AS unread
		FROM inbox_items i JOIN inbox_agents USING (workspace_id) WHERE i.id = $3 AND agent_id = $2 AND workspace_id = $1 AND (recipient = $2 OR
			sender_id <> $2 AND EXISTS (SELECT FROM inbox_audiences a WHERE a.id = recipient AND a.workspace_id = $1 AND $2 = ANY (readers))) LIMIT 1`, by.Workspace, by.Agent, item)
	return row.Unread, err
}
