package search

import (
	"cmp"
	"slices"

	"github.com/wardroom-mcp/wardroom/projections/search/wordvec"
)

// entry is the part of a document that stays in memory.
type entry struct {
	id     string
	traits Traits
	length int
	vector vector
}

// scope holds its entries densely, for the vector scan. A nil scope is empty.
type scope struct {
	entries []entry
	places  map[string]int
	terms   int                 // the sum of the entries' lengths
	sum     [wordvec.Dims]int64 // of their word vectors
}

func (s *scope) entry(id string) *entry {
	if s != nil {
		if i, ok := s.places[id]; ok {
			return &s.entries[i]
		}
	}
	return nil
}

func (s *scope) put(e entry) {
	s.remove(e.id)
	s.shiftCentre(e.vector, 1)
	s.places[e.id], s.entries, s.terms = len(s.entries), append(s.entries, e), s.terms+e.length
}

func (s *scope) remove(id string) {
	e := s.entry(id)
	if e == nil {
		return
	}
	last := len(s.entries) - 1
	s.terms -= e.length
	s.shiftCentre(e.vector, -1)
	*e = s.entries[last]
	s.places[e.id] = s.places[id]
	s.entries = slices.Delete(s.entries, last, last+1)
	delete(s.places, id)
}

// best keeps the highest hits. Ties go by id, so that every node and every
// rebuild gives the same order.
type best struct {
	limit int
	hits  []Hit
}

func byScore(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) }

func (b *best) wants(score float64) bool {
	return len(b.hits) < b.limit || b.limit > 0 && score >= b.hits[b.limit-1].Score
}

func (b *best) add(h Hit) {
	i, _ := slices.BinarySearchFunc(b.hits, h, byScore)
	b.hits = slices.Insert(b.hits, i, h)
	b.hits = b.hits[:min(len(b.hits), b.limit)]
}
