package backend

import (
	"context"
	"sync"
)

// Shared answers many callers' questions with one query. Unlike singleflight, it never
// joins a caller to a running query, whose snapshot may miss the caller's write.
type Shared[Q, A any] struct {
	Query func([]Q) (A, error)

	mu      sync.Mutex
	running bool
	// next is the query that has callers but has not started.
	next *flight[Q, A]
}

type flight[Q, A any] struct {
	questions []Q
	done      chan struct{}
	answer    A
	err       error
}

// Ask returns the result of a query that starts after this call did.
func (s *Shared[Q, A]) Ask(ctx context.Context, question Q) (answer A, _ error) {
	f := s.join(question)
	select {
	case <-f.done:
		return f.answer, f.err
	case <-ctx.Done():
		return answer, ctx.Err()
	}
}

func (s *Shared[Q, A]) join(question Q) *flight[Q, A] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = &flight[Q, A]{done: make(chan struct{})}
	}
	if !s.running {
		s.running = true
		go s.drain()
	}
	s.next.questions = append(s.next.questions, question)
	return s.next
}

func (s *Shared[Q, A]) drain() {
	for {
		s.mu.Lock()
		f := s.next
		s.next, s.running = nil, f != nil
		s.mu.Unlock()
		if f == nil {
			return
		}
		f.answer, f.err = s.Query(f.questions)
		close(f.done)
	}
}
