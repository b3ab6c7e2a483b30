package ticketview

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Queries read the model.
type Queries struct{ models *projections.Models }

// New wires the queries.
func New(m *projections.Models) *Queries { return &Queries{m} }

var unfinished = slices.DeleteFunc(slices.Clone(ticket.Statuses), ticket.Status.Terminal)

const key = `coalesce(nullif(old_key, ''), id) AS key`

// shownKey is the key by which people know a ticket.
const shownKey = `coalesce(nullif(issue_key, ''), nullif(old_key, ''), id) AS key`

// summary selects the columns of a ticket.Summary.
const summary = `id AS ticket_id, ` + shownKey + `, title, status, priority, provider, assignee, labels, url`

// named is the id of the ticket whose issue has the key $3, or else $2.
const named = `coalesce((SELECT id FROM tickets WHERE lower(issue_key) = lower($3) AND issue_key <> '' AND workspace_id = $1 LIMIT 1), $2)`

// One is the input of get_ticket.
type One struct {
	TicketID id.Ticket `json:"ticket_id"`
}

// Detail is the result of get_ticket.
type Detail struct {
	ticket.Summary
	Description   string              `json:"description"`
	Collaborators []string            `json:"collaborators"`
	Roles         map[id.Agent]string `json:"collaborator_roles,omitempty"`
	LinkedPRs     []string            `json:"linked_pr_ids,omitempty"`
	TeamID        id.Team             `json:"team_id,omitempty"`
	ProjectID     id.Project          `json:"project_id,omitempty"`
	SpaceID       id.Space            `json:"space_id,omitempty"`
	RepoID        id.Repo             `json:"repo_id,omitempty"`
	// ChangeID is the change that is delivering it.
	ChangeID     id.Change       `json:"change_id,omitempty"`
	ParentID     *id.Ticket      `json:"parent_ticket_id,omitempty"`
	Output       json.RawMessage `json:"output,omitempty"`
	ErrorMessage string          `json:"error_message,omitempty"`

	DelegatedBy     id.Agent  `json:"delegated_by_agent_id,omitempty"`
	DelegationDepth int       `json:"delegation_depth,omitempty"`
	DelegationRoot  id.Ticket `json:"delegation_root_ticket_id,omitempty"`
	PipelineRunID   string    `json:"pipeline_run_id,omitempty"`
	PipelineStepID  string    `json:"pipeline_step_id,omitempty"`

	// Held says why its tracker keeps it from being ready.
	Held string `json:"held,omitempty"`

	CreatedBy  string     `json:"created_by"`
	CreatedAt  time.Time  `json:"created_at"`
	UpdatedAt  time.Time  `json:"updated_at"`
	StartedAt  *time.Time `json:"started_at,omitempty"`
	FinishedAt *time.Time `json:"finished_at,omitempty"`
	ClaimedAt  *time.Time `json:"claimed_at,omitempty"`
	Blockers   int        `json:"unfinished_blockers,omitempty"`

	DescribedBy string `json:"-"`
	Described   int64  `json:"-"`
}

// ToRead is that of the ticket as it is shown.
func (d Detail) ToRead() es.Written {
	return ticket.Ticket{Description: d.Description, Described: es.Written{By: d.DescribedBy, Revision: d.Described}}.ToRead()
}

// Get finds a ticket by id or key. The parent is the one relation whose sort key starts with 0.
func (q *Queries) Get(ctx context.Context, by es.Caller, in One) (Detail, error) {
	return projections.One[Detail](ctx, q.models, es.NotFound("ticket", in.TicketID), `
		SELECT `+summary+`, description, collaborators, roles, linked_prs, team_id, project_id, space_id, repo_id, change_id, output, error_message,
			delegated_by, delegation_depth, delegation_root, pipeline_run_id, pipeline_step_id,
			created_by, created_at, updated_at, started_at, finished_at, claimed_at, blockers, held, described_by, described,
			(SELECT related_ticket_id FROM ticket_relations WHERE workspace_id = $1 AND ticket_id = tickets.id AND sort_key < '1') AS parent_id
		FROM tickets WHERE workspace_id = $1 AND id = `+named, by.Workspace, ticket.Keyed(string(in.TicketID)), in.TicketID)
}

// DeepestHeld finds the unfinished ticket of an agent's that has been handed on
// most often, if there is one. A root limits the search to that delegation.
func (q *Queries) DeepestHeld(ctx context.Context, by es.Caller, agent id.Agent, root id.Ticket) (id.Ticket, error) {
	held, err := projections.One[One](ctx, q.models, nil, `
		SELECT id AS ticket_id FROM tickets
		WHERE assignee = $2 AND assignee <> '' AND status = ANY($4) AND workspace_id = $1 AND delegation_depth > 0 AND $3 IN ('', delegation_root)
		ORDER BY delegation_depth DESC, updated DESC LIMIT 1`,
		by.Workspace, agent, root, unfinished)
	return held.TicketID, err
}
