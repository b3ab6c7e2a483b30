// Package estest tests deciders as given, when, then: events in, events out.
package estest

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Now is the time in the envelope of every given event.
var Now = time.Date(2026, time.January, 2, 3, 4, 5, 0, time.UTC)

// ID is the id of the aggregate under test.
const ID = "subject"

// History is what has happened to an aggregate so far.
type History[S any] struct {
	catalog *es.Catalog[S]
	events  []es.Event[S]
}

// Given starts a history.
func Given[S any](catalog *es.Catalog[S], events ...es.Event[S]) History[S] {
	return History[S]{catalog, events}
}

// And returns a longer history, leaving this one as it is.
func (h History[S]) And(events ...es.Event[S]) History[S] {
	return History[S]{h.catalog, slices.Concat(h.events, events)}
}

// State folds the history. Events pass through the real codec, so one that the
// catalog lacks fails here.
func (h History[S]) State(t testing.TB) S {
	t.Helper()
	var state S
	for i, e := range h.events {
		record, err := h.catalog.Encode(e)
		require.NoError(t, err)
		record.Stream = es.StreamName("test", h.catalog.Kind(), ID)
		record.Workspace, record.Revision, record.At = "test", int64(i+1), Now
		stored, err := h.catalog.Decode(record)
		require.NoError(t, err)
		stored.Apply(&state, record.Meta)
	}
	return state
}

// Decision is a decider about to meet a history.
type Decision[S any] struct {
	history History[S]
	decide  func(S) ([]es.Event[S], error)
}

// When names the decider.
func (h History[S]) When(decide func(S) ([]es.Event[S], error)) Decision[S] {
	return Decision[S]{h, decide}
}

// Then checks the decided events, and returns the history that includes them.
func (d Decision[S]) Then(t testing.TB, want ...es.Event[S]) History[S] {
	t.Helper()
	got, err := d.decide(d.history.State(t))
	require.NoError(t, err)
	if len(got)+len(want) > 0 {
		require.Equal(t, want, got)
	}
	after := d.history.And(got...)
	after.State(t)
	return after
}

// ThenNothing checks that the command succeeds and changes nothing.
func (d Decision[S]) ThenNothing(t testing.TB) {
	t.Helper()
	d.Then(t)
}

// ThenError checks that the command is refused, with a message that has each
// of the given parts.
func (d Decision[S]) ThenError(t testing.TB, want error, parts ...string) {
	t.Helper()
	got, err := d.decide(d.history.State(t))
	require.ErrorIs(t, err, want)
	require.Empty(t, got)
	for _, part := range parts {
		require.ErrorContains(t, err, part)
	}
}
