package postgres

import (
	"context"
	"iter"
	"strconv"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// Subscribe implements eventstore.Store.
func (s *Store) Subscribe(ctx context.Context, after es.Position) iter.Seq2[[]es.Record, error] {
	return func(yield func([]es.Record, error) bool) {
		rewinds := s.tail.current().rewinds
		for position := after; ; {
			next, err := s.await(ctx, position, rewinds)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(next.records) > 0 && !yield(next.records, nil) {
				return
			}
			position = max(position, next.through)
		}
	}
}

// span is every record from some position up to and including another.
type span struct {
	records []es.Record
	through es.Position
}

// await returns what follows a position, once there is something.
func (s *Store) await(ctx context.Context, after es.Position, rewinds int) (span, error) {
	for {
		state := s.tail.current()
		switch {
		case ctx.Err() != nil:
			return span{}, ctx.Err()
		case s.life.Err() != nil:
			return span{}, backend.ErrClosed
		case state.rewinds != rewinds:
			return span{}, backend.ErrUnreachable
		case state.head > after:
			if records := s.tail.after(after); records != nil {
				return span{records: records, through: records[len(records)-1].Position}, nil
			}
			return s.fetch(ctx, after)
		case state.lost:
			return span{}, backend.ErrUnreachable
		}
		select {
		case <-state.changed:
		case <-ctx.Done():
		case <-s.life.Done():
		}
	}
}

// fetch reads from the table. Subscribers that woke at the same position share
// the query.
func (s *Store) fetch(ctx context.Context, after es.Position) (span, error) {
	shared := s.fetches.DoChan(strconv.FormatInt(int64(after), 10), func() (any, error) {
		head := s.tail.head()
		rows, err := s.page(s.life, logPageSQL, int64(after))
		if len(rows) == 0 {
			// If rows were deleted by hand, asking again would never end.
			return span{through: head}, err
		}
		return span{records: recordsOf(rows), through: rows[len(rows)-1].Position}, err
	})
	select {
	case result := <-shared:
		next, _ := result.Val.(span)
		return next, result.Err
	case <-ctx.Done():
		return span{}, ctx.Err()
	}
}
