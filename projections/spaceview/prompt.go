package spaceview

import (
	"context"
	"fmt"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/projections"
)

// historyBytes bounds the part of a conversation that a prompt repeats.
const historyBytes = 50_000

// Quoted is the message as a prompt shows it. Each line is marked, so that no
// content can pass for another message or for a part of the prompt.
func (m Message) Quoted() string {
	return fmt.Sprintf("%s %s wrote (%s):\n> %s", m.SenderType, m.SenderID, m.ID, strings.ReplaceAll(m.Content, "\n", "\n> "))
}

// History returns the end of a conversation, for a prompt.
func (q *Queries) History(ctx context.Context, by es.Caller, in id.Conversation) (string, error) {
	by.Role = es.RoleSystem // the run was admitted to the space
	page, err := q.newest(ctx, by, MessageFilter{SpaceID: space.Of(in), ConversationID: in, Recent: Recent{500, projections.Paging{MaxBytes: historyBytes}}})
	var quoted []string
	for _, m := range page.Items {
		quoted = append(quoted, m.Quoted())
	}
	return strings.Join(quoted, "\n\n"), err
}

// Quote returns one message, for a prompt.
func (q *Queries) Quote(ctx context.Context, by es.Caller, key id.Message) (string, error) {
	m, err := projections.One[Message](ctx, q.models, es.NotFound("message", key),
		`SELECT id, sender_id, sender_type, content, metadata FROM messages WHERE workspace_id = $1 AND id = $2`, by.Workspace, key)
	if len(m.Metadata) > 0 {
		return m.Quoted() + "\nMetadata: " + string(m.Metadata), err
	}
	return m.Quoted(), err
}

// Author returns the name of a message's sender, or "" for the server.
func (q *Queries) Author(ctx context.Context, by es.Caller, key id.Message) (string, error) {
	row, err := projections.One[struct{ Name string }](ctx, q.models, nil, `
		SELECT coalesce((SELECT name FROM agents WHERE workspace_id = $1 AND id = m.sender_id), '') AS name
			FROM messages m WHERE workspace_id = $1 AND id = $2 AND sender_type = 'agent'
		UNION ALL SELECT sender_id FROM messages WHERE workspace_id = $1 AND id = $2 AND sender_type = 'user'`, by.Workspace, key)
	return row.Name, err
}
