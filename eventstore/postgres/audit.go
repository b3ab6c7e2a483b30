package postgres

import (
	"context"
	"iter"
	"strings"
	"unicode/utf8"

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

// Locate implements eventstore.Locator.
func (s *Store) Locate(ctx context.Context, eventID string) (position es.Position, err error) {
	if !utf8.ValidString(eventID) || strings.ContainsRune(eventID, 0) {
		return 0, nil // Postgres would refuse it
	}
	err = s.pool.QueryRow(ctx, `SELECT coalesce((SELECT position FROM wardroom.events WHERE id = $1 LIMIT 1), 0)`, eventID).Scan(&position)
	return position, err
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
	s.tail.update(func(*tailState) { s.tail.empty() })
}
