package commands

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

const (
	cachedStreams = 4096
	// recentFor bounds how long another node's change can go unseen by Recent.
	recentFor   = 500 * time.Millisecond
	maxAttempts = 100
)

// Decider turns a state into the events that a command causes. It may run more
// than once, and must neither change the state nor keep a part of it.
type Decider[S any] = func(S) ([]es.Event[S], error)

// Repository reads and changes aggregates of state S, keyed by K, within the
// caller's workspace. A state with a method Gone() bool counts as not found
// while that is true. States are copied field by field: export the fields.
type Repository[K ~string, S any] struct {
	kernel  *Kernel
	catalog *es.Catalog[S]
	// cache holds *stream[S]. Typed so, it would be compiled again for every
	// aggregate in every package that imports a handler: a third of the build.
	cache *lru.Cache[string, any]
}

// For returns the kernel's one repository for a catalog, so that every family
// that reads an aggregate shares its cache.
func For[K ~string, S any](k *Kernel, catalog *es.Catalog[S]) *Repository[K, S] {
	k.mu.Lock()
	defer k.mu.Unlock()
	if known, ok := k.repositories[catalog.Kind()]; ok {
		return known.(*Repository[K, S])
	}
	cache, _ := lru.New[string, any](cachedStreams) // fails only for a size below 1
	r := &Repository[K, S]{k, catalog, cache}
	if k.repositories == nil {
		k.repositories = map[string]aggregate{}
	}
	k.repositories[catalog.Kind()] = r
	return r
}

func (r *Repository[K, S]) describe() Aggregate {
	return Aggregate{r.catalog.Kind(), r.catalog.Events(), r.catalog.Fold}
}

func (r *Repository[K, S]) forget() { r.cache.Purge() }

// Stream names the stream of an aggregate.
func (r *Repository[K, S]) Stream(workspace id.Workspace, key K) string {
	return es.StreamName(workspace, r.catalog.Kind(), string(key))
}

// Load returns a copy of the current state, or es.ErrNotFound.
func (r *Repository[K, S]) Load(ctx context.Context, by es.Caller, key K) (S, error) {
	var state S
	s := r.open(by.Workspace, key)
	if err := s.refresh(ctx); err != nil {
		return state, err
	}
	err := s.read(func(current S) (err error) {
		if s.missing() {
			return r.notFound(key)
		}
		state, err = clone(current)
		return err
	})
	return state, err
}

// View lends the current state to view without copying it, which suits a large
// aggregate. One that does not exist yet has the zero state.
func (r *Repository[K, S]) View(ctx context.Context, by es.Caller, key K, view func(S) error) error {
	s := r.open(by.Workspace, key)
	if err := s.refresh(ctx); err != nil {
		return err
	}
	return s.read(view)
}

// Recent is View for checks made on every call. It sees this node's changes at
// once and another node's within half a second, mostly without a query. If view
// refuses, it runs again on the current state, so that something new works
// everywhere at once.
func (r *Repository[K, S]) Recent(ctx context.Context, by es.Caller, key K, view func(S) error) error {
	if s := r.open(by.Workspace, key); s.checkedWithin(recentFor) && s.read(view) == nil {
		return nil
	}
	return r.View(ctx, by, key, view)
}

// Create starts an aggregate, and returns its state. If it exists already, as
// when a call is repeated or the id is derived, it is returned as it is.
func (r *Repository[K, S]) Create(ctx context.Context, by es.Caller, key K, decide Decider[S]) (S, error) {
	var none S
	events, err := decide(none)
	if err != nil {
		return none, err
	}
	// A new stream needs no read, and stays out of the cache until it is used.
	s := r.newStream(r.Stream(by.Workspace, key))
	switch err := s.append(ctx, by, 0, events); {
	case errors.Is(err, eventstore.ErrConflict):
		return r.Load(ctx, by, key)
	case err != nil:
		return none, err
	}
	r.cache.Remove(s.name)
	return s.state, nil
}

// Update decides on an existing aggregate, appends the events, and returns a
// copy of the new state.
func (r *Repository[K, S]) Update(ctx context.Context, by es.Caller, key K, decide Decider[S]) (S, error) {
	var state S
	s := r.open(by.Workspace, key)
	existing := func(state S) ([]es.Event[S], error) {
		if s.missing() {
			return nil, r.notFound(key)
		}
		return decide(state)
	}
	err := r.change(ctx, by, s, existing, func([]es.Event[S]) (err error) {
		return s.read(func(current S) error {
			state, err = clone(current)
			return err
		})
	})
	return state, err
}

// Change is Update for an aggregate that needs no creating or is too large to
// copy. It returns the events of this call: if it is a repeat, the first ones.
func (r *Repository[K, S]) Change(ctx context.Context, by es.Caller, key K, decide Decider[S]) ([]es.Event[S], error) {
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
func (r *Repository[K, S]) change(ctx context.Context, by es.Caller, s *stream[S], decide Decider[S], then func([]es.Event[S]) error) error {
	// Writers on one node take turns, so only another node causes a conflict.
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for attempt := range maxAttempts {
		if err := s.refresh(ctx); err != nil {
			return err
		}
		events, revision, err := s.decide(by, decide)
		if err != nil {
			return err
		}
		if err = s.append(ctx, by, revision, events); err == nil {
			if cached, ok := r.cache.Peek(s.name); ok && cached != s {
				r.cache.Remove(s.name) // s was evicted meanwhile, and its successor is behind
			}
			return then(events)
		}
		if !errors.Is(err, eventstore.ErrConflict) {
			return err
		}
		time.Sleep(rand.N(time.Duration(attempt+1) * 200 * time.Microsecond))
	}
	return es.ErrUnavailable.Withf("too many callers are changing this %s at once; repeat the call", r.noun())
}

func (r *Repository[K, S]) notFound(key K) error { return es.NotFound(r.noun(), key) }

func (r *Repository[K, S]) noun() string { return strings.ReplaceAll(r.catalog.Kind(), "_", " ") }

func (r *Repository[K, S]) open(workspace id.Workspace, key K) *stream[S] {
	name := r.Stream(workspace, key)
	if s, ok := r.cache.Get(name); ok {
		return s.(*stream[S])
	}
	s := r.newStream(name)
	if first, ok, _ := r.cache.PeekOrAdd(name, s); ok {
		return first.(*stream[S])
	}
	return s
}

func (r *Repository[K, S]) newStream(name string) *stream[S] {
	return &stream[S]{kernel: r.kernel, catalog: r.catalog, name: name, turn: make(chan struct{}, 1)}
}
