package commands

import (
	"context"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

const (
	cachedStreams = 4096
	// recentFor bounds how long Recent can miss another node's change.
	recentFor = 500 * time.Millisecond
)

// Reader reads aggregates of state S, keyed by K, within the caller's workspace.
// A state with a method Gone() bool counts as not found while that is true.
// States are copied field by field: export the fields.
//
// It is an interface for the build's sake: a generic struct's methods are compiled
// again for every aggregate in every package that imports a handler.
type Reader[K ~string, S any] interface {
	// Stream names the stream of an aggregate.
	Stream(workspace id.Workspace, key K) string
	// Load returns a copy of the current state, or es.ErrNotFound.
	Load(ctx context.Context, by es.Caller, key K) (S, error)
	// View lends the current state to view without copying it, which suits a large
	// aggregate. One that does not exist yet has the zero state.
	View(ctx context.Context, by es.Caller, key K, view func(S) error) error
	// Recent is View for checks made on every call. It sees this node's changes at
	// once and another node's within half a second, mostly without a query. If view
	// refuses, it runs again on the current state, so that something new works
	// everywhere at once.
	Recent(ctx context.Context, by es.Caller, key K, view func(S) error) error

	// Reading returns how much of an aggregate the caller has read, for a decider that replaces a shared text.
	Reading(ctx context.Context, by es.Caller, key K) (*es.Reading, error)
	// Show runs a query that shows the caller a shared text, and notes the text as
	// read if it succeeds. The text is looked at first, so a newer one is never taken as read.
	Show(ctx context.Context, by es.Caller, key K, text func(S) es.Written, query func() error) error
	// NoteRead records that the caller has been given a text.
	NoteRead(ctx context.Context, by es.Caller, key K, w es.Written) error
	// Replacing runs a change to a text that has no version for its caller to name. The
	// change reports the text that it met. If it is refused with es.Unseen, that text now counts as read.
	Replacing(ctx context.Context, by es.Caller, key K, change func(*es.Reading) (es.Written, error)) error
}

type reader[K ~string, S any] struct {
	kernel  *Kernel
	catalog *es.Catalog[S]
	// cache holds *stream[S]. Typed so, it would be compiled for every aggregate.
	cache *lru.Cache[string, any]
}

// Read returns the kernel's one reader for a catalog, so that every family
// that reads an aggregate shares its owner's cache.
func Read[K ~string, S any](k *Kernel, catalog *es.Catalog[S]) Reader[K, S] {
	return readerOf[K](k, catalog)
}

func readerOf[K ~string, S any](k *Kernel, catalog *es.Catalog[S]) *reader[K, S] {
	k.mu.Lock()
	defer k.mu.Unlock()
	if known, ok := k.readers[catalog.Kind()]; ok {
		return known.(*reader[K, S])
	}
	cache, _ := lru.New[string, any](cachedStreams) // fails only for a size below 1
	r := &reader[K, S]{k, catalog, cache}
	if k.readers == nil {
		k.readers = map[string]aggregate{}
	}
	k.readers[catalog.Kind()] = r
	return r
}

func (r *reader[K, S]) describe() Aggregate {
	_, owned := r.kernel.owned.Load(r.catalog.Kind())
	return Aggregate{r.catalog.Kind(), r.catalog.Events(), r.catalog.Fold, owned}
}

func (r *reader[K, S]) forget() { r.cache.Purge() }

func (r *reader[K, S]) Stream(workspace id.Workspace, key K) string {
	return es.StreamName(workspace, r.catalog.Kind(), string(key))
}

func (r *reader[K, S]) Load(ctx context.Context, by es.Caller, key K) (S, error) {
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

func (r *reader[K, S]) View(ctx context.Context, by es.Caller, key K, view func(S) error) error {
	s := r.open(by.Workspace, key)
	if err := s.refresh(ctx); err != nil {
		return err
	}
	return s.read(view)
}

func (r *reader[K, S]) Recent(ctx context.Context, by es.Caller, key K, view func(S) error) error {
	if s := r.open(by.Workspace, key); s.checkedWithin(recentFor) && s.read(view) == nil {
		return nil
	}
	return r.View(ctx, by, key, view)
}

func (r *reader[K, S]) notFound(key K) error { return es.NotFound(r.noun(), key) }

func (r *reader[K, S]) noun() string { return strings.ReplaceAll(r.catalog.Kind(), "_", " ") }

func (r *reader[K, S]) preload(ctx context.Context, name string) error {
	return r.named(name).refresh(ctx)
}

func (r *reader[K, S]) open(workspace id.Workspace, key K) *stream[S] {
	return r.named(r.Stream(workspace, key))
}

func (r *reader[K, S]) named(name string) *stream[S] {
	if s, ok := r.cache.Get(name); ok {
		return s.(*stream[S])
	}
	s := newStream(r.kernel, r.catalog, name)
	if first, ok, _ := r.cache.PeekOrAdd(name, s); ok {
		return first.(*stream[S])
	}
	return s
}
