package ticket

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Changes are the fields to set. One that is absent stays as it is.
type Changes struct {
	Status       Status    `json:"status,omitempty" jsonschema:"backlog, open, inProgress, blocked, inReview, done, failed or cancelled."`
	Title        string    `json:"title,omitempty" max:"500"`
	Description  *string   `json:"description,omitempty" max:"32768"`
	Priority     *Priority `json:"priority,omitempty" range:"0,4" jsonschema:"0 none, 1 urgent, 2 high, 3 medium, 4 low."`
	Labels       []string  `json:"labels,omitzero" max:"200" jsonschema:"Replaces all labels."`
	AddLabels    []string  `json:"add_labels,omitempty" max:"200"`
	RemoveLabels []string  `json:"remove_labels,omitempty" max:"200"`
	Repo         *id.Repo  `json:"repo_id,omitempty" jsonschema:"The repo that it changes."`
}

// Update changes a ticket within the workflow, wholly or not at all.
type Update struct {
	TicketID id.Ticket `json:"ticket_id"`
	Changes

	Reading  *es.Reading `json:"-"`
	Operator bool        `json:"-"`
}

func (c Update) Decide(t Ticket) ([]Event, error) {
	if err := t.Status.checkMove(cmp.Or(c.Status, t.Status)); err != nil {
		return nil, err
	}
	if changed(t.Description, c.Description) != nil && c.Reading.Missed(t.Described) && !strings.Contains(*c.Description, t.Description) {
		return nil, es.Unseen("the description", t.Described, t.Description)
	}
	if err := t.checkDone(c.Status, c.Operator); err != nil {
		return nil, err
	}
	return c.apply(t)
}

func (t *Ticket) describe(text *string, m es.Meta) {
	if text != nil {
		t.Description, t.Described = *text, m.Written()
	}
}

// ToRead is the write that a caller must have seen to replace the description. An empty one needs no reading.
func (t Ticket) ToRead() es.Written {
	if t.Description == "" {
		return es.Written{}
	}
	return t.Described
}

func (c Changes) apply(t Ticket) ([]Event, error) {
	details, err := c.details(t)
	if err != nil {
		return nil, err
	}
	var events []Event
	if details != (DetailsUpdated{}) {
		events = append(events, details)
	}
	if chosen := changed(t.Repo, c.Repo); chosen != nil {
		events = append(events, RepoChosen{*chosen})
	}
	if c.Status == "" || c.Status == t.Status {
		return events, nil
	}
	events = append(events, StatusChanged{t.Status, c.Status})
	if milestone, ok := milestones[c.Status]; ok {
		events = append(events, milestone)
	}
	return events, nil
}

var milestones = map[Status]Event{
	InProgress:   Started{},
	Done:         Completed{},
	HasFailed:    Failed{"Marked as failed, with no reason given."},
	WasCancelled: Cancelled{},
}

func (c Changes) details(t Ticket) (e DetailsUpdated, err error) {
	if c.Title != "" {
		if c.Title, err = es.Text("title", c.Title); err != nil {
			return e, err
		}
		e.Title = changed(t.Title, &c.Title)
	}
	e.Description, e.Priority = changed(t.Description, c.Description), changed(t.Priority, c.Priority)
	if err := es.Fit("description", e.Description, maxDescription); err != nil {
		return e, err
	}
	if c.Labels == nil {
		c.Labels = t.Labels
	}
	labels, err := relabel(c.Labels, c.RemoveLabels, c.AddLabels)
	if !slices.Equal(slices.Sorted(slices.Values(labels)), slices.Sorted(slices.Values(t.Labels))) {
		e.Labels = new(append([]string{}, labels...)) // never null, which would read as unchanged
	}
	return e, err
}

// changed returns next if it differs from the present value.
func changed[T comparable](present T, next *T) *T {
	if next == nil || *next == present {
		return nil
	}
	return next
}

// relabel removes before it adds, and keeps the order in which labels came.
func relabel(start, remove, add []string) (labels []string, err error) {
	for i, label := range slices.Concat(start, add) {
		label = strings.TrimSpace(label)
		removed := i < len(start) && slices.ContainsFunc(remove, func(r string) bool { return strings.TrimSpace(r) == label })
		if label != "" && !removed && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels, es.Fit("labels", labels, maxLabels)
}
