package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/relation"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/ticketview"
	"github.com/wardroom-mcp/wardroom/projections/workspaceview"
)

// firstCards is how many tickets a column of the board starts with.
const firstCards = 20

// ticketFilter turns the page's address into the arguments of ticket.list.
func (v *visit) ticketFilter() ([]any, error) {
	only, assignee := v.Query("only"), v.Query("assignee")
	if !slices.Contains([]string{"", "ready", "waiting"}, only) {
		return nil, es.ErrInvalid.Withf("tickets can be shown that are ready or waiting, not %.40q", only)
	}
	filter := []any{
		"query", v.Query("q"), "status", v.Query("status"), "label", v.Query("label"), "project_id", cmp.Or(v.ID(), v.Query("project")),
		"ready", only == "ready", "waiting", only == "waiting",
	}
	if assignee == "-" {
		return append(filter, "unassigned", true), nil
	}
	return append(filter, "assignee", assignee), nil
}

// TicketCounts counts what the page's filters select.
func (v *visit) TicketCounts() (ticketview.Counts, error) {
	filter, err := v.ticketFilter()
	if err != nil {
		return ticketview.Counts{}, err
	}
	return ask[ticketview.Counts](v, "ticket.count", filter...)
}

// Tickets lists what the page's filters select.
func (v *visit) Tickets() (any, error) {
	filter, err := v.ticketFilter()
	if err != nil {
		return nil, err
	}
	return v.Paged("ticket.list", filter...)
}

// column is the start of one status on the board.
type column struct {
	Cards []ticketview.Card
	Rest  int
	// Longer is the address of a board with longer columns, if it can have them.
	Longer string
}

// Column lists the first tickets of a status.
func (v *visit) Column(of ticketview.StatusCount) (c column, err error) {
	filter, err := v.ticketFilter()
	if err != nil {
		return c, err
	}
	rows := min(v.rows(firstCards), mostAtOnce)
	list, err := v.several("ticket.list", "", min(rows, of.Count), append(filter, "status", of.Status))
	if err != nil {
		return c, err
	}
	c.Cards = list.(projections.Items[ticketview.Card]).Items
	if c.Rest = max(of.Count-len(c.Cards), 0); rows < mostAtOnce {
		c.Longer = v.Here("show", min(3*rows, mostAtOnce))
	}
	return c, nil
}

// Projects returns the workspace's projects.
func (v *visit) Projects() ([]workspaceview.Project, error) {
	list, err := v.several("project.list", "", mostRows, nil)
	if err != nil {
		return nil, err
	}
	return list.(projections.Items[workspaceview.Project]).Items, nil
}

// ticketName is a ticket's key with its title, or only the title if the key is no more than its id.
func ticketName(key id.Ticket, shown, title string) string {
	name := "“" + es.Clip(uncoloured(title), 80) + "”"
	if shown == string(key) {
		return name
	}
	return shown + " " + name
}

// step is one line of a ticket's history.
type step struct {
	What     string
	Actor    es.Actor
	At       time.Time
	Position es.Position
	// Relink says that the event is not in the ticket's own stream.
	Relink bool
}

// TicketHistory returns what happened to a ticket and its relations, oldest first.
func (v *visit) TicketHistory(key id.Ticket, projects []workspaceview.Project) (steps []step, err error) {
	own, err := v.Past(key)
	if err != nil {
		return nil, err
	}
	for _, e := range own.Now.Events {
		what, err := v.tell(e, projects)
		if err != nil {
			return nil, err
		}
		if what != "" {
			steps = append(steps, step{what, e.Actor, e.At, e.Position, false})
		}
	}
	relinks, err := ask[projections.Items[ticketview.Relink]](v, "ticket.relinks", "ticket_id", key)
	for _, r := range relinks.Items {
		what := fmt.Sprintf("%s %s: %s", relationNouns[r.Relation], map[bool]string{false: "added", true: "removed"}[r.Removed], ticketName(r.RelatedTicketID, r.Key, r.Title))
		steps = append(steps, step{what, r.Actor, r.At, es.Position(r.Position), true})
	}
	// The ticket's first event stays first, although an import records its links before it.
	later := steps
	if own.Now.Omitted == 0 && len(steps) > 0 {
		later = steps[1:]
	}
	slices.SortFunc(later, func(a, b step) int { return cmp.Compare(a.Position, b.Position) })
	return steps, err
}

// relationNouns say what the related ticket is to this one.
var relationNouns = map[relation.Kind]string{
	relation.SubIssueOf: "Parent", relation.ParentOf: "Sub-ticket", relation.BlockedBy: "Blocker", relation.Blocking: "Blocked ticket",
	relation.RelatedTo: "Related ticket", relation.DuplicateOf: "Original", relation.DuplicatedBy: "Duplicate",
}

// RelationNoun says what a related ticket is to this one.
func (*visit) RelationNoun(kind any) string { return relationNouns[relation.Kind(text(kind))] }

// tell says what an event did to a ticket, or nothing if the event beside it says the same.
func (v *visit) tell(e es.Record, projects []workspaceview.Project) (string, error) {
	event, err := ticket.Events.Decode(e)
	if err != nil {
		return "", err
	}
	switch event := event.(type) {
	case ticket.Started, ticket.Cancelled, ticket.Reassigned, ticket.SpaceAttached, ticket.CommentsSynced:
		return "", nil
	case ticket.StatusChanged:
		return "Status: " + words(event.From) + " → " + words(event.To), nil
	case ticket.DetailsUpdated:
		return tellDetails(event), nil
	case ticket.ProjectChanged:
		if event.Project == "" {
			return "Taken out of its project", nil
		}
		if i := slices.IndexFunc(projects, func(p workspaceview.Project) bool { return p.ID == event.Project }); i >= 0 {
			return "Project: " + projects[i].Name, nil
		}
		return "Put in a project that has been removed", nil
	}
	gist, err := v.Gist(e)
	return strings.TrimSuffix(words(strings.TrimPrefix(e.Type, "Ticket"))+": "+gist, ": "), err
}

func tellDetails(e ticket.DetailsUpdated) string {
	var parts []string
	if e.Title != nil {
		parts = append(parts, "Title: "+*e.Title)
	}
	if e.Description != nil {
		parts = append(parts, "Description edited")
	}
	if e.Priority != nil {
		parts = append(parts, "Priority: "+words(e.Priority.String()))
	}
	if e.Labels != nil {
		parts = append(parts, "Labels: "+cmp.Or(strings.Join(*e.Labels, ", "), "none"))
	}
	return strings.Join(parts, " · ")
}
