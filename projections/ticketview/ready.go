package ticketview

import (
	"context"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/domain/work"
	"github.com/wardroom-mcp/wardroom/projections"
)

// candidates is enough for each of many racing agents to find a ticket of its own.
const candidates = "64"

// unhindered is the part of ticket.Waits that depends on children and ancestors. It is
// tested for each row, as a column would make one move of an epic rewrite its whole tree.
// Its scalar subqueries make Postgres look each row up by its key.
const unhindered = ` AND NOT (` + hindered + `)`

const hindered = `nested AND (` + waitsForChild + ` OR ` + waitsWithAncestor + `)`

const waitsForChild = `EXISTS (
		SELECT FROM ticket_relations child WHERE related_ticket_id = tickets.id AND relation = 'sub_issue_of' AND workspace_id = $3
		AND (SELECT status NOT IN ('done', 'failed', 'cancelled') FROM tickets WHERE id = child.ticket_id AND workspace_id = $3)
		AND (SELECT true FROM ticket_relations
			WHERE related_ticket_id = tickets.id AND relation = 'blocked_by' AND ticket_id = child.ticket_id AND workspace_id = $3) IS NULL OFFSET 0
	)`

const waitsWithAncestor = `EXISTS (
		WITH RECURSIVE up (ancestor) AS (SELECT (` + parentOf + `tickets.id) UNION ALL SELECT (` + parentOf + `ancestor) FROM up WHERE ancestor IS NOT NULL)
		SELECT FROM up WHERE (SELECT status IN ('backlog', 'cancelled') OR status = 'blocked' AND blockers = 0 OR status <> 'done' AND blockers > 0 AND EXISTS (
				SELECT FROM ticket_relations blocker WHERE related_ticket_id = ancestor AND relation = 'blocking' AND workspace_id = $3
				AND (SELECT ` + cleared + ` FROM tickets WHERE id = blocker.ticket_id AND workspace_id = $3) IS NOT TRUE
				AND NOT EXISTS (
					WITH RECURSIVE line (above) AS (SELECT blocker.ticket_id UNION ALL SELECT (` + parentOf + `above) FROM line WHERE above IS NOT NULL)
					SELECT FROM line WHERE above = ancestor OFFSET 0) OFFSET 0)
			FROM tickets WHERE id = ancestor AND workspace_id = $3) OFFSET 0)`

// parentOf selects the parent of the ticket whose id follows it.
const parentOf = `SELECT ticket_id FROM ticket_relations WHERE relation = 'parent_of' AND workspace_id = $3 AND related_ticket_id = `

// waiting selects the tickets that have an unfinished blocker, or are open and not ready. Its first test is that of an index.
const waiting = `(blockers > 0 OR held <> '' OR nested AND status = 'open') AND (blockers > 0 OR status = 'open' AND (held <> '' OR ` + hindered + `))`

// readyQuery hides its limit from the planner, which would sort all the ready tickets of a table that has no statistics yet.
func (s Selection) readyQuery(workspace id.Workspace) (string, []any) {
	narrow, args := s.narrow([]any{workspace})
	from, args := s.source(args)
	return `SELECT ` + summary + `, queue FROM ` + from + ` WHERE ready_in = $3 AND queue > $1` + narrow + unhindered + ` ORDER BY queue LIMIT (SELECT $2::int)`, args
}

// Claimable returns the first ready tickets that are for nobody but the caller or its teams.
func (q *Queries) Claimable(ctx context.Context, by es.Caller, teams []id.Team, label string, parent id.Ticket) ([]id.Ticket, error) {
	narrow, args := Selection{Filter: Filter{Label: label, Parent: parent}}.narrow([]any{by.Workspace})
	rows, err := projections.All[One](ctx, q.models, `SELECT id AS ticket_id FROM tickets
		WHERE ready_in = $3 AND (assignee = $1 OR assignee = '' AND (team_id = '' OR team_id = ANY($2)))`+narrow+unhindered+`
		ORDER BY queue LIMIT (SELECT `+candidates+`)`, append([]any{by.Agent, teams}, args...)...)
	keys := make([]id.Ticket, len(rows))
	for i, row := range rows {
		keys[i] = row.TicketID
	}
	return keys, err
}

// ClaimedInCall returns the ticket that the caller's call has claimed, or "".
func (q *Queries) ClaimedInCall(ctx context.Context, by es.Caller) (id.Ticket, error) {
	row, err := projections.One[One](ctx, q.models, nil,
		`SELECT id AS ticket_id FROM tickets WHERE claimed_at IS NOT NULL AND claim_call = $2 AND workspace_id = $1`, by.Workspace, by.Call)
	return row.TicketID, err
}

// EachHold visits the claims that were made before a time, in every workspace.
func (q *Queries) EachHold(ctx context.Context, before time.Time, visit func(id.Workspace, id.Ticket, ticket.Hold) error) error {
	rows, err := projections.All[struct {
		WorkspaceID id.Workspace
		ID          id.Ticket
		ticket.Hold
	}](ctx, q.models, `SELECT workspace_id, id, assignee AS agent, claimed_at AS since FROM tickets WHERE claimed_at < $1`, before)
	for _, row := range rows {
		if err := visit(row.WorkspaceID, row.ID, row.Hold); err != nil {
			return err
		}
	}
	return err
}

// Held is an unfinished ticket of an agent's.
type Held struct {
	TicketID id.Ticket     `json:"ticket_id"`
	Title    string        `json:"title"`
	Status   ticket.Status `json:"status"`
	Claimed  bool          `json:"claimed,omitempty"`
}

// HeldBy returns the caller's first unfinished tickets, those in progress first.
func (q *Queries) HeldBy(ctx context.Context, by es.Caller, limit int) ([]Held, error) {
	return projections.All[Held](ctx, q.models, `
		SELECT id AS ticket_id, title, status, claimed_at IS NOT NULL AS claimed FROM tickets
		WHERE assignee = $2 AND assignee <> '' AND status = ANY($3) AND workspace_id = $1
		ORDER BY status <> 'inProgress', queue LIMIT $4`, by.Workspace, by.Agent, unfinished, limit)
}

// Backlog returns a page of ready tickets in the order of the queue, but for those of orchestrations.
func (q *Queries) Backlog(ctx context.Context, by es.Caller, p work.Page) ([]work.Ready, error) {
	narrow, args := Selection{Filter: Filter{Label: p.Label}}.narrow([]any{by.Workspace, p.OnlyFor})
	return projections.All[work.Ready](ctx, q.models, `SELECT id AS ticket, title, assignee, team_id AS team, project_id AS project, repo_id AS repo, queue AS place,
			CASE WHEN nested THEN ARRAY(SELECT (SELECT status FROM tickets child WHERE id = r.ticket_id AND workspace_id = $3) FROM ticket_relations r
				WHERE related_ticket_id = tickets.id AND relation = 'sub_issue_of' AND workspace_id = $3
				AND EXISTS (SELECT FROM tickets WHERE id = r.ticket_id AND workspace_id = $3)) END AS children
		FROM tickets WHERE ready_in = $3 AND queue > $1 AND NOT supervised
			AND coalesce(nested OR assignee = '' OR assignee = ANY ($4::text[]), true)`+narrow+unhindered+` ORDER BY queue LIMIT (SELECT $2::int)`,
		append([]any{p.After, p.Limit}, args...)...)
}

// HeldUp counts the open tickets that wait for a blocker.
func (q *Queries) HeldUp(ctx context.Context, by es.Caller, label string) (int, error) {
	narrow, args := Selection{Filter: Filter{Label: label}}.narrow(nil)
	row, err := projections.One[struct{ N int }](ctx, q.models, nil,
		`SELECT count(*) AS n FROM tickets WHERE status = $1 AND blockers > 0 AND workspace_id = $2`+narrow, append([]any{"open", by.Workspace}, args...)...)
	return row.N, err
}
