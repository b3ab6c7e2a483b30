// Package storetest is the contract that every eventstore.Store passes. It
// assumes only what the interface promises: positions rise, but may be sparse.
package storetest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// Factory makes an empty log, and returns a function that opens one more node
// on it. The factory closes the nodes when the test ends. A store that allows
// only one node returns the same one each time.
type Factory func(t *testing.T) (open func() eventstore.Store)

type opener = func() eventstore.Store

// Run checks the whole contract, each part on a log of its own.
func Run(t *testing.T, factory Factory) {
	t.Helper()
	for name, test := range map[string]func(*testing.T, opener){
		"ExpectedRevision":           expectedRevision,
		"JointAppend":                jointAppend,
		"AllOrNone":                  allOrNone,
		"RepeatedAppend":             repeatedAppend,
		"RacingRepeats":              racingRepeats,
		"RacingAppendsHaveOneWinner": racingAppends,
		"MalformedAppend":            malformedAppend,
		"SizeLimit":                  sizeLimit,
		"BadText":                    badText,
		"ExactRoundTrip":             exactRoundTrip,
		"LongStream":                 longStream,
		"LargeEvents":                largeEvents,
		"SubscriptionsMissNothing":   subscriptionsMissNothing,
		"ResumeFromAnyPosition":      resumeFromAnyPosition,
		"CancelledContext":           cancelledContext,
		"Head":                       head,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, factory(t))
		})
	}
}

// Records returns n new records for a stream that holds expected events.
func Records(stream string, expected int64, n int) []es.Record {
	records := make([]es.Record, n)
	for i := range records {
		records[i] = es.Record{
			Meta: es.Meta{
				ID:       "evt_" + strings.ToLower(rand.Text()),
				Type:     "Tested",
				Schema:   1,
				Stream:   stream,
				Revision: expected + int64(i) + 1,
				At:       time.Now().UTC().Truncate(time.Microsecond),
				Actor:    es.Actor{Role: es.RoleSystem},
			},
			Data: json.RawMessage(`{}`),
		}
	}
	return records
}

// Append appends records that must be accepted.
func Append(t *testing.T, store eventstore.Store, records []es.Record) es.Position {
	t.Helper()
	position, err := store.Append(Context(t), records[0].Revision-1, records)
	require.NoError(t, err)
	return position
}

// Read returns a stream's records after a revision.
func Read(t *testing.T, store eventstore.Store, stream string, after int64) []es.Record {
	t.Helper()
	var records []es.Record
	for r, err := range store.ReadStream(Context(t), stream, after) {
		require.NoError(t, err)
		records = append(records, r)
	}
	return records
}

// IDs returns the records' event ids.
func IDs(records []es.Record) []string {
	ids := make([]string, len(records))
	for i, r := range records {
		ids[i] = r.ID
	}
	return ids
}

// Context ends after so long that only a wait that would never end fails.
func Context(t *testing.T) context.Context {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// text returns a JSON value of about n bytes.
func text(n int) json.RawMessage {
	return json.RawMessage(`{"text":"` + strings.Repeat("x", n) + `"}`)
}
