package main

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// tool is toolAs for the client that most people use.
func (r *rig) tool(name string, arguments func(body []byte, n int64) []byte) probe {
	return r.toolAs(inSession, name, arguments)
}

// toolAs is a probe that calls a tool over HTTP, with each client waiting for its
// reply. arguments appends the JSON of call n, a number that never repeats. Any
// failed call fails the run.
func (r *rig) toolAs(kind clientKind, name string, arguments func(body []byte, n int64) []byte) probe {
	var calls atomic.Int64
	return func(ctx context.Context, clients int, d time.Duration) (sample, error) {
		return r.drive(ctx, kind, slices.Repeat([]string{r.client.Token}, clients), d, func(c *connection, _ int) error {
			c.arguments = arguments(c.arguments[:0], calls.Add(1))
			return c.call(name, c.arguments)
		})
	}
}

// drive connects a client for each token, and has each repeat its turn for some time.
func (r *rig) drive(ctx context.Context, kind clientKind, tokens []string, d time.Duration, turn func(c *connection, client int) error) (sample, error) {
	group, ctx := errgroup.WithContext(ctx)
	clients := make([]*connection, len(tokens))
	for i, token := range tokens {
		c, err := dial(ctx, r.client.URL, token, kind)
		if err != nil {
			return sample{}, err
		}
		defer c.hangUp()
		clients[i] = c
	}
	start := time.Now()
	for i, c := range clients {
		group.Go(func() (err error) {
			defer context.AfterFunc(ctx, func() { c.Close() })()
			for err == nil && time.Since(start) < d {
				err = turn(c, i)
			}
			return err
		})
	}
	err := group.Wait()
	var latencies []time.Duration
	for _, c := range clients {
		latencies = append(latencies, c.latencies...)
	}
	return summarise(latencies, time.Since(start)), err
}

func summarise(latencies []time.Duration, elapsed time.Duration) sample {
	n := len(latencies)
	if n == 0 {
		return sample{}
	}
	slices.Sort(latencies)
	return sample{float64(n) / elapsed.Seconds(), milliseconds(latencies[n/2]), milliseconds(latencies[n*99/100])}
}
