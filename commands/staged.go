package commands

import (
	"context"
	"errors"
	"sync"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// Staged is events that have been decided, and not yet appended.
type Staged struct {
	store eventstore.Store
	part  eventstore.Part
	fold  func(es.Record) error
}

// Commit appends them, or fails with eventstore.ErrConflict. For nil it does nothing.
func (s *Staged) Commit(ctx context.Context) error {
	if s == nil {
		return nil
	}
	if p, ok := ctx.Value(preludeKey{}).(*Prelude); ok {
		if carried, err := p.carry(ctx, s); carried {
			return err
		}
	}
	if _, err := s.store.Append(ctx, s.part.Expected, s.part.Records); err != nil {
		return err
	}
	return s.landed()
}

func (s *Staged) landed() error {
	for _, record := range s.part.Records {
		if err := s.fold(record); err != nil {
			return err
		}
	}
	return nil
}

// Prelude is a change that is made just before a call's first one, and shares its commit.
type Prelude struct {
	mu sync.Mutex
	// waiting is nil once it has landed, or the call has ended.
	waiting *Staged
	outcome PreludeOutcome
}

// PreludeOutcome is what came of one.
type PreludeOutcome struct {
	Landed bool
	// Conflicted says that its stream had changed, so that none of the call's changes was made.
	Conflicted bool
	// Appends counts those that the call tried.
	Appends int
}

type preludeKey struct{}

var errPreludeConflict = es.ErrUnavailable.Withf("another call came first; repeat this one")

// WithPrelude returns the context for the call.
func WithPrelude(ctx context.Context, first *Staged) (context.Context, *Prelude) {
	p := &Prelude{waiting: first}
	return context.WithValue(ctx, preludeKey{}, p), p
}

// End drops the prelude, unless it has landed.
func (p *Prelude) End() PreludeOutcome {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = nil
	return p.outcome
}

// carry appends next after the prelude, if that is still waiting.
func (p *Prelude) carry(ctx context.Context, next *Staged) (carried bool, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.outcome.Appends++; p.outcome.Conflicted {
		return true, errPreludeConflict
	}
	first := p.waiting
	if first == nil {
		return false, nil
	}
	landed, err := eventstore.AppendAll(ctx, next.store, first.part, next.part)
	if landed == 0 {
		if p.outcome.Conflicted = errors.Is(err, eventstore.ErrConflict); p.outcome.Conflicted {
			err = errPreludeConflict
		}
		return true, err
	}
	p.waiting, p.outcome.Landed = nil, true
	if unfolded := first.landed(); unfolded != nil {
		return true, unfolded
	}
	if err != nil {
		return true, err
	}
	return true, next.landed()
}
