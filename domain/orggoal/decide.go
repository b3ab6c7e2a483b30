package orggoal

import (
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

const (
	// maxDepth bounds the events of one roll-up.
	maxDepth       = 32
	maxDescription = 32 << 10
)

// Refusals of a Tree.
var (
	ErrAbandoned = es.Refusal("goal_abandoned", "the goal is abandoned; create a new one")
	ErrDerived   = es.Refusal("goal_has_children", "this goal's progress is the mean of its children; update those instead")
)

// Create sets a goal.
type Create struct {
	ID          ID        `json:"-"`
	Title       string    `json:"title" max:"500"`
	Level       Level     `json:"level"`
	Parent      ID        `json:"parent_goal_id,omitempty"`
	Description string    `json:"description,omitempty"`
	Owner       id.Agent  `json:"owner_agent_id,omitempty"`
	Team        id.Team   `json:"team_id,omitempty"`
	Ticket      id.Ticket `json:"target_ticket_id,omitempty"`
	Progress    int       `json:"progress,omitempty" default:"0" clamp:"0,100"`
}

func (c Create) Decide(t Tree) ([]Event, error) {
	title, err := es.Line("title", c.Title)
	if err != nil {
		return nil, err
	}
	if err := es.Fit("description", c.Description, maxDescription); err != nil {
		return nil, err
	}
	if err := c.checkParent(t); err != nil {
		return nil, err
	}
	charter := Charter{c.ID, title, c.Level, es.OrNull(c.Parent), es.OrNull(c.Owner), es.OrNull(c.Team), es.OrNull(c.Ticket), es.OrNull(c.Description)}
	return t.rollUp(Created{charter, c.Progress}, Goal{Charter: charter, Progress: c.Progress}), nil
}

func (c Create) checkParent(t Tree) error {
	if c.Parent == "" {
		return nil
	}
	parent, err := t.live(c.Parent)
	if err != nil {
		return err
	}
	if ranks := c.Level.Enum(); slices.Index(ranks, string(c.Level)) < slices.Index(ranks, string(parent.Level)) {
		return es.ErrInvalid.Withf("level %s ranks above the parent's, %s; choose another level or parent", c.Level, parent.Level)
	}
	depth := 1
	for above := &c.Parent; above != nil; above = t.Goals[*above].Parent {
		depth++
	}
	if depth > maxDepth {
		return es.ErrTooLarge.Withf("goals nest at most %d deep; choose a higher parent", maxDepth)
	}
	return nil
}

// Report sets the progress of a goal that has no children.
type Report struct {
	Goal     ID  `json:"goal_id"`
	Progress int `json:"progress" clamp:"0,100"`
}

func (c Report) Decide(t Tree) ([]Event, error) {
	g, err := t.live(c.Goal)
	switch {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(t.Children[g.ID], func(child ID) bool { return t.Goals[child].Status != StatusAbandoned }):
		return nil, ErrDerived
	case g.Progress == c.Progress:
		return nil, nil
	}
	g.Progress = c.Progress
	return t.rollUp(Progressed{Goal: g.ID, Progress: g.Progress}, g), nil
}

// Abandon gives a goal up, and takes it out of its parent's mean.
type Abandon struct {
	ID ID `json:"id"`
}

func (c Abandon) Decide(t Tree) ([]Event, error) {
	g, err := t.Get(c.ID)
	if err != nil || g.Status == StatusAbandoned {
		return nil, err
	}
	g.Status = StatusAbandoned
	return t.rollUp(Abandoned{g.ID}, g), nil
}

func (t Tree) live(key ID) (Goal, error) {
	g, err := t.Get(key)
	if err == nil && g.Status == StatusAbandoned {
		return g, ErrAbandoned.Withf("goal %s is abandoned; create a new one", key)
	}
	return g, err
}

// rollUp returns an event, and what the goal's new state changes above it.
func (t Tree) rollUp(first Event, changed Goal) []Event {
	events := []Event{first}
	for changed.Parent != nil {
		parent := t.Goals[*changed.Parent]
		sum, n := 0, 0
		count := func(g Goal) {
			if g.Status != StatusAbandoned {
				sum, n = sum+g.Progress, n+1
			}
		}
		count(changed)
		for _, child := range t.Children[parent.ID] {
			if child != changed.ID {
				count(t.Goals[child])
			}
		}
		if n == 0 || parent.Status == StatusAbandoned {
			break
		}
		mean := (2*sum + n) / (2 * n) // halves round up
		if mean == parent.Progress {
			break
		}
		events = append(events, Progressed{parent.ID, mean, true})
		parent.Progress = mean
		changed = parent
	}
	return events
}
