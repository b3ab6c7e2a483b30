package postgres

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// Both queries take the most rows as $1 and the most bytes as $2.
const (
	streamPageSQL = `
		SELECT ` + columns + ` FROM (
			SELECT *, sum(size) OVER (ORDER BY revision ROWS UNBOUNDED PRECEDING) - size AS earlier
			FROM wardroom.events WHERE stream = $3 AND revision > $4 ORDER BY revision LIMIT $1
		) page WHERE earlier < $2 ORDER BY revision`
	logPageSQL = `
		SELECT ` + columns + ` FROM (
			SELECT *, sum(size) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) - size AS earlier
			FROM wardroom.events WHERE position > $3 ORDER BY position LIMIT $1
		) page WHERE earlier < $2 ORDER BY position`
)

// ReadStream implements eventstore.Store. It reads in pages, so that a slow
// caller holds no connection.
func (s *Store) ReadStream(ctx context.Context, stream string, after int64) iter.Seq2[es.Record, error] {
	return func(yield func(es.Record, error) bool) {
		if backend.CheckText(stream) != nil {
			return // Append refuses such a name.
		}
		if err := ctx.Err(); err != nil {
			yield(es.Record{}, err)
			return
		}
		rows, more, err := s.peek(ctx, place{stream, after})
		for revision := after; err == nil; more = full(rows) {
			for _, r := range rows {
				if revision = r.Revision; !yield(r.Record, nil) {
					return
				}
			}
			if !more {
				return
			}
			rows, err = s.page(ctx, streamPageSQL, stream, revision)
		}
		yield(es.Record{}, err)
	}
}

// full reports whether a page may have a next one.
func full(page []row) bool {
	size := 0
	for i := range page {
		size += page[i].size
	}
	return len(page) == eventstore.MaxBatch || size >= backend.BatchBytes
}

func (s *Store) page(ctx context.Context, query string, args ...any) ([]row, error) {
	return s.rows(ctx, query, append([]any{eventstore.MaxBatch, backend.BatchBytes}, args...)...)
}

func (s *Store) rows(ctx context.Context, query string, args ...any) (rows []row, err error) {
	err = s.read(ctx, func(ctx context.Context) error {
		result, err := s.pool.Query(ctx, query, args...)
		if err == nil {
			rows, err = pgx.CollectRows(result, scanRow)
		}
		return err
	})
	if len(rows) > 0 {
		// A commit can be read before its writer hears of it, and Head must
		// not fall behind what a caller has seen.
		s.tail.advance(slices.MaxFunc(rows, byPosition).Position)
	}
	return rows, err
}

// read runs a query on the pool, and hides the cause of a failure.
func (s *Store) read(ctx context.Context, query func(context.Context) error) error {
	if s.writer.silent.Load() {
		return backend.ErrUnreachable
	}
	bounded, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err := query(bounded)
	if err != nil && bounded.Err() == nil && !errors.Is(err, backend.ErrDamaged) {
		// When one connection was cut, the idle ones probably were too.
		s.pool.Reset()
		err = query(bounded)
	}
	switch {
	case err == nil || errors.Is(err, backend.ErrDamaged):
		return err
	case s.life.Err() != nil:
		return backend.ErrClosed
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return s.outages.Report("read", err)
}
