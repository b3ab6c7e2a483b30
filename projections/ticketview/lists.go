package ticketview

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/relation"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Filter is the input of list_tickets.
type Filter struct {
	Status   ticket.Status `json:"status,omitempty" jsonschema:"backlog, open, inProgress, blocked, inReview, done, failed or cancelled."`
	Assignee id.Agent      `json:"assignee,omitempty" jsonschema:"An agent id."`
	Ready    bool          `json:"ready,omitempty" jsonschema:"Only open ones that wait on no blocker, parent or child, by priority and then age."`
	Query    string        `json:"query,omitempty" max:"500" jsonschema:"Words that its key, title or description must all contain."`
	Label    string        `json:"label,omitempty" max:"200"`
	Parent   id.Ticket     `json:"parent,omitempty" jsonschema:"Only those under this ticket, at any depth."`
	Limit    int           `json:"limit,omitempty" default:"50" clamp:"1,500"`
	projections.Paging
}

// Item is an item of list_tickets.
type Item struct {
	ticket.Summary
	Updated int64  `json:"-"`
	Queue   string `json:"-"`
}

// Selection is the input of ticket.list.
type Selection struct {
	Filter
	Waiting    bool       `json:"waiting,omitempty" jsonschema:"Only unfinished ones that have an unfinished blocker, and open ones that are not ready."`
	Unassigned bool       `json:"unassigned,omitempty" jsonschema:"Only those that no agent has."`
	Project    id.Project `json:"project_id,omitempty"`

	// candidates, unless nil, are the only tickets that can match.
	candidates []string
	without    id.Ticket
}

func (s Selection) check() error {
	switch {
	case s.Ready && s.Status != "" && s.Status != ticket.Open:
		return es.ErrInvalid.Withf("only an open ticket is ready; leave out status or ready")
	case s.Ready && s.Waiting:
		return es.ErrInvalid.Withf("a ticket is either ready or waiting; leave out one of them")
	case s.Unassigned && s.Assignee != "":
		return es.ErrInvalid.Withf("give assignee or unassigned, not both")
	}
	return nil
}

// Tickets lists tickets, the last updated first unless only the ready ones are wanted.
func (q *Queries) Tickets(ctx context.Context, by es.Caller, f Filter) (projections.Items[Item], error) {
	return q.selected(ctx, by, Selection{Filter: f})
}

func (q *Queries) selected(ctx context.Context, by es.Caller, s Selection) (page projections.Items[Item], err error) {
	if err := s.check(); err != nil {
		return page, err
	}
	if s, err = q.narrowed(ctx, by.Workspace, s); err != nil {
		return page, err
	}
	if s.Ready {
		sql, args := s.readyQuery(by.Workspace)
		set := projections.Keyset[Item, string]{Paging: s.Paging, Limit: s.Limit, Key: func(i Item) string { return i.Queue }}
		return projections.List(ctx, q.models, set, sql, args...)
	}
	sql, args := s.query(by.Workspace)
	set := projections.Keyset[Item, int64]{Paging: s.Paging, Limit: s.Limit, Start: math.MaxInt64, Key: func(i Item) int64 { return i.Updated }}
	return projections.List(ctx, q.models, set, sql, args...)
}

func (s Selection) statuses() []ticket.Status {
	all := ticket.Statuses
	if s.Waiting {
		all = unfinished
	}
	return slices.DeleteFunc(slices.Clone(all), func(one ticket.Status) bool { return s.Status != "" && one != s.Status })
}

// query takes a page of each wanted status and merges them. That spares every
// create another index, and reads at most eight pages however many tickets there are.
func (s Selection) query(workspace id.Workspace) (string, []any) {
	narrow, args := s.narrow([]any{workspace, s.statuses()})
	from, args := s.source(args)
	page := func(status string) string {
		return `SELECT ` + summary + `, updated FROM ` + from + `
			WHERE status = ` + status + ` AND workspace_id = $3 AND updated < $1` + narrow + ` ORDER BY updated DESC LIMIT $2`
	}
	if s.candidates != nil {
		return page(`ANY($4)`), args
	}
	return `SELECT page.* FROM unnest($4::text[]) AS wanted, LATERAL (` + page(`wanted`) + `) AS page ORDER BY updated DESC LIMIT $2`, args
}

// source returns what to select the tickets from. Its argument joins args as those of narrow do.
func (s Selection) source(args []any) (sql string, _ []any) {
	if s.candidates == nil {
		return `tickets`, args
	}
	return fmt.Sprintf(`(SELECT found.* FROM (SELECT DISTINCT unnest($%d::text[]) AS candidate) AS candidates,
		LATERAL (SELECT * FROM tickets WHERE id = candidate AND workspace_id = $3 OFFSET 0) AS found) AS tickets`, len(args)+3), append(args, s.candidates)
}

// wantedID is the query as an id, which is the key of a ticket that has no other.
func (s Selection) wantedID() string { return strings.ToLower(strings.TrimSpace(s.Query)) }

// narrow returns the further conditions. Their arguments join args, which start at $3 with the workspace.
func (s Selection) narrow(args []any) (sql string, _ []any) {
	add := func(wanted bool, condition string, values ...any) {
		if wanted {
			var places []any
			for _, value := range values {
				args = append(args, value)
				places = append(places, len(args)+2)
			}
			sql += " AND " + fmt.Sprintf(condition, places...)
		}
	}
	// The second tests let a prepared plan use the partial indexes.
	add(s.Assignee != "", `assignee = $%d AND assignee <> ''`, s.Assignee)
	add(s.Project != "", `project_id = $%d AND project_id <> ''`, s.Project)
	add(s.Unassigned, `assignee = ''`)
	add(s.Label != "", projections.Likely(`$%d = ANY (labels)`), s.Label)
	add(s.Parent != "", `id IN (WITH RECURSIVE under (part) AS (SELECT $%[1]d::text COLLATE "C" UNION ALL SELECT ticket_id FROM under,
		LATERAL (SELECT ticket_id FROM ticket_relations WHERE related_ticket_id = part AND relation = 'sub_issue_of' AND workspace_id = $3 OFFSET 0) AS children)
		SELECT part FROM under WHERE part <> $%[1]d)`, s.Parent)
	add(s.Query != "", projections.Likely(`old_key || ' ' || issue_key || ' ' || title || ' ' || description ~ ALL ($%d) OR id = $%d`),
		projections.Words(s.Query), s.wantedID())
	add(s.without != "", `id <> $%d`, s.without)
	add(s.Waiting, waiting)
	return sql, args
}

// List is the result of list_tickets.
type List struct {
	Tickets []Item `json:"tickets"`
	projections.Page
}

// List answers list_tickets.
func (q *Queries) List(ctx context.Context, by es.Caller, f Filter) (List, error) {
	page, err := q.Tickets(ctx, by, f)
	return List{page.Items, page.Page}, err
}

// RelationFilter is the input of list_ticket_relations.
type RelationFilter struct {
	TicketID id.Ticket `json:"ticket_id"`
	projections.Window
}

// Relation is an item of list_ticket_relations.
type Relation struct {
	Relation        relation.Kind `json:"relation"`
	RelatedTicketID id.Ticket     `json:"related_ticket_id"`
	Title           string        `json:"title"`
	Status          ticket.Status `json:"status"`
	Key             string        `json:"-"`
	SortKey         string        `json:"-"`
}

// RelationList is the result of list_ticket_relations.
type RelationList struct {
	TicketID  id.Ticket  `json:"ticket_id"`
	Relations []Relation `json:"relations"`
	projections.Page
}

// Relations answers list_ticket_relations.
func (q *Queries) Relations(ctx context.Context, by es.Caller, f RelationFilter) (RelationList, error) {
	set := projections.Keyset[Relation, string]{Paging: f.Paging, Limit: f.Limit, Key: func(r Relation) string { return r.SortKey }}
	page, err := projections.List(ctx, q.models, set, `
		SELECT relation, related_ticket_id, key, title, status, sort_key
		FROM ticket_relations r, LATERAL (SELECT `+shownKey+`, title, status FROM tickets WHERE workspace_id = $3 AND id = r.related_ticket_id LIMIT 1) AS t
		WHERE workspace_id = $3 AND ticket_id = $4 AND sort_key > $1 ORDER BY sort_key LIMIT $2`, by.Workspace, f.TicketID)
	if err == nil && page.Count == 0 {
		_, err = q.Get(ctx, by, One{f.TicketID}) // no relations, or no such ticket?
	}
	return RelationList{f.TicketID, page.Items, page.Page}, err
}
