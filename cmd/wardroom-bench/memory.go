package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"golang.org/x/sync/errgroup"

	"github.com/wardroom-mcp/wardroom/projections/search/wordvec"
)

const manyFacts, fewFacts = 100_000, 10_000

// memory compares a search with the least that its parts cost, and a write with
// the same write on a second server that holds a tenth of the facts.
func memory(ctx context.Context, r *rig) ([]comparison, error) {
	small, err := r.sibling(ctx)
	if err != nil {
		return nil, err
	}
	fact := syntheticFacts()
	for server, n := range map[*rig]int{r: manyFacts, small: fewFacts} {
		if err := seedFacts(ctx, server, n, fact); err != nil {
			return nil, err
		}
	}
	var queries []string
	for _, line := range lines(labelledFacts) {
		queries = append(queries, strings.Split(line, "\t")[2:]...)
	}
	bare, err := bareSearch(r, fact, queries)
	if err != nil {
		return nil, err
	}
	search := r.tool("search_memory", func(body []byte, n int64) []byte {
		return fmt.Appendf(body, `{"query":%q}`, queries[int(n)%len(queries)])
	})
	propose := func(body []byte, n int64) []byte {
		encoded, _ := json.Marshal(fact(manyFacts + int(n))) // strings always encode
		return append(body, encoded...)
	}
	return []comparison{
		{"search_memory", 1, search, bare, "Bleve query and vector scan"},
		{"propose_fact", 1, r.tool("propose_fact", propose), small.tool("propose_fact", propose), "at 10,000 facts"},
	}, nil
}

// syntheticFacts makes fact n from a template and random words, four to a topic.
func syntheticFacts() func(n int) proposal {
	templates, words := lines(otherFacts), strings.Fields(labelledFacts)
	return func(n int) proposal {
		random, subject := rand.New(rand.NewPCG(1, uint64(n))), subjects[n/4%len(subjects)]
		content := fmt.Sprintf(templates[n%len(templates)], subject, random.IntN(1000))
		for range 5 {
			content += " " + words[random.IntN(len(words))]
		}
		return proposal{subject, fmt.Sprint(subject, " ", n/4), content}
	}
}

func seedFacts(ctx context.Context, r *rig, n int, fact func(int) proposal) error {
	fmt.Fprintf(os.Stderr, "memory: proposing %d facts\n", n)
	group, seeding := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := 0; i < n && seeding.Err() == nil; i++ {
		group.Go(func() error { return r.client.Tool(seeding, "propose_fact", fact(i), &struct{}{}) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	_, err := r.settle(ctx)
	return err
}

// bareSearch is a match query on a plain Bleve index of the same facts, then one
// dot product for each fact, in this process.
func bareSearch(r *rig, fact func(int) proposal, queries []string) (probe, error) {
	mapping := bleve.NewIndexMapping()
	mapping.DefaultAnalyzer, mapping.ScoringModel = en.AnalyzerName, "bm25"
	mapping.StoreDynamic, mapping.DocValuesDynamic = false, false
	index, err := bleve.New(filepath.Join(r.data, "bare.bleve"), mapping)
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, index.Close)
	for batch, n := index.NewBatch(), 1; n <= manyFacts; n++ {
		f := fact(n - 1)
		if err = batch.Index(strconv.Itoa(n), f.Topic+" "+f.Content); err == nil && n%10_000 == 0 {
			err = index.Batch(batch)
			batch = index.NewBatch()
		}
		if err != nil {
			return nil, err
		}
	}
	vectors, scores := make([]int8, manyFacts*wordvec.Dims), make([]int32, manyFacts)
	for i := range vectors {
		vectors[i] = int8(rand.Int())
	}
	asked := 0
	return func(ctx context.Context, _ int, d time.Duration) (sample, error) {
		var latencies []time.Duration
		start := time.Now()
		for ; time.Since(start) < d; asked++ {
			sent := time.Now()
			request := bleve.NewSearchRequestOptions(bleve.NewMatchQuery(queries[asked%len(queries)]), 20, 0, false)
			if _, err := index.SearchInContext(ctx, request); err != nil {
				return sample{}, err
			}
			for n := range scores {
				var dot int32
				for i, x := range vectors[n*wordvec.Dims:][:wordvec.Dims] {
					dot += int32(x) * int32(vectors[i])
				}
				scores[n] = dot
			}
			latencies = append(latencies, time.Since(sent))
		}
		return summarise(latencies, time.Since(start)), nil
	}, nil
}
