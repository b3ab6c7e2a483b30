package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"
)

// comparison is one row of the report.
type comparison struct {
	name    string
	clients int
	subject probe
	// baseline may be nil, when there is nothing to compare with.
	baseline     probe
	baselineName string
}

// probe runs one round.
type probe func(ctx context.Context, clients int, d time.Duration) (sample, error)

// sample is what a round found. A baseline needs only a rate.
type sample struct {
	Rate float64 `json:"per_second"`
	P50  float64 `json:"p50_ms"`
	P99  float64 `json:"p99_ms"`
}

// round is a subject's sample and the baseline's, taken back to back.
type round struct {
	sample
	// CatchUp is the work that the server still had to do after its last reply.
	CatchUp  float64 `json:"catch_up_ms"`
	Baseline float64 `json:"baseline_per_second,omitempty"`
	Ratio    float64 `json:"ratio,omitempty"`
}

// row is a comparison's rounds, and the median of each figure.
type row struct {
	Suite        string  `json:"suite"`
	Name         string  `json:"name"`
	Clients      int     `json:"clients"`
	BaselineName string  `json:"baseline,omitempty"`
	Median       round   `json:"median"`
	Rounds       []round `json:"rounds"`
}

// measure goes through all comparisons in each round, so that a slow spell of
// the machine costs every row one round, and no row all of them.
func measure(ctx context.Context, r *rig, o options, suite string, comparisons []comparison) ([]row, error) {
	rows := make([]row, len(comparisons))
	for n := range o.rounds {
		fmt.Fprintf(os.Stderr, "%s: round %d of %d\n", suite, n+1, o.rounds)
		for i, c := range comparisons {
			result, err := c.run(ctx, r, o.duration)
			if err != nil {
				return nil, fmt.Errorf("%s at %d clients: %w", c.name, c.clients, err)
			}
			rounds := slices.Concat(rows[i].Rounds, []round{result})
			rows[i] = row{suite, c.name, c.clients, c.baselineName, medians(rounds), rounds}
		}
	}
	return rows, nil
}

func (c comparison) run(ctx context.Context, r *rig, d time.Duration) (result round, err error) {
	if _, err := r.settle(ctx); err != nil {
		return result, err
	}
	if result.sample, err = c.subject(ctx, c.clients, d); err != nil {
		return result, err
	}
	catchUp, err := r.settle(ctx)
	result.CatchUp = milliseconds(catchUp)
	if err != nil || c.baseline == nil {
		return result, err
	}
	baseline, err := c.baseline(ctx, c.clients, d)
	result.Baseline, result.Ratio = baseline.Rate, result.Rate/baseline.Rate
	return result, err
}

func medians(rounds []round) round {
	of := func(figure func(round) float64) float64 {
		values := make([]float64, len(rounds))
		for i, r := range rounds {
			values[i] = figure(r)
		}
		slices.Sort(values)
		return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return round{
		sample: sample{
			Rate: of(func(r round) float64 { return r.Rate }),
			P50:  of(func(r round) float64 { return r.P50 }),
			P99:  of(func(r round) float64 { return r.P99 }),
		},
		CatchUp:  of(func(r round) float64 { return r.CatchUp }),
		Baseline: of(func(r round) float64 { return r.Baseline }),
		Ratio:    of(func(r round) float64 { return r.Ratio }),
	}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
