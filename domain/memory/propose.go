package memory

import (
	"cmp"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/roster"
)

const (
	maxText  = 16 << 10
	maxTopic = 1 << 10
	// maxOpened keeps a topic of many similar facts from growing a conflict for every pair.
	maxOpened = 5
)

// Propose is the input of propose_fact.
type Propose struct {
	Filing
	Topic      string   `json:"topic" max:"1024" jsonschema:"What it is about. Reuse a topic to correct its facts."`
	Content    string   `json:"content" max:"16384" jsonschema:"One statement that stands alone."`
	Confidence float64  `json:"confidence,omitempty" default:"1" clamp:"0,1"`
	Veracity   Veracity `json:"veracity,omitempty" default:"stated"`
	AgentID    id.Agent `json:"agent_id,omitempty" as:"actor"`

	// KeepPeers skips conflict detection. An identical fact is still reused.
	KeepPeers bool `json:"-"`
	// Personal says that the fact is about its author, and so contradicts nobody else's.
	Personal bool `json:"-"`
	// Type, if set, replaces the guess from cue words.
	Type Type `json:"-"`
}

// Clean returns the command as it will be stored, or refuses it.
func (c Propose) Clean() (_ Propose, err error) {
	if c.Topic, err = text("topic", c.Topic, maxTopic); err != nil {
		return c, err
	}
	c.Content, err = text("content", c.Content, maxText)
	c.Confidence, c.Veracity = min(max(c.Confidence, 0), 1), cmp.Or(c.Veracity, Stated)
	return c, err
}

func text(argument, value string, limit int) (string, error) {
	if len(value) > limit {
		return "", es.ErrTooLarge.Withf("%s is %d bytes long, and the limit is %d; shorten it", argument, len(value), limit)
	}
	return es.Text(argument, value)
}

// Into is the decider of a clean command: one decision finds a duplicate,
// stores the fact and settles its conflicts.
func (c Propose) Into(domain Domain, key FactID, role roster.Role) func(Topic) ([]TopicEvent, error) {
	proposed := FactProposed{key, domain, c.Topic, c.Content, cmp.Or(c.Type, classify(c.Content)), c.Confidence, c.Veracity, c.AgentID, role}
	return func(t Topic) ([]TopicEvent, error) {
		if f := t.twin(c.Content); f != nil {
			return []TopicEvent{FactMentioned{f.ID, f.Confidence + (1-f.Confidence)*weights[c.Veracity]*0.3, c.Veracity, c.AgentID}}, nil
		}
		if c.KeepPeers {
			return []TopicEvent{proposed}, nil
		}
		return append([]TopicEvent{proposed}, t.conflicts(proposed, c.Personal)...), nil
	}
}

func (t Topic) conflicts(e FactProposed, personal bool) (events []TopicEvent) {
	var rivals, lookalikes []*Fact
	words := Words(e.Content)
	for _, f := range slices.Backward(t.Active) {
		switch {
		case personal && f.Agent != e.Agent, words.Overlap(f.Words) < similar:
		case corrects(e.Content, f.Content):
			rivals = append(rivals, f)
		case len(lookalikes) < maxOpened:
			lookalikes = append(lookalikes, f)
		}
	}
	if len(rivals) > 0 {
		strongest := slices.MaxFunc(rivals, func(a, b *Fact) int { return cmp.Compare(a.strength(), b.strength()) })
		// The margin lets products that differ only by rounding tie.
		if strongest.strength() > e.Confidence*weights[e.Veracity]+1e-9 {
			return []TopicEvent{FactSuperseded{FactID: e.FactID, By: strongest.ID, Cause: ByConflict}}
		}
	}
	for _, f := range rivals {
		events = append(events, FactSuperseded{FactID: f.ID, By: e.FactID, Cause: ByConflict})
	}
	for _, f := range lookalikes {
		events = append(events, ConflictOpened{Pair{f.ID, e.FactID}})
	}
	return events
}

// What became of a proposal.
const (
	Proposed  = "proposed"
	Duplicate = "duplicate"
	Outranked = "superseded_by_conflict"
)

// Outcome is the result of propose_fact.
type Outcome struct {
	FactID FactID `json:"fact_id"`
	Place
	Topic             string `json:"topic"`
	Type              Type   `json:"memory_type"`
	Status            string `json:"status"`
	ConflictsResolved int    `json:"conflicts_resolved,omitempty"`
	// Retired are the facts that this one replaced; SupersededBy is the one it lost to.
	Retired       []FactID `json:"retired_fact_ids,omitempty"`
	SupersededBy  FactID   `json:"superseded_by,omitempty"`
	ConflictsWith []FactID `json:"open_conflicts_with,omitempty"`
}

// OutcomeOf reads a proposal's events. A duplicate's Type is not in them.
func OutcomeOf(domain Domain, topic string, events []TopicEvent) Outcome {
	o := Outcome{Place: domain.Place(), Topic: topic}
	for _, event := range events {
		switch e := event.(type) {
		case FactProposed:
			o.FactID, o.Type, o.Status = e.FactID, e.Type, Proposed
		case FactMentioned:
			o.FactID, o.Status = e.FactID, Duplicate
		case ConflictOpened:
			o.ConflictsWith = append(o.ConflictsWith, e.A)
		case FactSuperseded:
			if o.ConflictsResolved++; e.FactID == o.FactID {
				o.Status, o.SupersededBy = Outranked, e.By
			} else {
				o.Retired = append(o.Retired, e.FactID)
			}
		}
	}
	return o
}
