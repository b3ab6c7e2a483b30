package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"
)

const (
	seededTickets = 1000
	description   = "The login page forgets the address that the visitor came from."
)

type newTicket struct {
	Title       string `json:"title"`
	Description string `json:"description"`
}

// tickets compares a write and a read with the least that Postgres could do for them.
func tickets(ctx context.Context, r *rig) ([]comparison, error) {
	ids, err := seedTickets(ctx, r)
	if err != nil {
		return nil, err
	}
	insert, err := r.inserting(ctx)
	if err != nil {
		return nil, err
	}
	selectOne := r.pgbench(fmt.Sprintf("\\set id random(1, %d)\nSELECT * FROM bench.tickets WHERE id = :id;", seededTickets))

	create := func(kind clientKind) probe {
		return r.toolAs(kind, "create_ticket", func(body []byte, n int64) []byte {
			return fmt.Appendf(body, `{"title":"Ticket %d","description":"%s"}`, n, description)
		})
	}
	keyed := r.tool("create_ticket", func(body []byte, n int64) []byte {
		return fmt.Appendf(body, `{"title":"Ticket %d","description":"%s","idempotency_key":"key-%[1]d"}`, n, description)
	})
	anyTicket := func(body []byte, _ int64) []byte {
		return fmt.Appendf(body, `{"ticket_id":"%s"}`, ids[rand.N(len(ids))])
	}
	get := func(kind clientKind) probe { return r.toolAs(kind, "get_ticket", anyTicket) }
	bare, err := bareGet(ctx, r)
	if err != nil {
		return nil, err
	}
	return []comparison{
		{"create_ticket", 1, create(inSession), insert, "pgbench INSERT"},
		{"create_ticket", 32, create(inSession), insert, "pgbench INSERT"},
		{"create_ticket_modern", 32, create(modern), insert, "pgbench INSERT"},
		{"create_ticket_bare", 32, create(bareCall), insert, "pgbench INSERT"},
		{"create_ticket_keyed", 32, keyed, create(inSession), "without a key"},
		{"get_ticket", 1, get(inSession), selectOne, "pgbench SELECT"},
		{"get_ticket", 32, get(inSession), get(bareCall), "a bare call"},
		{"get_ticket_modern", 32, get(modern), get(bareCall), "a bare call"},
		{"get_ticket_bare", 32, get(bareCall), bare.toolAs(bareCall, "get_ticket", anyTicket), "bare Echo handler"},
	}, nil
}

// seedTickets also warms the server up.
func seedTickets(ctx context.Context, r *rig) ([]string, error) {
	ids := make([]string, seededTickets)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := range ids {
		group.Go(func() error {
			var created struct {
				ID string `json:"ticket_id"`
			}
			err := r.client.Tool(ctx, "create_ticket", newTicket{"Ticket", description}, &created)
			ids[i] = created.ID
			return err
		})
	}
	return ids, group.Wait()
}
