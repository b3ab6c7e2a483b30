package eventstore

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Watcher wakes callers who wait for something to happen on any node. They all
// share one subscription.
type Watcher struct {
	store Store

	mu      sync.Mutex
	watches map[*watch]struct{}
}

type watch struct {
	match func(es.Record) bool
	wake  chan struct{}
}

// NewWatcher returns a watcher that wakes nobody until it runs.
func NewWatcher(store Store) *Watcher {
	return &Watcher{store: store, watches: map[*watch]struct{}{}}
}

// Watch signals wake whenever a matching record is appended after it returns,
// and sometimes for no reason. So: watch, check the state, wait, check again.
//
// All match functions run on one goroutine and must be quick. One may still be
// called just after stop.
func (w *Watcher) Watch(match func(es.Record) bool) (wake <-chan struct{}, stop func()) {
	added := &watch{match: match, wake: make(chan struct{}, 1)}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.watches[added] = struct{}{}
	return added.wake, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.watches, added)
	}
}

// Run follows the log from its head until ctx ends. It outlasts failures, whose
// causes the store logs.
func (w *Watcher) Run(ctx context.Context) {
	var (
		retry   backoff
		after   es.Position
		started bool
	)
	for ; ctx.Err() == nil; retry.wait(ctx) {
		head, err := w.store.Head(ctx)
		if err != nil {
			continue
		}
		// The head lies behind us when the log was restored from a backup.
		if !started || head < after {
			after, started = head, true
		}
		// What was skipped to get here may have matched any watch.
		for _, watch := range w.current() {
			watch.signal()
		}
		for batch, err := range w.store.Subscribe(ctx, after) {
			if err != nil {
				break
			}
			for _, watch := range w.current() {
				if slices.ContainsFunc(batch, watch.match) {
					watch.signal()
				}
			}
			after = batch[len(batch)-1].Position
			retry.reset()
		}
	}
}

// current copies the watches, so that no match function runs under the lock.
func (w *Watcher) current() []*watch {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.watches))
}

func (w *watch) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}
