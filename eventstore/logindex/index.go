// Package logindex says which stretches of the log a search can skip. It costs a write nothing, and works on any store.
package logindex

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

const (
	// Stretch is how many events share a filter.
	Stretch = 500
	// pause lets events gather, so that a busy log does not wake the index for each commit.
	pause = 200 * time.Millisecond
)

const indexedSQL = `SELECT coalesce((SELECT through FROM wardroom.log_index ORDER BY after DESC LIMIT 1), 0)`

// Index is that of one log.
type Index struct {
	Store eventstore.Store
	DB    *pgxpool.Pool
}

// Follow indexes each stretch once it is whole, until it fails or ctx ends. Every node cuts the same stretches.
func (x Index) Follow(ctx context.Context) error {
	var after es.Position
	if err := x.DB.QueryRow(ctx, indexedSQL).Scan(&after); err != nil {
		return err
	}
	seen, count := newTerms(), 0
	for records, err := range x.Store.Subscribe(ctx, after) {
		if err != nil {
			return err
		}
		for _, r := range records {
			seen.add(r)
			if count++; count < Stretch {
				continue
			}
			if _, err := x.DB.Exec(ctx, `INSERT INTO wardroom.log_index VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, after, r.Position, seen.filter()); err != nil {
				return err
			}
			after, seen, count = r.Position, newTerms(), 0
		}
		if head, err := x.Store.Head(ctx); err == nil && head <= records[len(records)-1].Position {
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// Query asks for events that have one of the terms of each list. Empty terms and lists are left out.
type Query [][]string

func (q Query) condition() string {
	all := []string{"true"}
	for _, terms := range q {
		var either []string
		for _, term := range terms {
			var tests []string
			for _, bit := range bits(term) {
				tests = append(tests, fmt.Sprintf("get_bit(filter, %d) = 1", bit))
			}
			if term != "" {
				either = append(either, strings.Join(tests, " AND "))
			}
		}
		if either != nil {
			all = append(all, "("+strings.Join(either, " OR ")+")")
		}
	}
	return strings.Join(all, " AND ")
}

// Newest returns the last position up to another at which an event may match, or zero.
func (x Index) Newest(ctx context.Context, through es.Position, q Query) (newest es.Position, _ error) {
	err := x.DB.QueryRow(ctx, `SELECT CASE WHEN $1::bigint > (`+indexedSQL+`) THEN $1::bigint ELSE coalesce(
		(SELECT least(through, $1::bigint) FROM wardroom.log_index WHERE after < $1::bigint AND `+q.condition()+` ORDER BY after DESC LIMIT 1), 0) END`,
		pgx.QueryExecModeExec, int64(through)).Scan(&newest)
	return newest, err
}

// Each visits in order every event that may match.
func (x Index) Each(ctx context.Context, q Query, visit func(es.Record)) error {
	head, err := x.Store.Head(ctx)
	if err != nil {
		return err
	}
	rows, _ := x.DB.Query(ctx, `SELECT after, through FROM wardroom.log_index WHERE `+q.condition()+`
		UNION ALL SELECT (`+indexedSQL+`), $1::bigint ORDER BY 1`, pgx.QueryExecModeExec, int64(head))
	stretches, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ After, Through es.Position }])
	if err != nil {
		return err
	}
	for _, s := range stretches {
		for records, err := range eventstore.Read(ctx, x.Store, s.After, s.Through) {
			if err != nil {
				return err
			}
			for _, r := range records {
				visit(r)
			}
		}
	}
	return nil
}
