package memory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// One pass is one append, so what it records is bounded.
const (
	maxFlagged       = 1000
	maxBelievedFacts = 10000
)

// HarmonyEvents is the catalog of Harmony, which is one stream in a workspace.
var HarmonyEvents = es.NewCatalog[Harmony]("memory_harmony", Harmonized{})

// Harmony is what earlier passes found.
type Harmony struct {
	Flagged map[ConflictID]bool
	Beliefs string // a digest
}

// Belief is one statement that several facts make.
type Belief struct {
	Facts      []FactID   `json:"fact_ids"`
	Agents     []id.Agent `json:"agent_ids"`
	Confidence float64    `json:"confidence"`
}

// Harmonized replaces all beliefs, and opens conflicts.
type Harmonized struct {
	Beliefs []Belief `json:"beliefs,omitempty"`
	Flagged []Pair   `json:"flagged,omitempty"`
}

func digest(beliefs []Belief) string {
	if len(beliefs) == 0 {
		return ""
	}
	return id.Hash(fmt.Sprint(beliefs))
}

func (Harmonized) EventType() string { return "MemoryHarmonized" }
func (e Harmonized) Apply(h *Harmony, _ es.Meta) {
	h.Beliefs = digest(e.Beliefs)
	for _, p := range e.Flagged {
		put(&h.Flagged, p.ID(), true)
	}
}

// Claim is an active fact, as harmonising sees it.
type Claim struct {
	ID         FactID
	Content    string
	Confidence float64
	AgentID    id.Agent
}

// Survey is one pass over a workspace's topics.
type Survey struct {
	// Known are the conflicts on record.
	Known map[ConflictID]bool
	Harmonized
	// Partial says that a bound cut the pass short.
	Partial  bool
	believed int
}

// Add looks at the facts of one topic, from all domains.
func (s *Survey) Add(claims []Claim) {
	for _, cluster := range clusters(claims) {
		said := map[string][]Claim{}
		for _, c := range cluster {
			said[normal(c.Content)] = append(said[normal(c.Content)], c)
		}
		statements := slices.Sorted(maps.Keys(said))
		for i, statement := range statements {
			s.believe(said[statement])
			for _, other := range statements[i+1:] {
				if !s.flag(said[statement], said[other]) {
					break
				}
			}
		}
	}
}

func (s *Survey) believe(same []Claim) {
	n := len(same)
	if n < 2 {
		return
	}
	if s.believed += n; s.believed > maxBelievedFacts {
		s.Partial = true
		return
	}
	b, sum := Belief{Agents: []id.Agent{}}, 0.0
	for _, c := range same {
		if b.Facts, sum = append(b.Facts, c.ID), sum+c.Confidence; c.AgentID != "" && !slices.Contains(b.Agents, c.AgentID) {
			b.Agents = append(b.Agents, c.AgentID)
		}
	}
	b.Confidence = min(max(sum/float64(n)+min(0.2, 0.1*float64(n-1)), 0.5), 0.95)
	s.Beliefs = append(s.Beliefs, b)
}

// flag reports whether there is room for more.
func (s *Survey) flag(these, those []Claim) bool {
	for _, a := range these {
		for _, b := range those {
			if p := (Pair{a.ID, b.ID}); (a.AgentID == "" || a.AgentID != b.AgentID) && !s.Known[p.ID()] {
				if len(s.Flagged) == maxFlagged {
					s.Partial = true
					return false
				}
				s.Flagged = append(s.Flagged, p)
			}
		}
	}
	return true
}

func (s *Survey) Decide(h Harmony) ([]es.Event[Harmony], error) {
	e := Harmonized{s.Beliefs, slices.DeleteFunc(slices.Clone(s.Flagged), func(p Pair) bool { return h.Flagged[p.ID()] })}
	if len(e.Flagged) == 0 && digest(e.Beliefs) == h.Beliefs {
		return nil, nil
	}
	return []es.Event[Harmony]{e}, nil
}

// clusters returns the groups that similarity connects. Two sets that overlap
// by half share a word among the rarer half of each, so only those are compared.
func clusters(claims []Claim) [][]Claim {
	sets, parents, counts := make([]WordSet, len(claims)), make([]int, len(claims)), map[uint64]int{}
	for i, c := range claims {
		sets[i], parents[i] = Words(c.Content), i
		for _, word := range sets[i] {
			counts[word]++
		}
	}
	root := func(i int) int {
		for ; parents[i] != i; i = parents[i] {
			parents[i] = parents[parents[i]]
		}
		return i
	}
	holders := map[uint64][]int{}
	for i, set := range sets {
		rare := slices.SortedFunc(slices.Values(set), func(a, b uint64) int { return cmp.Or(counts[a]-counts[b], cmp.Compare(a, b)) })
		for _, word := range rare[:min(len(rare)/2+1, len(rare))] {
			for _, j := range holders[word] {
				if root(i) != root(j) && set.Overlap(sets[j]) >= similar {
					parents[root(i)] = root(j)
				}
			}
			holders[word] = append(holders[word], i)
		}
	}
	groups := map[int][]Claim{}
	for i, c := range claims {
		groups[root(i)] = append(groups[root(i)], c)
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b []Claim) int { return strings.Compare(string(a[0].ID), string(b[0].ID)) })
}
