package postgres

import (
	"context"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// Scan implements eventstore.Scanner. It reads the table and never the tail, so
// that an audit sees what was done to the table.
func (s *Store) Scan(ctx context.Context, after, through es.Position) iter.Seq2[[]es.Record, error] {
	return func(yield func([]es.Record, error) bool) {
		for position := after; position < through; {
			rows, err := s.page(ctx, logPageSQL, int64(position))
			if err != nil {
				yield(nil, err)
				return
			}
			records := eventstore.Through(recordsOf(rows), through)
			if len(records) == 0 || !yield(records, nil) {
				return
			}
			position = rows[len(rows)-1].Position
		}
	}
}

// Erase implements eventstore.Eraser.
func (s *Store) Erase(ctx context.Context, remains []es.Record) error {
	b := &pgx.Batch{}
	for _, r := range remains {
		e, err := backend.Encode(r)
		if err != nil {
			return err
		}
		b.Queue(`UPDATE wardroom.events SET meta = $3, data = $4, size = $5 WHERE position = $1 AND id = $2`,
			int64(r.Position), r.ID, string(e.Provenance), string(r.Data), e.Size)
	}
	return s.pool.SendBatch(ctx, b).Close()
}

// Forget implements eventstore.Eraser.
func (s *Store) Forget() {
	s.tail.update(func(*tailState) { s.tail.rows, s.tail.size = nil, 0 })
}
