// Package briefing tells an agent that has lost its context where it stands.
package briefing

import (
	"context"
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/inboxes"
	"github.com/wardroom-mcp/wardroom/commands/memories"
	"github.com/wardroom-mcp/wardroom/commands/reservations"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/projections/memoryview"
	"github.com/wardroom-mcp/wardroom/projections/spaceview"
	"github.com/wardroom-mcp/wardroom/projections/ticketview"
)

// In bytes of JSON. With the rest they come to under 5,500, or about 1,500 tokens.
// What one part leaves unused goes to the next.
const (
	ticketBytes      = 1200
	reservationBytes = 500
	policyBytes      = 1600
	noteBytes        = 1200

	maxTickets = 20
	titleBytes = 120
	ruleBytes  = 400
)

// Sources are what a briefing is gathered from.
type Sources struct {
	Roster       commands.Roster
	Tickets      *ticketview.Queries
	Reservations *reservations.Handlers
	Spaces       *spaceview.Queries
	Inboxes      *inboxes.Handlers
	Memory       memoryview.Briefer
}

// Briefing is the result of get_briefing.
type Briefing struct {
	AgentID      id.Agent          `json:"agent_id"`
	Name         string            `json:"name"`
	Title        string            `json:"title"`
	Role         roster.Role       `json:"role,omitempty"`
	ReportsTo    id.Agent          `json:"reports_to,omitempty"`
	WorkspaceID  id.Workspace      `json:"workspace_id"`
	Mode         string            `json:"mode,omitempty"`
	Tickets      []ticketview.Held `json:"tickets"`
	Reservations []reserved        `json:"reservations"`
	Unread       int               `json:"unread"`
	OpenAsks     int               `json:"open_asks"`
	Policies     []string          `json:"policies"`
	Notes        string            `json:"notes"`
	// More names the tools that have what was left out or cut short.
	More []string `json:"more,omitempty"`
}

type reserved struct {
	Pattern   string    `json:"pattern"`
	Exclusive bool      `json:"exclusive"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Brief answers get_briefing.
func (s Sources) Brief(ctx context.Context, by es.Caller, _ memories.Mine) (Briefing, error) {
	b, err := s.gather(ctx, by)
	if err != nil {
		return b, err
	}
	for i := range b.Tickets {
		b.Tickets[i].Title = shorten(b.Tickets[i].Title, titleBytes)
	}
	whole := slices.Clone(b.Policies)
	for i, rule := range b.Policies {
		b.Policies[i] = shorten(rule, ruleBytes)
	}
	note := func(cut bool, tool string) {
		if cut {
			b.More = append(b.More, tool)
		}
	}
	var room int
	note(fit(&b.Tickets, &room, ticketBytes) || len(b.Tickets) == maxTickets, "list_tickets")
	note(fit(&b.Reservations, &room, reservationBytes), "list_reservations")
	note(fit(&b.Policies, &room, policyBytes) || !slices.Equal(whole, b.Policies), "list_policies")
	notes := b.Notes
	b.Notes = tail(notes, room+noteBytes)
	note(b.Notes != notes, "get_my_notes")
	return b, nil
}

func (s Sources) gather(ctx context.Context, by es.Caller) (b Briefing, err error) {
	a, err := s.Roster.Agent(ctx, by, by.Agent)
	if err != nil {
		return b, err
	}
	b = Briefing{
		AgentID: a.ID, Name: a.Name, Title: shorten(a.Title, titleBytes), Role: a.Role, ReportsTo: a.ReportsTo, WorkspaceID: by.Workspace, Mode: by.Mode,
		Reservations: []reserved{}, Policies: []string{},
	}
	if b.Tickets, err = s.Tickets.HeldBy(ctx, by, maxTickets); err != nil {
		return b, err
	}
	if b.Unread, err = s.Spaces.Unread(ctx, by); err != nil {
		return b, err
	}
	asks, err := s.Inboxes.OpenAsks(ctx, by)
	if err != nil {
		return b, err
	}
	held, err := s.Reservations.List(ctx, by, reservations.Filter{})
	if err != nil {
		return b, err
	}
	for _, r := range held {
		if r.Agent == a.ID {
			b.Reservations = append(b.Reservations, reserved{r.Pattern, r.Exclusive, r.ExpiresAt.Truncate(time.Second)})
		}
	}
	memory, err := s.Memory.Brief(ctx, by, a.ID, "")
	for _, p := range memory.Policies {
		b.Policies = append(b.Policies, "["+string(p.Domain)+"] "+p.Rule)
	}
	b.OpenAsks, b.Notes = len(asks), memory.Notes
	return b, err
}

// fit cuts a list to the room that is left and its own share, and reports whether it had to.
func fit[T any](list *[]T, room *int, share int) bool {
	*room += share
	for i, item := range *list {
		encoded, _ := es.Marshal(item) // if it fails, so does the result
		if len(encoded) >= *room {
			*list = (*list)[:i]
			return true
		}
		*room -= len(encoded) + 1
	}
	return false
}

func shorten(text string, limit int) string {
	if head := es.Head(text, limit); head != text {
		return head + "…"
	}
	return text
}

// tail keeps the end, since notes grow there.
func tail(text string, limit int) string {
	reversed := func(text string) string {
		runes := []rune(text)
		slices.Reverse(runes)
		return string(runes)
	}
	return reversed(shorten(reversed(text), limit))
}
