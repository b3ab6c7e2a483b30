package ticketview

import (
	"context"
	"encoding/json"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/relation"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Link is a relation to the ticket with a key.
type Link struct {
	Kind relation.Kind `json:"relation"`
	Key  string        `json:"key"`
}

// Exported is a ticket in the shape that an import reads back.
type Exported struct {
	TicketID id.Ticket `json:"ticket_id"`
	Key      string    `json:"key"`
	Title    string    `json:"title"`

	Description  string          `json:"description,omitempty"`
	Status       ticket.Status   `json:"status"`
	Priority     string          `json:"priority"`
	Labels       []string        `json:"labels,omitempty"`
	Assignee     string          `json:"assignee,omitempty"`
	CreatedBy    string          `json:"created_by"`
	CreatedAt    time.Time       `json:"created_at"`
	UpdatedAt    time.Time       `json:"updated_at"`
	StartedAt    *time.Time      `json:"started_at,omitempty"`
	FinishedAt   *time.Time      `json:"finished_at,omitempty"`
	Output       json.RawMessage `json:"output,omitempty"`
	ErrorMessage string          `json:"error_message,omitempty"`
	Links        []Link          `json:"links,omitempty"`
	Comments     []ticket.Remark `json:"comments,omitempty"`
}

// Export pages through every ticket by id, an order that edits do not disturb.
// Each link is listed once, at the ticket that depends on the other.
func (q *Queries) Export(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Exported], error) {
	set := projections.Keyset[Exported, string]{Paging: w.Paging, Limit: w.Limit, Key: func(e Exported) string { return string(e.TicketID) }}
	return projections.List(ctx, q.models, set, `
		SELECT id AS ticket_id, `+key+`, title, description, status, priority, labels, created_by, created_at, updated_at, started_at, finished_at,
			output, error_message, coalesce((SELECT name FROM agents WHERE id = t.assignee COLLATE "default" AND workspace_id = $3), assignee COLLATE "default") AS assignee,
			(SELECT json_agg(json_build_object('relation', relation, 'key', other.key) ORDER BY relation, other.key)
				FROM ticket_relations r, LATERAL (SELECT `+key+` FROM tickets WHERE id = r.related_ticket_id AND workspace_id = $3) AS other
				WHERE ticket_id = t.id AND workspace_id = $3
					AND (relation IN ('sub_issue_of', 'blocked_by', 'duplicate_of') OR relation = 'related_to' AND ticket_id < related_ticket_id)) AS links,
			(SELECT json_agg(json_build_object('author', sender_id, 'created_at', to_char(created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), 'content', content) ORDER BY position)
				FROM messages WHERE t.space_id <> '' AND conversation_id = 'cnv' || substr(t.space_id, 4) AND workspace_id = $3
					AND metadata::text = '{"ticket_id":"' || t.id || '"}') AS comments
		FROM tickets t WHERE id > $1 AND workspace_id = $3 ORDER BY id LIMIT $2`, by.Workspace)
}

// Wanted is the input of ticket.find.
type Wanted struct {
	IDs []string `json:"ids" max:"200"`
}

// Found is a ticket that exists.
type Found struct {
	ID    id.Ticket `json:"id"`
	Key   string    `json:"key"`
	Title string    `json:"title"`
}

// Find returns those of some tickets that exist.
func (q *Queries) Find(ctx context.Context, by es.Caller, w Wanted) (projections.Items[Found], error) {
	found, err := projections.All[Found](ctx, q.models, `SELECT id, `+shownKey+`, title FROM tickets WHERE id = ANY($2) AND workspace_id = $1`, by.Workspace, w.IDs)
	return projections.Whole(found), err
}

// Named finds a ticket by its id or its key.
func (q *Queries) Named(ctx context.Context, by es.Caller, name string) (id.Ticket, error) {
	row, err := projections.One[One](ctx, q.models, es.NotFound("ticket", name),
		`SELECT id AS ticket_id FROM tickets WHERE workspace_id = $1 AND id = `+named, by.Workspace, ticket.Keyed(name), name)
	return row.TicketID, err
}
