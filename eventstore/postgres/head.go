package postgres

import (
	"context"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

const headSQL = `SELECT coalesce((SELECT position FROM wardroom.events ORDER BY position DESC LIMIT 1), 0)`

// Head implements eventstore.Store.
func (s *Store) Head(ctx context.Context) (es.Position, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if s.writer.alone.Load() {
		return s.tail.head(), nil
	}
	return s.heads.Get(ctx)
}

func (s *Store) queryHead() (head es.Position, err error) {
	err = s.read(s.life, func(ctx context.Context) error {
		return s.pool.QueryRow(ctx, headSQL).Scan(&head)
	})
	// The caller is about to wait for subscribers to get this far.
	s.tail.advance(head)
	return head, err
}
