package spaceview

import (
	"context"
	"math"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Queries read the model.
type Queries struct{ models *projections.Models }

// New wires the queries.
func New(m *projections.Models) *Queries { return &Queries{m} }

// Space is an item of list_spaces.
type Space struct {
	ID          id.Space     `json:"id"`
	Name        string       `json:"name"`
	Mode        policy.Mode  `json:"mode"`
	Origin      space.Origin `json:"origin"`
	TicketID    id.Ticket    `json:"ticket_id,omitempty"`
	WorkspaceID id.Workspace `json:"workspace_id"`
	CreatedAt   time.Time    `json:"created_at"`
	UpdatedAt   time.Time    `json:"updated_at"`
	// New counts the messages since the calling agent's own last one, up to 100 a conversation.
	New     *int  `json:"new_messages,omitempty"`
	Updated int64 `json:"-"`
}

// Recent is the input of list_spaces.
type Recent struct {
	Limit int `json:"limit,omitempty" default:"50" clamp:"1,500"`
	projections.Paging
}

// Filter is the input of space.list.
type Filter struct {
	Archived bool `json:"archived,omitempty" jsonschema:"List the archived spaces instead."`
	Recent
}

// Spaces lists those that the caller may read, the last updated first.
func (q *Queries) Spaces(ctx context.Context, by es.Caller, f Filter) (projections.Items[Space], error) {
	set := projections.Keyset[Space, int64]{Paging: f.Paging, Limit: f.Limit, Start: math.MaxInt64, Key: func(s Space) int64 { return s.Updated }}
	return projections.List(ctx, q.models, set, `
		SELECT id, name, mode, origin, ticket_id, workspace_id, created_at, updated_at, updated, CASE WHEN $7 <> '' THEN (
			SELECT count(*) FROM unnest(opened || ('cnv' || substr(s.id, 4))) AS c (id), LATERAL (
				SELECT bool_or(sender_id = $7) OVER (ORDER BY position DESC) AS seen FROM (
					SELECT sender_id, position FROM messages WHERE conversation_id = c.id COLLATE "C" AND workspace_id = $3
					ORDER BY position DESC LIMIT 100) AS newest) AS m
			WHERE NOT seen) END AS new
		FROM spaces s
		WHERE workspace_id = $3 AND archived = $4 AND updated < $1 AND (origin <> $5 OR $6 OR $7 = ANY (participants))
		ORDER BY updated DESC LIMIT $2`, by.Workspace, f.Archived, space.AgentDM, space.Oversees(by.Actor), by.Agent)
}

// List is the result of list_spaces.
type List struct {
	Spaces []Space `json:"spaces"`
	projections.Page
}

// List answers list_spaces.
func (q *Queries) List(ctx context.Context, by es.Caller, r Recent) (List, error) {
	page, err := q.Spaces(ctx, by, Filter{Recent: r})
	return List{page.Items, page.Page}, err
}

// SpaceNamed finds a space by id or name. The spaces of tickets are named by
// agents, so one that a person made is preferred.
func (q *Queries) SpaceNamed(ctx context.Context, by es.Caller, name string) (id.Space, error) {
	return projections.Named[id.Space](ctx, q.models, "space", name, `
		SELECT id FROM (
			SELECT id, rank() OVER (ORDER BY id <> $1, origin <> $3, archived) FROM spaces
			WHERE workspace_id = $2 AND (id = $1 OR lower(name) = lower($1))
		) AS named WHERE rank = 1`, by.Workspace, space.ByUser)
}

// readable refuses a space that the caller may not read, and returns the conversation meant.
func (q *Queries) readable(ctx context.Context, by es.Caller, key id.Space, named id.Conversation) (id.Conversation, error) {
	s, err := projections.One[space.Space](ctx, q.models, es.NotFound("space", key), `
		SELECT id, origin, participants, array_prepend($3, opened) AS conversations
		FROM spaces WHERE workspace_id = $1 AND id = $2`, by.Workspace, key, space.Standing(key))
	if err == nil {
		err = s.Admits(by.Actor)
	}
	if err != nil {
		return "", err
	}
	return s.Conversation(named)
}
