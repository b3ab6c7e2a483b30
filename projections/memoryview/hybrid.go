package memoryview

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/memory"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/search"
)

const (
	// Links and newness know nothing of the query, so they only break near ties.
	vectorWeight, lexicalWeight, linkedWeight, newestWeight = 0.35, 0.25, 0.05, 0.03
	// ageless is the share of its score that a fact keeps for ever: an old fact
	// that answers the query must still beat a new one that does not.
	ageless = 0.7

	seedsPerList = 3
	linksPerFact = 5
	minRelated   = 0.35
	repoBoost    = 1.35
	// relevance is its share against variety, when results are picked.
	relevance = 0.7
)

// intent scales the weights of the lists.
type intent struct {
	cueGroups               []string
	vector, lexical, newest float64
}

var (
	intents = []intent{
		{[]string{"when,since,until", "ago,yesterday,today,last week,last month", "date"}, 0.6, 1.5, 0.8},
		{[]string{"what is,what are,which", "how many,how much", "who is,where is"}, 1, 1.2, 0.9},
		{[]string{"about,regarding", "tell me"}, 1.1, 1, 1.3},
		{[]string{"prefer,prefers,preferred,favorite,favourite", "best,recommended"}, 0.9, 0.8, 1.5},
		{[]string{"how to,how do,how can", "steps,procedure", "deploy,install,configure,set up"}, 1.3, 0.9, 0.7},
	}
	isoDate = regexp.MustCompile(`\b\d{4}-\d\d-\d\d\b`)
)

func intentOf(query string) intent {
	has := memory.HasCue(isoDate.ReplaceAllString(query, "date"))
	chosen, most := intent{nil, 1, 1, 1}, 0
	for _, candidate := range intents {
		if n := len(slices.DeleteFunc(slices.Clone(candidate.cueGroups), func(cues string) bool { return !has(cues) })); n > most {
			chosen, most = candidate, n
		}
	}
	return chosen
}

func (f *finding) hybrid(ctx context.Context, x *search.Index) (facts []Fact, caveat string, err error) {
	lexical, err := x.Keyword(ctx, f.query)
	if err != nil {
		return nil, "", err
	}
	near, caveat, err := x.Nearest(ctx, f.query)
	if err != nil {
		return nil, "", err
	}
	if err := f.load(ctx, slices.Concat(lexical, near)); err != nil || len(f.loaded) == 0 {
		return nil, caveat, err
	}
	linked, err := f.linked(ctx, x, slices.Concat(near[:min(len(near), seedsPerList)], lexical[:min(len(lexical), seedsPerList)]))
	if err != nil {
		return nil, "", err
	}
	newest, err := f.newest(ctx, slices.Concat(lexical, near, linked))
	if err != nil {
		return nil, "", err
	}
	scale := intentOf(f.Query)
	return f.pick(search.Fuse(
		search.Ranking{Hits: near, Weight: vectorWeight * scale.vector},
		search.Ranking{Hits: lexical, Weight: lexicalWeight * scale.lexical},
		search.Ranking{Hits: linked, Weight: linkedWeight},
		search.Ranking{Hits: newest, Weight: newestWeight * scale.newest},
	)), caveat, nil
}

// linked returns the seeds and the facts within two links of them. Links are
// worked out here, among the facts that share the seeds' rarest words, so that
// a write costs the same however many facts there are.
func (f *finding) linked(ctx context.Context, x *search.Index, seeds []search.Hit) ([]search.Hit, error) {
	var list []search.Hit
	seen := map[string]bool{}
	visit := func(id string) {
		if _, ok := f.loaded[id]; ok && !seen[id] {
			seen[id], list = true, append(list, search.Hit{ID: id})
		}
	}
	like := f.query
	like.Text = ""
	for _, seed := range seeds {
		visit(seed.ID)
		like.Text += f.loaded[seed.ID].Content + "\n"
	}
	alike, err := x.Like(ctx, like)
	if err == nil {
		err = f.load(ctx, alike)
	}
	gists := map[string]memory.Gist{}
	for id, fact := range f.loaded {
		gists[id] = memory.GistOf(fact.Content)
	}
	for hop, done := 0, 0; hop < 2; hop++ {
		frontier := list[done:]
		done = len(list)
		for _, from := range frontier {
			for _, id := range links(from.ID, gists) {
				visit(id)
			}
		}
	}
	return list, err
}

func links(from string, gists map[string]memory.Gist) []string {
	related := map[string]float64{}
	for id, gist := range gists {
		if score := gist.Relatedness(gists[from]); id != from && score >= minRelated {
			related[id] = score
		}
	}
	ids := slices.SortedFunc(maps.Keys(related), func(a, b string) int { return cmp.Or(cmp.Compare(related[b], related[a]), strings.Compare(a, b)) })
	return ids[:min(len(ids), linksPerFact)]
}

// newest returns those of the workspace's 30 newest facts that another list matched.
func (f *finding) newest(ctx context.Context, matched []search.Hit) ([]search.Hit, error) {
	if !f.AsOf.IsZero() {
		return nil, nil
	}
	all, err := projections.All[search.Hit](ctx, f.models,
		`SELECT id FROM memory_facts WHERE workspace_id = $1 ORDER BY created DESC LIMIT 30`, f.sight.workspace)
	return slices.DeleteFunc(all, func(h search.Hit) bool {
		return !slices.ContainsFunc(matched, func(m search.Hit) bool { return m.ID == h.ID })
	}), err
}

type candidate struct {
	Fact
	score, redundancy float64
	whole             bool
	words             memory.WordSet
}

// pick weighs each hit by age, confidence and repo, then takes the best one at a
// time, passing over those that repeat what it has.
func (f *finding) pick(hits []search.Hit) (picked []Fact) {
	now := cmp.Or(f.AsOf, f.now())
	var left []*candidate
	var top float64
	for _, h := range hits {
		if fact, ok := f.loaded[h.ID]; ok {
			score := h.Score * (ageless + (1-ageless)*fact.MemoryType.Decay(now.Sub(fact.CreatedAt))) * (0.8 + 0.2*fact.Confidence)
			if f.sight.prefers(fact.Place) {
				score *= repoBoost
			}
			left, top = append(left, &candidate{fact, score, 0, h.Whole, memory.Words(fact.Content)}), max(top, score)
		}
	}
	worth := func(c *candidate) float64 {
		value := relevance*c.score/top - (1-relevance)*c.redundancy
		if c.whole {
			value++ // more than the rest can make up
		}
		return value
	}
	for len(left) > 0 && len(picked) < maxFused {
		next := slices.MaxFunc(left, func(a, b *candidate) int { return cmp.Compare(worth(a), worth(b)) })
		picked, left = append(picked, next.Fact), slices.DeleteFunc(left, func(c *candidate) bool { return c == next })
		for _, c := range left {
			c.redundancy = max(c.redundancy, c.words.Overlap(next.words))
		}
	}
	return picked
}
