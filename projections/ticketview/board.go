package ticketview

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Card is an item of ticket.list.
type Card struct {
	ticket.Summary
	Standing
}

// Standing says who has a ticket and what it waits for.
type Standing struct {
	Claimed bool `json:"claimed,omitempty"`
	// Blockers counts the unfinished ones, and BlockedBy has the keys of the first three.
	Blockers  int      `json:"unfinished_blockers,omitempty"`
	BlockedBy []string `json:"blocked_by,omitempty"`
	// WaitsFor is tracker, children or parent, if that keeps an open ticket from being ready.
	WaitsFor string `json:"waits_for,omitempty"`
}

// standings selects the Standing of each ticket in $1, in order. No finished one, whose status is in $2, waits.
const standings = `SELECT t.* FROM unnest($1::text[]) WITH ORDINALITY AS page (ticket, place), LATERAL (
	SELECT claimed_at IS NOT NULL AS claimed, CASE WHEN status = ANY($2) THEN blockers ELSE 0 END AS blockers,
		CASE WHEN status = ANY($2) AND blockers > 0 THEN ARRAY(
			SELECT key FROM ticket_relations r, LATERAL (
				SELECT ` + shownKey + ` FROM tickets blocker WHERE id = r.ticket_id AND workspace_id = $3 AND NOT ` + cleared + ` OFFSET 0) AS b
			WHERE related_ticket_id = tickets.id AND relation = 'blocking' AND r.workspace_id = $3 LIMIT 3) END AS blocked_by,
		CASE WHEN status <> 'open' THEN '' WHEN held <> '' THEN 'tracker' WHEN NOT nested THEN ''
			WHEN ` + waitsForChild + ` THEN 'children' WHEN ` + waitsWithAncestor + ` THEN 'parent' ELSE '' END AS waits_for
	FROM tickets WHERE id = ticket AND workspace_id = $3 OFFSET 0) AS t ORDER BY place`

// Cards answers ticket.list.
func (q *Queries) Cards(ctx context.Context, by es.Caller, s Selection) (projections.Items[Card], error) {
	page, err := q.keyFirst(ctx, by, s)
	cards := projections.Items[Card]{Items: []Card{}, Page: page.Page}
	if err != nil || page.Count == 0 {
		return cards, err
	}
	keys := make([]id.Ticket, page.Count)
	for i, item := range page.Items {
		keys[i] = item.TicketID
	}
	all, err := projections.All[Standing](ctx, q.models, standings, keys, unfinished, by.Workspace)
	for i, standing := range all { // tickets are never deleted, so each has one
		cards.Items = append(cards.Items, Card{page.Items[i].Summary, standing})
	}
	return cards, err
}

// keyFirst puts the ticket whose key is the query at the top, so that SHOP-14 comes before SHOP-143.
func (q *Queries) keyFirst(ctx context.Context, by es.Caller, s Selection) (page projections.Items[Item], err error) {
	if len(strings.Fields(s.Query)) != 1 || s.Limit == 1 {
		return q.selected(ctx, by, s)
	}
	named, err := q.Named(ctx, by, s.wantedID())
	if errors.Is(err, es.ErrNotFound) {
		return q.selected(ctx, by, s)
	} else if err != nil {
		return page, err
	}
	var first projections.Items[Item]
	if only := s; s.Cursor == "" {
		only.candidates = []string{string(named)}
		if first, err = q.selected(ctx, by, only); err != nil {
			return page, err
		}
	}
	s.Limit, s.without = s.Limit-first.Count, named
	page, err = q.selected(ctx, by, s)
	page.Items, page.Count = append(first.Items, page.Items...), first.Count+page.Count
	return page, err
}

// MaxCounted is how far tickets are counted when each must be looked at.
const MaxCounted = 1000

// Counts is the result of ticket.count.
type Counts struct {
	Total int `json:"total"`
	// AtLeast says that the counting stopped at MaxCounted. There is then no count by status.
	AtLeast  bool          `json:"at_least,omitempty"`
	ByStatus []StatusCount `json:"by_status"`
}

// StatusCount is how many tickets have a status. One that none has is left out.
type StatusCount struct {
	Status ticket.Status `json:"status"`
	Count  int           `json:"count"`
}

// Count answers ticket.count. It takes the filters of ticket.list, and ignores its paging.
func (q *Queries) Count(ctx context.Context, by es.Caller, s Selection) (c Counts, err error) {
	if err := s.check(); err != nil {
		return c, err
	}
	tallied := s.Query == "" && s.Parent == "" && !s.Ready && !s.Waiting
	if !tallied {
		if s, err = q.narrowed(ctx, by.Workspace, s); err != nil {
			return c, err
		}
	}
	sql, args := s.countQuery(by.Workspace, tallied)
	c.ByStatus, err = projections.All[StatusCount](ctx, q.models, sql, args...)
	slices.SortFunc(c.ByStatus, func(a, b StatusCount) int {
		return slices.Index(ticket.Statuses, a.Status) - slices.Index(ticket.Statuses, b.Status)
	})
	for _, one := range c.ByStatus {
		c.Total += one.Count
	}
	if !tallied && c.Total > MaxCounted {
		c = Counts{MaxCounted, true, []StatusCount{}}
	}
	return c, err
}

// countQuery adds up ticket_counts if that has all that is filtered by, and else looks at tickets.
func (s Selection) countQuery(workspace id.Workspace, tallied bool) (string, []any) {
	narrow, args := s.narrow([]any{workspace})
	first := []any{s.statuses(), MaxCounted + 1}
	if tallied {
		return `SELECT status, sum(tickets) AS count FROM ticket_counts
			WHERE workspace_id = $3 AND status = ANY($1)` + narrow + ` GROUP BY status LIMIT $2`, append(first, args...)
	}
	where := `workspace_id = $3`
	if s.Ready {
		where = `ready_in = $3` + unhindered
	}
	from, args := s.source(args)
	return `SELECT status, count(*) FROM (
			SELECT status FROM ` + from + ` WHERE status = ANY($1) AND ` + where + narrow + ` LIMIT $2) AS counted GROUP BY status`, append(first, args...)
}

// Label is an item of ticket.labels.
type Label struct {
	Label   string `json:"label"`
	Tickets int    `json:"tickets"`
}

// Labels lists the labels that are in use, by name.
func (q *Queries) Labels(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Label], error) {
	set := projections.Keyset[Label, string]{Paging: w.Paging, Limit: w.Limit, Key: func(l Label) string { return l.Label }}
	return projections.List(ctx, q.models, set, `SELECT label, sum(tickets) AS tickets FROM ticket_counts, unnest(labels) AS label
		WHERE workspace_id = $3 AND label > $1 GROUP BY label ORDER BY label LIMIT $2`, by.Workspace)
}
