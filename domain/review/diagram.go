package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

const (
	maxDiagrams     = 8
	maxDiagramBytes = 16 << 10
)

// The kinds of diagram.
const (
	Sequence       = "sequence"
	StateMachine   = "stateMachine"
	EntityRelation = "entityRelation"
)

// Drawing is a diagram as an agent gives it.
type Drawing struct {
	Kind         string     `json:"kind,omitempty" audit:"keep" enum:"sequence,entityRelation,stateMachine" default:"sequence"`
	Title        string     `json:"title,omitempty"`
	Participants []string   `json:"participants,omitempty"`
	Messages     []Call     `json:"messages,omitempty"`
	Entities     []Entity   `json:"entities,omitempty"`
	Relations    []Relation `json:"relations,omitempty"`
	States       []string   `json:"states,omitempty"`
	Transitions  []Arrow    `json:"transitions,omitempty"`
	InitialState string     `json:"initialState,omitempty"`
}

// The parts of a Drawing.
type (
	// Arrow goes from one name to another.
	Arrow struct {
		From  string `json:"from,omitempty"`
		To    string `json:"to,omitempty"`
		Label string `json:"label,omitempty"`
	}
	// Call is an arrow of a sequence.
	Call struct {
		Arrow
		SymbolRef string `json:"symbolRef,omitempty"`
	}
	// Relation is an arrow between entities.
	Relation struct {
		Arrow
		Cardinality string `json:"cardinality,omitempty" audit:"keep" default:"||--o{"`
	}
	// Entity is a table or type.
	Entity struct {
		Name   string  `json:"name,omitempty"`
		Fields []Field `json:"fields,omitempty"`
	}
	// Field is a member of an entity.
	Field struct {
		Name  string `json:"name,omitempty"`
		Type  string `json:"type,omitempty"`
		IsKey bool   `json:"isKey,omitempty" default:"false"`
	}
)

// Arrows returns those that the drawing's kind uses.
func (d Drawing) Arrows() (arrows []Arrow) {
	switch d.Kind {
	case StateMachine:
		return d.Transitions
	case EntityRelation:
		for _, r := range d.Relations {
			arrows = append(arrows, r.Arrow)
		}
	default:
		for _, c := range d.Messages {
			arrows = append(arrows, c.Arrow)
		}
	}
	return arrows
}

// Diagram is a drawing that has been held against the code.
type Diagram struct {
	Drawing
	// Doubtful holds the places, among Arrows, of those that no edge bears out.
	Doubtful     []int `json:"uncorroborated,omitempty"`
	Corroborated bool  `json:"fully_corroborated"`
}

// Against checks a drawing against the graph of its cohort's files.
func (d Drawing) Against(g Graph, drop bool) Diagram {
	if d.Kind = cmp.Or(d.Kind, Sequence); d.Kind == EntityRelation {
		return Diagram{Drawing: d, Corroborated: true}
	}
	pair := func(from, to string) [2]string {
		return [2]string{strings.ToLower(strings.TrimSpace(from)), strings.ToLower(strings.TrimSpace(to))}
	}
	edges := map[[2]string]bool{}
	for _, e := range g.Edges {
		edges[pair(e.From.Name, e.To.Name)], edges[pair(e.From.Owner, e.To.Owner)], edges[pair(e.From.Owner, e.To.Name)] = true, true, true
	}
	doubtful := func(a Arrow) bool {
		ends := pair(a.From, a.To)
		return !edges[ends] || slices.Contains(ends[:], "")
	}
	if drop {
		d.Messages = slices.DeleteFunc(slices.Clone(d.Messages), func(c Call) bool { return doubtful(c.Arrow) })
		d.Transitions = slices.DeleteFunc(slices.Clone(d.Transitions), doubtful)
	}
	checked, arrows := Diagram{Drawing: d}, d.Arrows()
	for i, a := range arrows {
		if doubtful(a) {
			checked.Doubtful = append(checked.Doubtful, i)
		}
	}
	checked.Corroborated = len(arrows) > 0 && checked.Doubtful == nil
	return checked
}

// DiagramAdded appends a diagram to a cohort.
type DiagramAdded struct {
	Key     string  `json:"cohort_key" audit:"keep"`
	Diagram Diagram `json:"diagram"`
}

// Decide appends it.
func (e DiagramAdded) Decide(r Review) ([]Event, error) {
	c, err := r.Cohort(e.Key)
	if err = cmp.Or(err, es.Fit("diagram", e.Diagram, maxDiagramBytes)); err != nil {
		return nil, err
	}
	if len(c.Diagrams) >= maxDiagrams {
		return nil, es.ErrTooLarge.Withf("a cohort holds at most %d diagrams", maxDiagrams)
	}
	return []Event{e}, nil
}

func (DiagramAdded) EventType() string { return "ReviewDiagramAdded" }
func (e DiagramAdded) Apply(r *Review, _ es.Meta) {
	if c := r.cohort(e.Key); c != nil {
		c.Diagrams = append(c.Diagrams, e.Diagram)
	}
}
