package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	soakStreams = 500
	soakMinutes = 10
)

// soak watches the server's memory while many clients follow the log and one writes to it.
func soak(ctx context.Context, r *rig) ([]comparison, error) {
	table := [][]string{{"SOAK", "RESIDENT KB"}}
	note := func(when string) { table = append(table, []string{when, r.memory("VmRSS")}) }
	note("idle and empty")
	following, stop := context.WithCancel(ctx)
	defer stop()
	followers, following := errgroup.WithContext(following)
	for n := range soakStreams {
		stream, err := r.server.Get(following, "/events", "text/event-stream", nil)
		if err != nil {
			return nil, err
		}
		followers.Go(func() error {
			defer stream.Close()
			_, err := io.Copy(io.Discard, stream)
			return fmt.Errorf("stream %d has ended: %w", n, cmp.Or(err, io.EOF))
		})
	}
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for second := 1; second <= 60*soakMinutes; second++ {
		select {
		case <-tick.C:
		case <-following.Done():
			return nil, followers.Wait()
		}
		if err := r.client.Tool(ctx, "create_ticket", newTicket{"Ticket", description}, nil); err != nil {
			return nil, err
		}
		if second%60 == 0 {
			note(fmt.Sprintf("minute %d with %d streams", second/60, soakStreams))
		}
	}
	r.tables = append(r.tables, table)
	return nil, nil
}
