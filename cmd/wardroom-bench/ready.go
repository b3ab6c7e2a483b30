package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/wardroom-mcp/wardroom/domain/relation"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
)

// readyList compares the first page of ready work on two servers, one with ten times the tickets.
func readyList(ctx context.Context, large *rig) ([]comparison, error) {
	small, err := large.sibling(ctx)
	if err != nil {
		return nil, err
	}
	var probes []probe
	for i, r := range []*rig{large, small} {
		if err := seedBacklog(ctx, r, []int{100_000, 10_000}[i]); err != nil {
			return nil, err
		}
		probes = append(probes, r.tool("list_tickets", func(body []byte, _ int64) []byte { return append(body, `{"ready":true}`...) }))
	}
	return []comparison{{"ready_list_100000", 1, probes[0], probes[1], "10,000 tickets"}}, nil
}

// seedBacklog makes three tickets in ten done. Every urgent one waits for the
// one before it, so that a list which had to skip blocked tickets would show.
func seedBacklog(ctx context.Context, r *rig, total int) error {
	random := rand.New(rand.NewPCG(1, 1))
	for first := 0; first < total; first += 1000 {
		var batch struct {
			Links   []relation.Link `json:"links"`
			Tickets []ticket.Import `json:"tickets"`
		}
		for n := first; n < first+1000; n++ {
			t := ticket.Past{Key: fmt.Sprint(n), Title: "Ticket", Description: description, Status: ticket.Open, Priority: ticket.Priority(2 + random.IntN(3))}
			switch {
			case n%10 == 9:
				t.Priority = 1
				batch.Links = append(batch.Links, relation.Link{Ticket: ticket.Keyed(t.Key), Kind: relation.BlockedBy, Related: ticket.Keyed(fmt.Sprint(n - 1))})
			case n%10 < 3:
				t.Status = ticket.Done
			}
			batch.Tickets = append(batch.Tickets, ticket.Import{Past: t})
		}
		if err := r.server.Call(ctx, "ticket.import", batch, nil); err != nil {
			return err
		}
	}
	_, err := r.settle(ctx)
	return err
}
