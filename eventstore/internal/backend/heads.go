package backend

import (
	"context"
	"sync"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Heads shares one query between callers. Unlike singleflight, it never
// joins a caller to a running query, whose snapshot may miss the caller's write.
type Heads struct {
	Query func() (es.Position, error)

	mu      sync.Mutex
	running bool
	// next is the query that has callers but has not started.
	next *flight
}

type flight struct {
	done     chan struct{}
	position es.Position
	err      error
}

// Refresh starts a query, and does not wait for it.
func (h *Heads) Refresh() { h.join() }

// Get returns the result of a query that starts after this call did.
func (h *Heads) Get(ctx context.Context) (es.Position, error) {
	f := h.join()
	select {
	case <-f.done:
		return f.position, f.err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (h *Heads) join() *flight {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.next == nil {
		h.next = &flight{done: make(chan struct{})}
	}
	if !h.running {
		h.running = true
		go h.drain()
	}
	return h.next
}

func (h *Heads) drain() {
	for {
		h.mu.Lock()
		f := h.next
		h.next, h.running = nil, f != nil
		h.mu.Unlock()
		if f == nil {
			return
		}
		f.position, f.err = h.Query()
		close(f.done)
	}
}
