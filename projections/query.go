package projections

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// One returns the row that a query selects, with columns matched to T's fields
// by name, or notFound. Like All and List, it first waits for the read
// models whose tables the query names, so it reads the caller's own writes.
func One[T any](ctx context.Context, m *Models, notFound error, sql string, args ...any) (T, error) {
	rows, done, err := m.query(ctx, sql, args...)
	if err != nil {
		return *new(T), err
	}
	defer done()
	row, err := pgx.CollectOneRow(rows, pgx.RowToStructByNameLax[T])
	if errors.Is(err, pgx.ErrNoRows) {
		err = notFound
	}
	return row, err
}

// All returns every row that a query selects. Use List where there can be many.
func All[T any](ctx context.Context, m *Models, sql string, args ...any) ([]T, error) {
	rows, done, err := m.query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	defer done()
	return pgx.CollectRows(rows, pgx.RowToStructByNameLax[T])
}
