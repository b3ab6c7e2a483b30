// Package commands is the write side's kernel: the one loop that loads,
// decides, appends and retries, and the reactors that follow from events. Each
// family's handlers are in a subpackage.
package commands

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/redact"
	"github.com/wardroom-mcp/wardroom/eventstore/snapshot"
)

// Kernel is what every handler stands on.
type Kernel struct {
	Store   eventstore.Store
	Watcher *eventstore.Watcher
	// DB holds what is deliberately not in the log, such as blobs and presence.
	DB *pgxpool.Pool
	// Snapshots may be nil.
	Snapshots *snapshot.Store
	// Clock replaces time.Now in tests.
	Clock func() time.Time
	// Closing is closed when the server shuts down, which ends every wait.
	Closing <-chan struct{}

	mu      sync.Mutex
	readers map[string]aggregate
	owned   sync.Map   // the kinds that have an owner
	later   sync.Map   // a channel for each work of Later
	saving  sync.Mutex // one snapshot at a time

	digestKey atomic.Pointer[string]
}

// aggregate is a Reader of any type.
type aggregate interface {
	describe() Aggregate
	forget()
	preload(ctx context.Context, stream string) error
}

// Now returns the time at the precision that Postgres keeps.
func (k *Kernel) Now() time.Time {
	now := time.Now
	if k.Clock != nil {
		now = k.Clock
	}
	return now().UTC().Truncate(time.Microsecond)
}

// Aggregate describes one kind of stream.
type Aggregate struct {
	Kind   string
	Events []es.Typed
	Fold   func() es.Fold
	// Owned is false for one that is only read, which nothing could write.
	Owned bool
}

// Aggregates lists every kind of stream that a wired handler uses.
func (k *Kernel) Aggregates() []Aggregate {
	k.mu.Lock()
	defer k.mu.Unlock()
	var all []Aggregate
	for _, kind := range slices.Sorted(maps.Keys(k.readers)) {
		all = append(all, k.readers[kind].describe())
	}
	return all
}

// Shapes says where each type of event keeps its text and blobs.
func (k *Kernel) Shapes() redact.Shapes {
	shapes := redact.Shapes{}
	for _, a := range k.Aggregates() {
		shapes.Add(a.Events...)
	}
	return shapes
}

// Forget empties every repository's cache, and keeps only the snapshots that were made after all the redactions so far.
func (k *Kernel) Forget(redactions int) error {
	err := k.Snapshots.Reset(redactions)
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, r := range k.readers {
		r.forget()
	}
	return err
}

var errClosing = es.ErrUnavailable.Withf("the server is shutting down; repeat the call when it is back")

// Await calls done now and after each matching event from any node, until it
// says so. It reports false if the time limit passes first.
func (k *Kernel) Await(ctx context.Context, limit time.Duration, match func(es.Record) bool, done func() (bool, error)) (bool, error) {
	wake, stop := k.Watcher.Watch(match)
	defer stop()
	timer := time.NewTimer(waitLimit(ctx, limit))
	defer timer.Stop()
	for {
		if ok, err := done(); ok || err != nil {
			return ok, err
		}
		select {
		case <-wake:
		case <-timer.C:
			return false, nil
		case <-k.Closing:
			return false, errClosing
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

// NewOrigin starts a call that nothing in the log caused.
func NewOrigin(tool string) es.Origin {
	call := "call_" + random()
	return es.Origin{Tool: tool, Call: call, Correlation: call}
}

// System returns the server acting by itself, as at start-up or on a timer.
func System(task string) es.Caller {
	return es.Caller{Actor: es.Actor{Role: es.RoleSystem}, Origin: NewOrigin(task)}
}

// NewStep returns a step that no earlier run of the call can have taken, for a
// change whose own decider knows whether it is due.
func NewStep(by es.Caller) es.Caller { return by.Step(random()[:8]) }

func random() string { return strings.ToLower(rand.Text()) }

// Wake returns the signal of a background.Service that runs after each matching event.
func (k *Kernel) Wake(match func(es.Record) bool) func() (<-chan struct{}, func()) {
	return func() (<-chan struct{}, func()) { return k.Watcher.Watch(match) }
}
