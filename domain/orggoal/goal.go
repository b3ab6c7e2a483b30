// Package orggoal holds a workspace's organisational goals. They share one
// stream, so a change and its roll-up to the root are one append.
package orggoal

import (
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Key is the key of a workspace's one Tree.
const Key = "all"

// Events is the catalog of a Tree.
var Events = es.NewCatalog[Tree]("org_goals", Created{}, Progressed{}, Abandoned{})

// Event is an event of a Tree.
type Event = es.Event[Tree]

// ID identifies a goal.
type ID string

func (ID) Prefix() string { return "gol" }

// Level ranks a goal.
type Level string

// Enum lists the levels from the top.
func (Level) Enum() []string { return []string{"company", "team", "agent", "task"} }

// Charter is what is said about a goal when it is set.
type Charter struct {
	ID          ID         `json:"id"`
	Title       string     `json:"title"`
	Level       Level      `json:"level"`
	Parent      *ID        `json:"parent_goal_id"`
	Owner       *id.Agent  `json:"owner_agent_id"`
	Team        *id.Team   `json:"team_id"`
	Ticket      *id.Ticket `json:"target_ticket_id"`
	Description *string    `json:"description"`
}

// Goal is one goal.
type Goal struct {
	Charter
	Status   string `json:"status"`
	Progress int    `json:"progress"`
}

// StatusAbandoned is the one status that does not follow from progress.
const StatusAbandoned = "abandoned"

// StatusAt returns the status of a goal that is not abandoned.
func StatusAt(progress int) string {
	if progress == 100 {
		return "achieved"
	}
	return "active"
}

// Tree is a workspace's goals. Apply replaces a Goal whole, so one that was
// read from a Tree may be kept.
type Tree struct {
	Goals    map[ID]Goal
	Children map[ID][]ID
}

// Get returns a goal, or refuses an unknown one.
func (t Tree) Get(key ID) (Goal, error) {
	g, ok := t.Goals[key]
	if !ok {
		return g, es.NotFound("goal", key)
	}
	return g, nil
}

// Events of a Tree.
type (
	Created struct {
		Charter
		Progress int `json:"progress"`
	}
	Progressed struct {
		Goal     ID  `json:"goal_id"`
		Progress int `json:"progress"`
		// RolledUp says that the goal's children caused the change.
		RolledUp bool `json:"rolled_up,omitempty"`
	}
	Abandoned struct {
		Goal ID `json:"goal_id"`
	}
)

func (Created) EventType() string { return "OrgGoalCreated" }
func (e Created) Apply(t *Tree, _ es.Meta) {
	if t.Goals == nil {
		*t = Tree{map[ID]Goal{}, map[ID][]ID{}}
	}
	t.Goals[e.ID] = Goal{e.Charter, StatusAt(e.Progress), e.Progress}
	if e.Parent != nil {
		t.Children[*e.Parent] = append(t.Children[*e.Parent], e.ID)
	}
}

func (Progressed) EventType() string { return "OrgGoalProgressed" }
func (e Progressed) Apply(t *Tree, _ es.Meta) {
	t.Goals[e.Goal] = Goal{t.Goals[e.Goal].Charter, StatusAt(e.Progress), e.Progress}
}

func (Abandoned) EventType() string { return "OrgGoalAbandoned" }
func (e Abandoned) Apply(t *Tree, _ es.Meta) {
	g := t.Goals[e.Goal]
	g.Status = StatusAbandoned
	t.Goals[e.Goal] = g
}
