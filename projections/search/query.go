package search

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// The sizes of the lists that are fused.
	lexicalTop = 20
	vectorTop  = 30
	// rankConstant is reciprocal rank fusion's k. At the usual 60, being last in
	// both of these short lists would beat being first in one.
	rankConstant = 5
	// minCosine keeps a query that resembles nothing from matching everything.
	minCosine = 0.2
	// queryTimeout bounds the wait for an endpoint to embed a query.
	queryTimeout = 3 * time.Second
)

// Query is a search within one scope. Its text is never syntax.
type Query struct {
	Scope string
	Text  string
	// Filter, if set, is applied before any list is cut. It must be quick, and
	// must not call the index.
	Filter func(id string, t Traits) bool
	// Limit is the length of each list, instead of 20 by words and 30 by vectors.
	Limit int
}

func (q Query) admits(e *entry) bool {
	return e != nil && (q.Filter == nil || q.Filter(e.id, e.traits))
}

// Hit is a document in a ranked list.
type Hit struct {
	ID    string
	Score float64
	// Whole says that the document has every word of the query.
	Whole bool
	// lacks is the share of the query, by rarity, that a keyword hit does not match.
	lacks float64
}

// Nearest ranks by meaning. If some or all vectors are missing,
// caveat says so in words for the caller's result.
func (x *Index) Nearest(ctx context.Context, q Query) (hits []Hit, caveat string, err error) {
	embedding, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	vectors, err := x.model.embed(embedding, []string{q.Text})
	if err != nil {
		return nil, "the embeddings endpoint is not answering, so only keywords were matched", nil
	}
	if x.catchUp(ctx) > 0 {
		caveat = "some entries have no vector yet, and were matched only by keywords"
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	s, asked := x.scopes[q.Scope], vectors[0]
	if s == nil || asked.Parts == nil {
		return nil, caveat, nil
	}
	if !x.model.builtIn() {
		return s.scan(q, asked, minCosine, q.best(vectorTop)), caveat, nil
	}
	asked = s.centred(asked)
	hits, err = x.align(ctx, q, s, asked, s.scan(q, asked, -1, &best{limit: max(alignedDocs, q.Limit)}))
	return hits, caveat, err
}

func (s *scope) scan(q Query, asked vector, least float64, top *best) []Hit {
	for i := range s.entries {
		e := &s.entries[i]
		if score := float64(asked.cosine(e.vector)); score >= least && top.wants(score) && q.admits(e) {
			top.add(Hit{ID: e.id, Score: score})
		}
	}
	return top.hits
}

func (q Query) best(limit int) *best {
	if q.Limit > 0 {
		limit = q.Limit
	}
	return &best{limit: limit}
}

// Semantic fuses Keyword and Nearest.
func (x *Index) Semantic(ctx context.Context, q Query) (hits []Hit, caveat string, err error) {
	lexical, err := x.Keyword(ctx, q)
	if err != nil {
		return nil, "", fmt.Errorf("search by keywords: %w", err)
	}
	near, caveat, err := x.Nearest(ctx, q)
	return Fuse(Ranking{lexical, 1}, Ranking{near, 1}), caveat, err
}

// Ranking is a list and its weight in a fusion.
type Ranking struct {
	Hits   []Hit
	Weight float64
}

// Fuse merges lists by reciprocal rank. A keyword hit counts by how much of the
// query it matches, and one with every word comes first,
// because vectors know nothing of most identifiers.
func Fuse(lists ...Ranking) []Hit {
	fused := map[string]Hit{}
	for _, list := range lists {
		for i, h := range list.Hits {
			sum := fused[h.ID]
			fused[h.ID] = Hit{ID: h.ID, Score: sum.Score + list.Weight*(1-h.lacks)/float64(rankConstant+i+1), Whole: sum.Whole || h.Whole}
		}
	}
	return slices.SortedFunc(maps.Values(fused), func(a, b Hit) int {
		switch {
		case a.Whole == b.Whole:
			return byScore(a, b)
		case a.Whole:
			return -1
		}
		return 1
	})
}
