package accessview

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Queries read the model. With no workspace, a caller sees every workspace's rows.
type Queries struct{ models *projections.Models }

// New wires the queries.
func New(m *projections.Models) *Queries { return &Queries{m} }

// Token is an item of token.list.
type Token struct {
	ID          id.Credential `json:"id"`
	Role        es.Role       `json:"role"`
	Name        string        `json:"name"`
	WorkspaceID id.Workspace  `json:"workspace_id"`
	AgentID     id.Agent      `json:"agent_id"`
	SpaceID     id.Space      `json:"space_id"`
	OwnerID     id.Person     `json:"owner_id"`
	Owner       string        `json:"owner"`
	MakerID     id.Person     `json:"maker_id,omitempty"`
	CreatedAt   time.Time     `json:"created_at"`
	// LastUsedAt may be a minute behind.
	LastUsedAt *time.Time `json:"last_used_at"`
	ExpiresAt  *time.Time `json:"expires_at"`
	RevokedAt  *time.Time `json:"revoked_at"`
	Position   int64      `json:"-"`
}

// Tokens lists the tokens that people hold, oldest first.
func (q *Queries) Tokens(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Token], error) {
	set := projections.Keyset[Token, int64]{Paging: w.Paging, Limit: w.Limit, Key: func(t Token) int64 { return t.Position }}
	return projections.List(ctx, q.models, set,
		`SELECT t.*, coalesce(p.name, $4) AS owner, u.at AS last_used_at
		FROM tokens t LEFT JOIN person_names p ON p.id = t.owner_id LEFT JOIN wardroom.token_uses u ON u.credential_id = t.id
		WHERE role <> 'run' AND $3 IN ('', workspace_id) AND position > $1 ORDER BY position LIMIT $2`, by.Workspace, person.FirstName)
}

// Confirmation is a question and what became of it.
type Confirmation struct {
	ID          id.Confirmation `json:"id"`
	WorkspaceID id.Workspace    `json:"workspace_id"`
	SpaceID     id.Space        `json:"space_id"`
	Caller      es.Actor        `json:"caller"`
	AgentName   string          `json:"agent_name"`
	Tool        string          `json:"tool"`
	// Arguments are null in a list if they are large.
	Arguments     json.RawMessage     `json:"arguments"`
	ArgumentsBlob es.Blob             `json:"-"`
	Severity      string              `json:"severity"`
	Reason        string              `json:"reason"`
	Status        confirmation.Status `json:"status"`
	CreatedAt     time.Time           `json:"created_at"`
	ExpiresAt     time.Time           `json:"expires_at"`
	AnsweredBy    *es.Actor           `json:"answered_by"`
	AnsweredAt    *time.Time          `json:"answered_at"`
	Position      int64               `json:"-"`
}

// ConfirmationFilter is the input of confirmation.list.
type ConfirmationFilter struct {
	Status confirmation.Status `json:"status,omitempty" default:"pending" enum:"pending,approved,rejected,expired"`
	projections.Window
}

// Confirmations lists pending ones oldest first, and settled ones newest first.
func (q *Queries) Confirmations(ctx context.Context, by es.Caller, f ConfirmationFilter) (projections.Items[Confirmation], error) {
	set := projections.Keyset[Confirmation, int64]{Paging: f.Paging, Limit: f.Limit, Key: func(c Confirmation) int64 { return c.Position }}
	order := `position > $1 ORDER BY position`
	if f.Status != confirmation.StatusPending {
		set.Start, order = math.MaxInt64, `position < $1 ORDER BY position DESC`
	}
	return projections.List(ctx, q.models, set,
		`SELECT * FROM confirmations WHERE $3 IN ('', workspace_id) AND status = $4 AND `+order+` LIMIT $2`, by.Workspace, f.Status)
}

// Confirmation returns one confirmation.
func (q *Queries) Confirmation(ctx context.Context, by es.Caller, key id.Confirmation) (Confirmation, error) {
	return projections.One[Confirmation](ctx, q.models, es.NotFound("confirmation", key),
		`SELECT * FROM confirmations WHERE id = $1 AND $2 IN ('', workspace_id)`, key, by.Workspace)
}

// ConfirmationWorkspace finds where a confirmation was asked.
func (q *Queries) ConfirmationWorkspace(ctx context.Context, key id.Confirmation) (id.Workspace, error) {
	c, err := q.Confirmation(ctx, es.Caller{}, key)
	return c.WorkspaceID, err
}

// Refusal is an item of refusal.list.
type Refusal struct {
	At          time.Time    `json:"at"`
	WorkspaceID id.Workspace `json:"workspace_id"`
	Caller      es.Actor     `json:"caller"`
	Tool        string       `json:"tool"`
	Code        string       `json:"code"`
	SpaceID     id.Space     `json:"space_id"`
	Mode        string       `json:"mode"`
	Unrecorded  int          `json:"unrecorded"`
	Position    int64        `json:"-"`
}

// Refusals lists the calls that the gate stopped, newest first.
func (q *Queries) Refusals(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Refusal], error) {
	set := projections.Keyset[Refusal, int64]{Paging: w.Paging, Limit: w.Limit, Start: math.MaxInt64, Key: func(r Refusal) int64 { return r.Position }}
	return projections.List(ctx, q.models, set,
		`SELECT * FROM refusals WHERE $3 IN ('', workspace_id) AND position < $1 ORDER BY position DESC LIMIT $2`, by.Workspace)
}
