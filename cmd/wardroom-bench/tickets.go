package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const (
	seededTickets = 1000
	description   = "The login page forgets the address that the visitor came from."
)

// tickets compares a write and a read with the least that Postgres could do for them.
func tickets(ctx context.Context, r *rig) ([]comparison, error) {
	ids, err := seedTickets(ctx, r)
	if err != nil {
		return nil, err
	}
	err = r.sql(ctx, func(db *pgx.Conn) error {
		_, err := db.Exec(ctx, fmt.Sprintf(`CREATE SCHEMA bench;
			CREATE TABLE bench.tickets (id bigserial PRIMARY KEY, title text NOT NULL, description text NOT NULL);
			INSERT INTO bench.tickets (title, description) SELECT 'Ticket', '%s' FROM generate_series(1, %d)`, description, seededTickets))
		return err
	})
	if err != nil {
		return nil, err
	}
	insert := r.pgbench(fmt.Sprintf("INSERT INTO bench.tickets (title, description) VALUES ('Ticket', '%s');", description))
	selectOne := r.pgbench(fmt.Sprintf("\\set id random(1, %d)\nSELECT * FROM bench.tickets WHERE id = :id;", seededTickets))

	create := r.tool("create_ticket", func(body []byte, n int64) []byte {
		return fmt.Appendf(body, `{"title":"Ticket %d","description":"%s"}`, n, description)
	})
	keyed := r.tool("create_ticket", func(body []byte, n int64) []byte {
		return fmt.Appendf(body, `{"title":"Ticket %d","description":"%s","idempotency_key":"key-%[1]d"}`, n, description)
	})
	get := r.tool("get_ticket", func(body []byte, _ int64) []byte {
		return fmt.Appendf(body, `{"ticket_id":"%s"}`, ids[rand.N(len(ids))])
	})
	return []comparison{
		{"create_ticket", 1, create, insert, "pgbench INSERT"},
		{"create_ticket", 32, create, insert, "pgbench INSERT"},
		{"create_ticket_keyed", 32, keyed, insert, "pgbench INSERT"},
		{"get_ticket", 1, get, selectOne, "pgbench SELECT"},
		{"get_ticket", 32, get, selectOne, "pgbench SELECT"},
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
			err := r.client.Tool(ctx, "create_ticket", map[string]string{"title": "Ticket", "description": description}, &created)
			ids[i] = created.ID
			return err
		})
	}
	return ids, group.Wait()
}
