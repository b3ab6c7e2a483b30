package commands

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/mitchellh/copystructure"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/snapshot"
)

// stream is one aggregate, folded as far as this node has read it.
type stream[S any] struct {
	kernel  *Kernel
	catalog *es.Catalog[S]
	name    string
	turn    chan struct{} // held by the writer
	loading chan struct{} // held by the one who reads the log

	mu       sync.RWMutex
	state    S
	revision int64
	calls    map[string]int64 // the revision before each call's first event
	checked  time.Time        // the state is at least as new as this moment
	last     string           // the newest event's id
	// earlierCalls are those up to the snapshot from which it was loaded.
	earlierCalls packedCalls
	snapshotAt   int64
}

func newStream[S any](k *Kernel, catalog *es.Catalog[S], name string) *stream[S] {
	return &stream[S]{kernel: k, catalog: catalog, name: name, turn: make(chan struct{}, 1), loading: make(chan struct{}, 1)}
}

// refresh reads only the tail, so a command costs the same however long the history.
func (s *stream[S]) refresh(ctx context.Context) error { return s.refreshTo(ctx, time.Now()) }

// refreshTo makes the state at least as new as a moment. One read serves all who were waiting when it began, or each would replay a cold stream.
func (s *stream[S]) refreshTo(ctx context.Context, asked time.Time) error {
	select {
	case s.loading <- struct{}{}:
		defer func() { <-s.loading }()
	case <-ctx.Done():
		return ctx.Err()
	}
	started := time.Now()
	s.mu.RLock()
	after, fresh := s.revision, s.checked.After(asked)
	s.mu.RUnlock()
	if fresh {
		return nil
	}
	if err := s.readTail(ctx, s.kernel.Snapshots.Current(), after); err != nil {
		return err
	}
	s.wasCurrent(started)
	return nil
}

func (s *stream[S]) wasCurrent(at time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at.After(s.checked) {
		s.checked = at
	}
	s.snapshotIfDue()
}

func (s *stream[S]) readTail(ctx context.Context, snapshots *snapshot.Generation, after int64) (err error) {
	if after == 0 {
		if after, err = s.resume(ctx, snapshots); err != nil {
			return err
		}
	}
	for record, err := range s.kernel.Store.ReadStream(ctx, s.name, after) {
		if err != nil {
			return err
		}
		if err := s.fold(record); err != nil {
			return err
		}
	}
	return nil
}

// before returns the revision before a call's first event. It needs the read lock.
func (s *stream[S]) before(call string) (revision int64, found bool) {
	if revision, found = s.earlierCalls.find(call); !found {
		revision, found = s.calls[call]
	}
	return revision, found
}

// fold applies the stored bytes even to a fresh event, so that the cache
// always equals a replay.
func (s *stream[S]) fold(record es.Record) error {
	event, err := s.catalog.Decode(record)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if record.Revision != s.revision+1 {
		return nil // a concurrent refresh has applied it
	}
	event.Apply(&s.state, record.Meta)
	if s.calls == nil {
		s.calls = map[string]int64{}
	}
	if _, ok := s.calls[record.Call]; !ok {
		s.calls[record.Call] = s.revision
	}
	s.revision, s.last = s.revision+1, record.ID
	return nil
}

func (s *stream[S]) read(view func(S) error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return view(s.state)
}

func (s *stream[S]) checkedWithin(d time.Duration) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return time.Since(s.checked) < d
}

// missing needs the read lock.
func (s *stream[S]) missing() bool {
	removable, ok := any(s.state).(interface{ Gone() bool })
	return s.revision == 0 || ok && removable.Gone()
}

// decide returns the events to append and the revision that they follow.
func (s *stream[S]) decide(by es.Caller, decide Decider[S]) ([]es.Event[S], int64, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if _, done := s.before(by.Call); done {
		if by.Repeatable {
			return nil, s.revision, nil
		}
		// With an idempotency key the second change would pass for a repeat.
		return nil, 0, fmt.Errorf("%s changes %s twice; give the second change its own by.Step", by.Tool, s.name)
	}
	events, err := decide(s.state)
	return events, s.revision, err
}

func (s *stream[S]) append(ctx context.Context, by es.Caller, expected int64, events []es.Event[S]) error {
	staged, err := s.stage(by, expected, events)
	if err != nil {
		return err
	}
	return staged.Commit(ctx)
}

// stage returns nil for no events.
func (s *stream[S]) stage(by es.Caller, expected int64, events []es.Event[S]) (*Staged, error) {
	if len(events) == 0 {
		return nil, nil
	}
	if by.Call == "" {
		return nil, fmt.Errorf("a change to %s has no call; start from commands.System or an event's Cause", s.name)
	}
	now := s.kernel.Now()
	records := make([]es.Record, len(events))
	for i, event := range events {
		r, err := s.catalog.Encode(event)
		if err != nil {
			return nil, err
		}
		r.ID, r.Salt = "evt_"+random(), random()
		r.Workspace, r.Stream, r.Revision = by.Workspace, s.name, expected+int64(i)+1
		r.At, r.Actor, r.Origin = now, by.Actor, by.Origin
		records[i] = r
	}
	return &Staged{s.kernel.Store, eventstore.Part{Expected: expected, Records: records}, s.fold}, nil
}

// stateFor returns a copy of the state. A call that is repeated with its key gets that which it had left, and so its first result.
func (s *stream[S]) stateFor(ctx context.Context, by es.Caller, appended []es.Event[S]) (state S, err error) {
	s.mu.RLock()
	before, repeated := s.before(by.Call)
	if len(appended) > 0 || !repeated || by.Key == "" {
		defer s.mu.RUnlock()
		return clone(s.state)
	}
	s.mu.RUnlock()
	past := newStream(s.kernel, s.catalog, s.name)
	for record, err := range s.kernel.Store.ReadStream(ctx, s.name, 0) {
		if err == nil && record.Revision > before && record.Call != by.Call {
			break
		}
		if err == nil {
			err = past.fold(record)
		}
		if err != nil {
			return state, err
		}
	}
	return past.state, nil
}

// eventsOf returns what an earlier run of a call appended.
func (s *stream[S]) eventsOf(ctx context.Context, call string) ([]es.Event[S], error) {
	s.mu.RLock()
	after, done := s.before(call)
	s.mu.RUnlock()
	if !done {
		return nil, nil
	}
	var events []es.Event[S]
	for record, err := range s.kernel.Store.ReadStream(ctx, s.name, after) {
		if err != nil {
			return nil, err
		}
		if record.Call != call {
			break
		}
		event, err := s.catalog.Decode(record)
		if err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}

func clone[S any](state S) (S, error) {
	copied, err := copystructure.Copy(state)
	if err != nil {
		return state, fmt.Errorf("copy %T: %w", state, err)
	}
	return copied.(S), nil
}
