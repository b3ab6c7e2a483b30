package search

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	bsearch "github.com/blevesearch/bleve/v2/search"
	"github.com/blevesearch/bleve/v2/search/searcher"
	index "github.com/blevesearch/bleve_index_api"
)

const (
	// A longer query is cut down to its rarest words.
	maxQueryWords = 32
	maxLikeWords  = 12
	// A prefix stands for the shortest of the first words that it starts.
	maxExpansions, maxScanned = 24, 256
	prefixWeight              = 0.6
)

// Keyword ranks by BM25. The query's words are alternatives; each matches by
// its stem and, for less, as the start of a longer word.
func (x *Index) Keyword(ctx context.Context, q Query) ([]Hit, error) {
	return x.lexical(ctx, q, maxQueryWords, true)
}

// Like finds the documents that share the rarest words of a longer text.
func (x *Index) Like(ctx context.Context, q Query) ([]Hit, error) {
	return x.lexical(ctx, q, maxLikeWords, false)
}

func (x *Index) lexical(ctx context.Context, q Query, maxWords int, prefixes bool) ([]Hit, error) {
	tokens := queryTokens(q.Text)
	x.mu.RLock()
	defer x.mu.RUnlock()
	s := x.scopes[q.Scope]
	if s == nil || s.terms == 0 || len(tokens) == 0 {
		return nil, nil
	}
	reader, err := x.reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	// Left alone, Bleve takes the size of the vocabulary for the length of all documents.
	ctx = context.WithValue(ctx, bsearch.BM25StatsKey, &bsearch.BM25Stats{
		DocCount: float64(len(s.entries)), FieldCardinality: map[string]int{termsField: s.terms},
	})
	ctx = context.WithValue(ctx, bsearch.GetScoringModelCallbackKey, bsearch.GetScoringModelCallbackFn(func() string { return index.BM25Scoring }))
	m := &matcher{
		ctx: ctx, reader: reader, prefix: scopePrefix(q.Scope), docs: float64(len(s.entries)),
		pool: &bsearch.SearchContext{DocumentMatchPool: bsearch.NewDocumentMatchPool(1, 0)},
	}
	if len(tokens) > maxWords {
		if tokens, err = m.rarest(tokens, maxWords); err != nil {
			return nil, err
		}
	}
	for i, t := range tokens {
		if err := m.match(uint8(i+1), t, prefixes); err != nil {
			return nil, err
		}
	}
	return m.top(q, s, len(tokens))
}

// matcher adds up the BM25 scores of Bleve's term searchers. Bleve's own
// disjunction would square each term's rarity, and count a prefix once for
// every word that it starts.
type matcher struct {
	ctx     context.Context
	reader  index.IndexReader
	pool    *bsearch.SearchContext
	prefix  string
	docs    float64
	rarity  float64 // of all the words asked
	tallies []tally // by Bleve's document number
}

type tally struct {
	sum, last   float32 // last is the best score for the word at hand
	rarity      float32 // of the words matched
	word, exact uint8
}

func (m *matcher) count(term string) (uint64, error) {
	postings, err := m.reader.TermFieldReader(m.ctx, []byte(m.prefix+term), termsField, false, false, false)
	if err != nil {
		return 0, err
	}
	defer postings.Close()
	return postings.Count(), nil
}

func (m *matcher) rarest(tokens []token, n int) (kept []token, err error) {
	counts := map[token]uint64{}
	for _, t := range tokens {
		if counts[t], err = m.count(stem(t.text)); err != nil {
			return nil, err
		}
		if counts[t] > 0 {
			kept = append(kept, t)
		}
	}
	slices.SortStableFunc(kept, func(a, b token) int { return cmp.Compare(counts[a], counts[b]) })
	return kept[:min(n, len(kept))], nil
}

func (m *matcher) idf(count uint64) float64 {
	return math.Log(1 + (m.docs-float64(count)+0.5)/(float64(count)+0.5))
}

func (m *matcher) match(word uint8, t token, prefixes bool) error {
	exact := stem(t.text)
	count, err := m.count(exact)
	if err != nil {
		return err
	}
	rarity := m.idf(count)
	m.rarity += rarity
	err = m.score(word, rarity, exact, true)
	if err != nil || !prefixes || t.kind > joined || utf8.RuneCountInString(t.text) < 2 {
		return err
	}
	longer, err := m.expand(t.text, exact)
	if err != nil {
		return err
	}
	for _, term := range longer {
		if err := m.score(word, rarity, term, false); err != nil {
			return err
		}
	}
	return m.ctx.Err()
}

func (m *matcher) expand(start, exact string) (stems []string, err error) {
	words, err := m.reader.FieldDictPrefix(termsField, []byte(m.prefix+start))
	if err != nil {
		return nil, err
	}
	defer words.Close()
	for range maxScanned {
		found, err := words.Next()
		if err != nil {
			return nil, err
		}
		if found == nil {
			break
		}
		term, isSpelling := strings.CutSuffix(found.Term[len(m.prefix):], spelled)
		if isSpelling {
			term = stem(term)
		}
		if term != exact {
			stems = append(stems, term)
		}
	}
	slices.SortFunc(stems, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	stems = slices.Compact(stems)
	return stems[:min(len(stems), maxExpansions)], nil
}

// score credits a term's documents with one word of the query.
func (m *matcher) score(word uint8, rarity float64, term string, exact bool) error {
	s, err := searcher.NewTermSearcher(m.ctx, m.reader, m.prefix+term, termsField, 1, bsearch.SearcherOptions{})
	if err != nil {
		return err
	}
	defer s.Close()
	weight := 1.0
	if !exact {
		// A rare longer word must not outrank the word that was asked for.
		weight = prefixWeight * min(1, rarity/m.idf(s.Count()))
	}
	for {
		found, err := s.Next(m.pool)
		if err != nil || found == nil {
			return err
		}
		n := int(binary.BigEndian.Uint64(found.IndexInternalID))
		if n >= len(m.tallies) {
			m.tallies = append(m.tallies, make([]tally, max(n+1, int(m.docs))-len(m.tallies))...)
		}
		t := &m.tallies[n]
		if t.word != word {
			t.sum, t.last, t.word, t.rarity = t.sum+t.last, 0, word, t.rarity+float32(rarity)
		}
		if t.last = max(t.last, float32(found.Score*weight)); exact {
			t.exact++
		}
		m.pool.DocumentMatchPool.Put(found)
	}
}

func (m *matcher) top(q Query, s *scope, words int) ([]Hit, error) {
	top, number := q.best(lexicalTop), make([]byte, 8)
	for n, t := range m.tallies {
		score := float64(t.sum + t.last)
		if t.word == 0 || !top.wants(score) {
			continue
		}
		binary.BigEndian.PutUint64(number, uint64(n))
		name, err := m.reader.ExternalID(number)
		if err != nil {
			return nil, err
		}
		if e := s.entry(name[len(m.prefix):]); q.admits(e) {
			top.add(Hit{e.id, score, int(t.exact) == words, 1 - float64(t.rarity)/m.rarity})
		}
	}
	return top.hits, nil
}
