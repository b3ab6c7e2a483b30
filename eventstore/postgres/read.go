package postgres

import (
	"context"
	"errors"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// batchBytes ends a batch: the row that reaches it is the last.
const batchBytes = 4 << 20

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

// errDamaged marks a row that repeating the read cannot mend.
var errDamaged = errors.New("the event log is damaged")

// ReadStream implements eventstore.Store. It reads in pages, so that a slow
// caller holds no connection.
func (s *Store) ReadStream(ctx context.Context, stream string, after int64) iter.Seq2[es.Record, error] {
	return func(yield func(es.Record, error) bool) {
		if checkText(stream) != nil {
			return // Append refuses such a name.
		}
		for revision := after; ; {
			rows, err := s.page(ctx, streamPageSQL, stream, revision)
			if err != nil {
				yield(es.Record{}, err)
				return
			}
			size := 0
			for _, r := range rows {
				if !yield(r.Record, nil) {
					return
				}
				revision, size = r.Revision, size+r.size
			}
			if len(rows) < eventstore.MaxBatch && size < batchBytes {
				return
			}
		}
	}
}

func (s *Store) page(ctx context.Context, query string, args ...any) (rows []row, err error) {
	args = append([]any{eventstore.MaxBatch, batchBytes}, args...)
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
		s.tail.advance(rows[len(rows)-1].Position)
	}
	return rows, err
}

// read runs a query on the pool, and hides the cause of a failure.
func (s *Store) read(ctx context.Context, query func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	err := query(bounded)
	if err != nil && bounded.Err() == nil && !errors.Is(err, errDamaged) {
		// When one connection was cut, the idle ones probably were too.
		s.pool.Reset()
		err = query(bounded)
	}
	switch {
	case err == nil || errors.Is(err, errDamaged):
		return err
	case s.life.Err() != nil:
		return errClosed
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return s.outages.report("read", err)
}
