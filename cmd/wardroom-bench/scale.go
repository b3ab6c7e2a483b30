package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
)

// scale does the same things over a large workspace, and over a tenth of it.
func scale(ctx context.Context, large *rig) ([]comparison, error) {
	small, err := large.sibling(ctx)
	if err != nil {
		return nil, err
	}
	size := large.options.tickets
	if err := consolePages(ctx, large, small); err != nil {
		return nil, err
	}
	var calls [2][]comparison
	for i, r := range []*rig{large, small} {
		if calls[i], err = scaledCalls(ctx, r, []int{size, size / 10}[i]); err != nil {
			return nil, err
		}
	}
	for i, c := range calls[1] {
		calls[0][i].baseline, calls[0][i].baselineName = c.subject, "a tenth of the log"
	}
	if err := startUp(ctx, large); err != nil {
		return nil, err
	}
	return calls[0], rebuild(ctx, large)
}

// scaledCalls gives the first ticket as many events as there are tickets, and returns the calls to time.
func scaledCalls(ctx context.Context, r *rig, tickets int) (all []comparison, err error) {
	const long = "tkt_000000000000"
	err = r.load(ctx, fmt.Sprintf(`INSERT INTO wardroom.events
		SELECT head + n, 5 + n, now(), 1, 480, 'evt_' || x, 'TicketDetailsUpdated', 'demo', 'demo/ticket/%s', %s, json_build_object('title', 'Title ' || n)
		FROM (SELECT max(position) AS head FROM wardroom.events) h, generate_series(1, %d) n, left(md5('long' || n), 26) x`, long, loadedMeta, tickets))
	if err != nil {
		return nil, err
	}
	var made struct{ Token string }
	if err := r.server.Call(ctx, "token.create", map[string]string{"role": "client", "workspace_id": "demo"}, &made); err != nil {
		return nil, err
	}
	r.client = remote.Client{URL: r.server.URL, Token: made.Token}
	var space, sender string
	err = r.sql(ctx, func(db *pgx.Conn) error {
		return db.QueryRow(ctx, `SELECT data->>'space_id', data->>'sender_id' FROM wardroom.events
			WHERE type = 'MessagePosted' AND data->>'sender_type' = 'agent' ORDER BY position LIMIT 1`).Scan(&space, &sender)
	})
	add := func(name, tool string, arguments func(n int64) string) {
		all = append(all, comparison{name: name, clients: 1, subject: r.tool(tool, func(body []byte, n int64) []byte { return append(body, arguments(n)...) })})
	}
	fixed := func(arguments string) func(int64) string { return func(int64) string { return arguments } }
	// One ticket in eight is open.
	open := func() string { return fmt.Sprintf("tkt_%012d", 8*rand.N(tickets/8)+1) }
	add("list_tickets", "list_tickets", fixed(`{}`))
	add("list_tickets_by_status", "list_tickets", fixed(`{"status":"blocked"}`))
	add("list_spaces", "list_spaces", fixed(`{}`))
	add("get_messages", "get_messages", fixed(fmt.Sprintf(`{"space_id":%q}`, space)))
	add("get_ticket", "get_ticket", func(int64) string { return fmt.Sprintf(`{"ticket_id":%q}`, open()) })
	add("get_ticket_long", "get_ticket", fixed(`{"ticket_id":"`+long+`"}`))
	add("create_ticket", "create_ticket", fixed(`{"title":"Ticket"}`))
	add("update_ticket", "update_ticket", func(n int64) string { return fmt.Sprintf(`{"ticket_id":%q,"title":"Edit %d"}`, open(), n) })
	add("update_ticket_long", "update_ticket", func(n int64) string { return fmt.Sprintf(`{"ticket_id":%q,"title":"Edit %d"}`, long, n) })
	add("send_message", "send_message", fixed(fmt.Sprintf(`{"space_id":%q,"sender_id":%q,"content":"Hello"}`, space, sender)))
	return all, err
}

// startUp times the command until it serves, its Postgres included.
func startUp(ctx context.Context, large *rig) error {
	empty, err := large.sibling(ctx)
	if err != nil {
		return err
	}
	var took [2][]time.Duration
	for range large.options.rounds {
		for i, r := range []*rig{empty, large} {
			if err := r.server.Stop(ctx); err != nil {
				return err
			}
			started := time.Now()
			if err := r.serve(ctx); err != nil {
				return err
			}
			took[i] = append(took[i], time.Since(started))
		}
	}
	none, many := median(took[0]), median(took[1])
	large.tables = append(large.tables, [][]string{
		{"START-UP", "MS WHEN EMPTY", "MS WITH THE LOG", "RATIO"},
		{"serve", fmt.Sprintf("%.0f", none), fmt.Sprintf("%.0f", many), fmt.Sprintf("%.2f", many/none)},
	})
	return nil
}

func median(took []time.Duration) float64 {
	return milliseconds(slices.Sorted(slices.Values(took))[len(took)/2])
}

// rebuild times a start at which every SQL read model is outdated. That takes a
// minute, so it is done once, between the baseline's rounds.
func rebuild(ctx context.Context, r *rig) error {
	fmt.Fprintln(os.Stderr, "scale: rebuilding")
	insert, err := r.inserting(ctx)
	if err != nil {
		return err
	}
	var rate float64
	rounds := make([]round, r.options.rounds)
	for i := range rounds {
		if i == len(rounds)/2 {
			if rate, err = rebuildRate(ctx, r); err != nil {
				return err
			}
		}
		baseline, err := insert(ctx, 32, r.options.duration)
		if err != nil {
			return err
		}
		rounds[i].Baseline = baseline.Rate
	}
	for i := range rounds {
		rounds[i].Ratio = rate / rounds[i].Baseline
	}
	r.tables = append(r.tables, [][]string{
		{"REBUILD", "EVENTS PER SEC", "PGBENCH INSERT PER SEC", "RATIO (RANGE)"},
		{"all SQL read models", fmt.Sprintf("%.0f", rate), fmt.Sprintf("%.0f", medians(rounds).Baseline), ratioAndRange(rounds)},
	})
	return nil
}

func rebuildRate(ctx context.Context, r *rig) (float64, error) {
	var status remote.Status
	if err := r.server.Call(ctx, "server.status", nil, &status); err != nil {
		return 0, err
	}
	if err := errors.Join(r.exec(ctx, `UPDATE wardroom.projections SET version = 0`), r.server.Stop(ctx)); err != nil {
		return 0, err
	}
	started := time.Now()
	if err := r.serve(ctx); err != nil {
		return 0, err
	}
	_, err := r.settle(ctx)
	return float64(status.Head) / time.Since(started).Seconds(), err
}
