package commands

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/mitchellh/copystructure"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// stream is one aggregate, folded as far as this node has read it.
type stream[S any] struct {
	kernel  *Kernel
	catalog *es.Catalog[S]
	name    string
	turn    chan struct{} // held by the writer

	mu       sync.RWMutex
	state    S
	revision int64
	calls    map[string]int64 // the revision before each call's first event
	checked  time.Time        // the state is at least as new as this moment
}

// refresh reads only the tail, so a command costs the same however long the history.
func (s *stream[S]) refresh(ctx context.Context) error {
	started := time.Now()
	s.mu.RLock()
	after := s.revision
	s.mu.RUnlock()
	for record, err := range s.kernel.Store.ReadStream(ctx, s.name, after) {
		if err != nil {
			return err
		}
		if err := s.fold(record); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if started.After(s.checked) {
		s.checked = started
	}
	return nil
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
	s.revision++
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
	if _, done := s.calls[by.Call]; done {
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
	if len(events) == 0 {
		return nil
	}
	if by.Call == "" {
		return fmt.Errorf("a change to %s has no call; start from commands.System or an event's Cause", s.name)
	}
	now := s.kernel.Now()
	records := make([]es.Record, len(events))
	for i, event := range events {
		r, err := s.catalog.Encode(event)
		if err != nil {
			return err
		}
		r.ID, r.Salt = "evt_"+random(), random()
		r.Workspace, r.Stream, r.Revision = by.Workspace, s.name, expected+int64(i)+1
		r.At, r.Actor, r.Origin = now, by.Actor, by.Origin
		records[i] = r
	}
	if _, err := s.kernel.Store.Append(ctx, expected, records); err != nil {
		return err
	}
	for _, record := range records {
		if err := s.fold(record); err != nil {
			return err
		}
	}
	return nil
}

// eventsOf returns what an earlier run of a call appended.
func (s *stream[S]) eventsOf(ctx context.Context, call string) ([]es.Event[S], error) {
	s.mu.RLock()
	after, done := s.calls[call]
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
