package main

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

var (
	// Each line is a topic, a fact, a query by an exact term and one by paraphrase,
	// all model-labelled. Tune only on the odd lines: the even ones are held out.
	//go:embed testdata/memory_labelled.tsv
	labelledFacts string
	// Each line makes one unlabelled fact for each of subjects.
	//go:embed testdata/memory_others.txt
	otherFacts string

	subjects = strings.Fields(`billing checkout search catalog login profile shipping inventory email payment analytics
		upload report notification gateway cart review recommendation admin export scheduler audit`)
)

type proposal struct {
	Domain  string `json:"domain"`
	Topic   string `json:"topic"`
	Content string `json:"content"`
}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

// recall asks how often search_memory ranks the one right fact first, or among the first five.
func recall(ctx context.Context, r *rig) ([]comparison, error) {
	var labelled [][]string
	var facts []proposal
	for _, line := range lines(labelledFacts) {
		labelled = append(labelled, strings.Split(line, "\t"))
	}
	for i, template := range lines(otherFacts) {
		for j, subject := range subjects {
			facts = append(facts, proposal{"shop", subject, fmt.Sprintf(template, subject, 3+(i*37+j*101)%900)})
			// Labelled facts are spread evenly, so that being new is no advantage.
			if n := len(facts); n%8 == 0 && n/8 <= len(labelled) {
				facts = append(facts, proposal{"shop", labelled[n/8-1][0], labelled[n/8-1][1]})
			}
		}
	}
	for _, fact := range facts {
		if err := r.client.Tool(ctx, "propose_fact", fact, &struct{}{}); err != nil {
			return nil, err
		}
	}
	table := [][]string{{fmt.Sprintf("RECALL@1 / @5, %d FACTS", len(facts)), "EXACT, TUNED", "EXACT, HELD OUT", "PARAPHRASE, TUNED", "PARAPHRASE, HELD OUT"}}
	for _, mode := range []string{"keyword", "semantic", "hybrid"} {
		cells := []string{mode}
		for column := range 4 {
			var first, five, asked float64
			for i := column % 2; i < len(labelled); i += 2 {
				var found struct{ Facts []proposal }
				if err := r.client.Tool(ctx, "search_memory", map[string]string{"query": labelled[i][2+column/2], "mode": mode}, &found); err != nil {
					return nil, err
				}
				rank := 1 + slices.IndexFunc(found.Facts, func(f proposal) bool { return f.Content == labelled[i][1] })
				if asked++; rank == 1 {
					first++
				}
				if rank >= 1 && rank <= 5 {
					five++
				}
			}
			cells = append(cells, fmt.Sprintf("%.2f / %.2f", first/asked, five/asked))
		}
		table = append(table, cells)
	}
	r.tables = append(r.tables, table)
	return nil, nil
}
