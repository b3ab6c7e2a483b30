package main

import (
	"context"
	"fmt"
	"math/rand/v2"
)

// callTrail compares a read that is recorded in analytics.calls with the same on a server that records none.
func callTrail(ctx context.Context, recording *rig) ([]comparison, error) {
	silent, err := recording.sibling(ctx)
	if err != nil {
		return nil, err
	}
	silent.flags = []string{"--keep-calls", "0"}
	var reads []probe
	for _, r := range []*rig{recording, silent} {
		if err := r.restart(ctx); err != nil {
			return nil, err
		}
		ids, err := seedTickets(ctx, r)
		if err != nil {
			return nil, err
		}
		reads = append(reads, r.tool("get_ticket", func(body []byte, _ int64) []byte {
			return fmt.Appendf(body, `{"ticket_id":"%s"}`, ids[rand.N(len(ids))])
		}))
	}
	return []comparison{{"get_ticket", 32, reads[0], reads[1], "--keep-calls 0"}}, nil
}
