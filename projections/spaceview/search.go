package spaceview

import (
	"context"
	"math"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/projections"
)

var termIndex = projections.TermIndex{Table: "messages", Expression: "terms"}

// mostCandidates is how many messages are looked up one by one before a scan is the cheaper way.
const mostCandidates = 3000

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
	SpaceName      string          `json:"-"`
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
	candidates, err := termIndex.Candidates(ctx, q.models, by.Workspace, projections.Terms(s.Query), mostCandidates)
	if err != nil {
		return Matches{}, err
	}
	from, args := `messages`, []any{by.Workspace, projections.Words(s.Query), s.In, s.From, space.AgentDM, space.Oversees(by.Actor), by.Agent}
	if candidates != nil {
		from, args = `(SELECT found.* FROM unnest($10::text[]) AS candidate,
			LATERAL (SELECT * FROM messages WHERE id = candidate AND workspace_id = $3 OFFSET 0) AS found) AS messages`, append(args, candidates)
	}
	set := projections.Keyset[Match, int64]{Paging: s.Paging, Limit: s.Limit, Start: math.MaxInt64, Key: func(m Match) int64 { return m.Position }}
	page, err := projections.List(ctx, q.models, set, `
		SELECT m.*, s.id AS space_id, s.name AS space_name FROM (
			SELECT id, sender_id, sender_type, message_type, content, metadata, created_at, position, conversation_id FROM `+from+`
			WHERE position < $1 AND workspace_id = $3 AND $6 IN ('', sender_id) AND `+projections.Likely(`content ~ ALL ($4)`)+`) AS m, LATERAL (
			SELECT id, name FROM spaces WHERE id = 'spc' || substr(split_part(conversation_id, '.', 1), 4) COLLATE "default" AND workspace_id = $3
				AND $5 IN ('', id) AND (origin <> $7 OR $8 OR $9 = ANY (participants)) LIMIT 1) AS s
		ORDER BY position DESC LIMIT $2`, args...)
	return Matches{page.Items, page.Page}, err
}
