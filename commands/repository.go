package commands

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

const maxAttempts = 100

// Decider turns a state into the events that a command causes. It may run more
// than once, and must neither change the state nor keep a part of it.
type Decider[S any] = func(S) ([]es.Event[S], error)

// Repository is a Reader that can also change its aggregates.
type Repository[K ~string, S any] interface {
	Reader[K, S]
	// Create starts an aggregate, and returns its state. If it exists already, as
	// when a call is repeated or the id is derived, it is returned as it is.
	Create(ctx context.Context, by es.Caller, key K, decide Decider[S]) (S, error)
	// Update decides on an existing aggregate, appends the events, and returns a
	// copy of the new state.
	Update(ctx context.Context, by es.Caller, key K, decide Decider[S]) (S, error)
	// Change is Update for an aggregate that needs no creating or is too large to
	// copy. It returns the events of this call: if it is a repeat, the first ones.
	Change(ctx context.Context, by es.Caller, key K, decide Decider[S]) ([]es.Event[S], error)
	// Upsert is Update for an aggregate that needs no creating. Unlike Change
	// followed by Load, it cannot return the next writer's state.
	Upsert(ctx context.Context, by es.Caller, key K, decide Decider[S]) (S, error)
	// Stage decides on the state as this node last read it. It returns nil if there are no events.
	Stage(by es.Caller, key K, decide Decider[S]) (*Staged, error)
}

type repository[K ~string, S any] struct{ *reader[K, S] }

// Own returns the one repository that may append to a catalog's streams. Its
// holder exports their commands. A second owner is a mistake in the wiring, and panics.
func Own[K ~string, S any](k *Kernel, catalog *es.Catalog[S]) Repository[K, S] {
	if _, owned := k.owned.LoadOrStore(catalog.Kind(), true); owned {
		panic(fmt.Sprintf("the %s streams have an owner; call its commands, or use commands.Read", catalog.Kind()))
	}
	return &repository[K, S]{readerOf[K](k, catalog)}
}

func (r *repository[K, S]) Create(ctx context.Context, by es.Caller, key K, decide Decider[S]) (S, error) {
	var none S
	events, err := decide(none)
	if err != nil {
		return none, err
	}
	// A new stream needs no read, and stays out of the cache until it is used.
	s := newStream(r.kernel, r.catalog, r.Stream(by.Workspace, key))
	switch err := s.append(ctx, by, 0, events); {
	case errors.Is(err, eventstore.ErrConflict):
		s = r.open(by.Workspace, key)
		if state, err := r.Load(ctx, by, key); err != nil || by.Key == "" {
			return state, err
		}
		return s.stateFor(ctx, by, nil)
	case err != nil:
		return none, err
	}
	r.cache.Remove(s.name)
	return s.state, nil
}

func (r *repository[K, S]) Update(ctx context.Context, by es.Caller, key K, decide Decider[S]) (S, error) {
	var state S
	s := r.open(by.Workspace, key)
	existing := func(state S) ([]es.Event[S], error) {
		if s.missing() {
			return nil, r.notFound(key)
		}
		return decide(state)
	}
	err := r.change(ctx, by, s, existing, func(appended []es.Event[S]) (err error) {
		state, err = s.stateFor(ctx, by, appended)
		return err
	})
	return state, err
}

func (r *repository[K, S]) Change(ctx context.Context, by es.Caller, key K, decide Decider[S]) ([]es.Event[S], error) {
	var events []es.Event[S]
	s := r.open(by.Workspace, key)
	err := r.change(ctx, by, s, decide, func(appended []es.Event[S]) (err error) {
		if events = appended; len(events) == 0 {
			events, err = s.eventsOf(ctx, by.Call)
		}
		return err
	})
	return events, err
}

// change is the load, decide, append and retry loop. It calls then before the
// next writer on this node gets its turn.
func (r *repository[K, S]) change(ctx context.Context, by es.Caller, s *stream[S], decide Decider[S], then func([]es.Event[S]) error) error {
	asked := time.Now()
	// Writers on one node take turns, so only another node causes a conflict.
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for attempt := range maxAttempts {
		if err := s.refreshTo(ctx, asked); err != nil {
			return err
		}
		events, revision, err := s.decide(by, decide)
		if err != nil {
			return err
		}
		began := time.Now()
		if err = s.append(ctx, by, revision, events); err == nil {
			if len(events) > 0 {
				s.wasCurrent(began) // which spares the writers that wait a read
			}
			if cached, ok := r.cache.Peek(s.name); ok && cached != s {
				r.cache.Remove(s.name) // s was evicted meanwhile, and its successor is behind
			}
			return then(events)
		}
		if !errors.Is(err, eventstore.ErrConflict) {
			return err
		}
		time.Sleep(rand.N(time.Duration(attempt+1) * 200 * time.Microsecond))
		asked = time.Now()
	}
	return es.ErrUnavailable.Withf("too many callers are changing this %s at once; repeat the call", r.noun())
}

func (r *repository[K, S]) Upsert(ctx context.Context, by es.Caller, key K, decide Decider[S]) (S, error) {
	var state S
	s := r.open(by.Workspace, key)
	err := r.change(ctx, by, s, decide, func(appended []es.Event[S]) (err error) {
		state, err = s.stateFor(ctx, by, appended)
		return err
	})
	return state, err
}

func (r *repository[K, S]) Stage(by es.Caller, key K, decide Decider[S]) (*Staged, error) {
	s := r.open(by.Workspace, key)
	events, revision, err := s.decide(by, decide)
	if err != nil {
		return nil, err
	}
	return s.stage(by, revision, events)
}
