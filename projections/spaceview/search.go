package spaceview

import (
	"context"
	"math"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Search is the input of search_messages. Its space is not space_id, which the caller's scope would fill.
type Search struct {
	Query   string   `json:"query" max:"500" jsonschema:"Words that a message must all contain."`
	In      id.Space `json:"in_space_id,omitempty" jsonschema:"Default: every space you can read."`
	From    id.Agent `json:"from_agent_id,omitempty"`
	AgentID id.Agent `json:"agent_id,omitempty" as:"actor"`
	Limit   int      `json:"limit,omitempty" default:"20" clamp:"1,500"`
	projections.Paging
}

// Match is an item of search_messages.
type Match struct {
	Message
	SpaceID        id.Space        `json:"space_id"`
	ConversationID id.Conversation `json:"conversation_id"`
}

// Matches is the result of search_messages.
type Matches struct {
	Messages []Match `json:"messages"`
	projections.Page
}

// Search finds the newest messages that hold every word.
func (q *Queries) Search(ctx context.Context, by es.Caller, s Search) (Matches, error) {
	if _, err := es.Text("query", s.Query); err != nil {
		return Matches{}, err
	}
	set := projections.Keyset[Match, int64]{Paging: s.Paging, Limit: s.Limit, Start: math.MaxInt64, Key: func(m Match) int64 { return m.Position }}
	page, err := projections.List(ctx, q.models, set, `
		SELECT m.*, s.id AS space_id FROM (
			SELECT id, sender_id, sender_type, message_type, content, metadata, created_at, position, conversation_id FROM messages
			WHERE position < $1 AND workspace_id = $3 AND $6 IN ('', sender_id) AND content ~ ALL ($4)) AS m, LATERAL (
			SELECT id FROM spaces WHERE id = 'spc' || substr(split_part(conversation_id, '.', 1), 4) COLLATE "default" AND workspace_id = $3
				AND $5 IN ('', id) AND (origin <> $7 OR $8 OR $9 = ANY (participants)) LIMIT 1) AS s
		ORDER BY position DESC LIMIT $2`,
		by.Workspace, projections.Words(s.Query), s.In, s.From, space.AgentDM, space.Oversees(by.Actor), by.Agent)
	return Matches{page.Items, page.Page}, err
}
