package projections

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// slowQuery is how long a statement must last have taken for it to share the slow ones' connections.
const slowQuery = 50 * time.Millisecond

// statement is what is known of one query's text.
type statement struct {
	needs []*Projection
	// turns keeps a burst of it from taking the whole pool before it is known to be slow.
	turns chan struct{}
	slow  atomic.Bool
}

// query waits for the read models whose tables the text names, and for its turn. Call done after the last row.
func (m *Models) query(ctx context.Context, sql string, args ...any) (rows pgx.Rows, done func(), _ error) {
	s := m.statement(sql)
	db, err := m.Fresh(ctx, s.needs...)
	if err == nil {
		err = take(ctx, s.turns)
	}
	if err != nil {
		return nil, nil, err
	}
	slow := s.slow.Load()
	if slow {
		if err := take(ctx, m.slowTurns); err != nil {
			<-s.turns
			return nil, nil, err
		}
	}
	conn, err := db.Acquire(ctx)
	leave := func() {
		if <-s.turns; slow {
			<-m.slowTurns
		}
	}
	if err != nil {
		leave()
		return nil, nil, err
	}
	began := time.Now()
	rows, _ = conn.Query(ctx, sql, args...) // the rows have the error
	return rows, func() {
		rows.Close()
		s.slow.Store(time.Since(began) > slowQuery)
		conn.Release()
		leave()
	}, nil
}

func (m *Models) statement(sql string) *statement {
	known, ok := m.statements.Load(sql)
	if !ok {
		s := &statement{turns: make(chan struct{}, max(m.connections*3/4, 1))}
		read := namesIn(sql, readTable)
		for _, p := range m.all {
			if p.hasAny(read) {
				s.needs = append(s.needs, p)
			}
		}
		known, _ = m.statements.LoadOrStore(sql, s)
	}
	return known.(*statement)
}

func take(ctx context.Context, turns chan struct{}) error {
	select {
	case turns <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
