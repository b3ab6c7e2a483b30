package postgres

import (
	"context"
	"sync"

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
	return s.heads.get(ctx)
}

func (s *Store) queryHead() (head es.Position, err error) {
	err = s.read(s.life, func(ctx context.Context) error {
		return s.pool.QueryRow(ctx, headSQL).Scan(&head)
	})
	// The caller is about to wait for subscribers to get this far.
	s.tail.advance(head)
	return head, err
}

// coalescer shares one query between callers. Unlike singleflight, it never
// joins a caller to a running query, whose snapshot may miss the caller's write.
type coalescer struct {
	query func() (es.Position, error)

	mu      sync.Mutex
	running bool
	// next is the query that has callers but has not started.
	next *flight
}

type flight struct {
	done chan struct{}
	outcome
}

func (c *coalescer) get(ctx context.Context) (es.Position, error) {
	f := c.join()
	select {
	case <-f.done:
		return f.position, f.err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// join returns a query that starts after this call did.
func (c *coalescer) join() *flight {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil {
		c.next = &flight{done: make(chan struct{})}
	}
	if !c.running {
		c.running = true
		go c.drain()
	}
	return c.next
}

func (c *coalescer) drain() {
	for {
		c.mu.Lock()
		f := c.next
		c.next, c.running = nil, f != nil
		c.mu.Unlock()
		if f == nil {
			return
		}
		f.position, f.err = c.query()
		close(f.done)
	}
}
