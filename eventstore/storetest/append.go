package storetest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

const stream = "ws/ticket/a"

func expectedRevision(t *testing.T, open opener) {
	a, b, ctx := open(), open(), Context(t)
	_, err := a.Append(ctx, 1, Records(stream, 1, 1))
	require.ErrorIs(t, err, eventstore.ErrConflict, "a new stream is at revision 0")
	require.Empty(t, Read(t, a, stream, 0))

	first := Records(stream, 0, 2)
	Append(t, a, first)
	for _, node := range []eventstore.Store{a, b} {
		for _, expected := range []int64{0, 1, 3, 100} {
			_, err := node.Append(ctx, expected, Records(stream, expected, 1))
			require.ErrorIs(t, err, eventstore.ErrConflict, "expected %d of 2", expected)
		}
	}
	second := Records(stream, 2, 1)
	Append(t, b, second)
	require.Equal(t, IDs(slices.Concat(first, second)), IDs(Read(t, a, stream, 0)))
}

func allOrNone(t *testing.T, open opener) {
	store, ctx := open(), Context(t)
	first := Records(stream, 0, 2)
	Append(t, store, first)

	_, err := store.Append(ctx, 1, Records(stream, 1, 3))
	require.ErrorIs(t, err, eventstore.ErrConflict, "only the first revision is taken")
	endsBadly := Records(stream, 2, 3)
	endsBadly[2].Data = json.RawMessage(`"\u0000"`)
	_, err = store.Append(ctx, 2, endsBadly)
	require.ErrorIs(t, err, es.ErrInvalid)

	last := Records(stream, 2, 1)
	Append(t, store, last)
	require.Equal(t, IDs(slices.Concat(first, last)), IDs(mustFollow(t, store, 0, 3)))
}

func repeatedAppend(t *testing.T, open opener) {
	a, b, ctx := open(), open(), Context(t)
	first, second := Records(stream, 0, 2), Records(stream, 2, 1)
	position := Append(t, a, first)
	require.Equal(t, position, Append(t, a, first))
	Append(t, a, second)
	require.Equal(t, position, Append(t, b, first), "on another node, after the stream moved on")

	for name, overlapping := range map[string][]es.Record{
		"another ending": slices.Concat(first[:1], Records(stream, 1, 1)),
		"one more":       slices.Concat(first, second, Records(stream, 3, 1)),
	} {
		_, err := a.Append(ctx, 0, overlapping)
		require.ErrorIs(t, err, eventstore.ErrConflict, name)
	}
	require.Equal(t, IDs(slices.Concat(first, second)), IDs(Read(t, b, stream, 0)))
}

type result struct {
	position es.Position
	err      error
}

// race makes the attempts at once, on both nodes.
func race(t *testing.T, nodes []eventstore.Store, attempts [][]es.Record) []result {
	ctx, start := Context(t), make(chan struct{})
	results := make([]result, len(attempts))
	var racers sync.WaitGroup
	for i, records := range attempts {
		racers.Go(func() {
			<-start
			results[i].position, results[i].err = nodes[i%len(nodes)].Append(ctx, records[0].Revision-1, records)
		})
	}
	close(start)
	racers.Wait()
	return results
}

func racingRepeats(t *testing.T, open opener) {
	nodes := []eventstore.Store{open(), open()}
	for revision := int64(0); revision < 20; revision += 2 {
		records := Records(stream, revision, 2)
		results := race(t, nodes, slices.Repeat([][]es.Record{records}, 12))
		landed := Read(t, nodes[0], stream, revision)
		require.Equal(t, IDs(records), IDs(landed))
		for _, r := range results {
			require.Equal(t, result{position: landed[1].Position}, r)
		}
	}
}

func racingAppends(t *testing.T, open opener) {
	nodes := []eventstore.Store{open(), open()}
	const rivals, bystanders = 12, 4
	for revision := int64(0); revision < 40; revision += 2 {
		var attempts [][]es.Record
		for range rivals {
			attempts = append(attempts, Records(stream, revision, 2))
		}
		for i := range bystanders {
			attempts = append(attempts, Records(fmt.Sprint("ws/bystander/", i), revision, 2))
		}
		var won []es.Record
		for i, r := range race(t, nodes, attempts) {
			if i < rivals && errors.Is(r.err, eventstore.ErrConflict) {
				continue
			}
			require.NoError(t, r.err)
			if i < rivals {
				won = append(won, attempts[i]...)
			}
		}
		require.Len(t, won, 2, "one winner")
		require.Equal(t, IDs(won), IDs(Read(t, nodes[0], stream, revision)))
	}
}

func malformedAppend(t *testing.T, open opener) {
	store, ctx := open(), Context(t)
	for name, records := range map[string][]es.Record{
		"no records":       nil,
		"two streams":      slices.Concat(Records(stream, 0, 1), Records("ws/ticket/b", 1, 1)),
		"starts late":      Records(stream, 1, 1),
		"skips a revision": slices.Concat(Records(stream, 0, 1), Records(stream, 2, 1)),
	} {
		_, err := store.Append(ctx, 0, records)
		require.Error(t, err, name)
		require.NotErrorIs(t, err, eventstore.ErrConflict, "%s: a caller would retry for ever", name)
	}
	require.Zero(t, mustHead(t, store))
}

func sizeLimit(t *testing.T, open opener) {
	store, ctx := open(), Context(t)
	const limit = eventstore.MaxAppendBytes
	one, halves, envelope := Records(stream, 0, 1), Records(stream, 0, 2), Records(stream, 0, 1)
	one[0].Data = text(limit)
	halves[0].Data, halves[1].Data = text(limit/2), text(limit/2)
	envelope[0].Data, envelope[0].Key = text(limit/2), strings.Repeat("k", limit/2)
	for name, records := range map[string][]es.Record{"one event": one, "two together": halves, "with its envelope": envelope} {
		_, err := store.Append(ctx, 0, records)
		require.ErrorIs(t, err, es.ErrTooLarge, name)
	}

	one[0].Data = text(limit - 4096)
	Append(t, store, one)
	require.Len(t, Read(t, store, stream, 0), 1)
}

func badText(t *testing.T, open opener) {
	store, ctx := open(), Context(t)
	for _, data := range []string{
		`{"a":"x\u0000y"}`, `{"\u0000":1}`, `"\\\u0000"`, `"\ud83d\ude00\u0000"`, "\"\x00\"",
		"\"\xff\"", "\"\xed\xa0\x80\"", `"\ud800"`, `"\udc00\ud800"`, `"\ud800\\udc00"`,
		``, `{"a":`,
	} {
		records := Records(stream, 0, 1)
		records[0].Data = json.RawMessage(data)
		_, err := store.Append(ctx, 0, records)
		require.ErrorIs(t, err, es.ErrInvalid, "data %q", data)
	}
	for _, bad := range []string{"a\x00b", "a\xffb"} {
		for name := range textFields(&es.Meta{}) {
			records := Records(stream, 0, 1)
			textFields(&records[0].Meta)[name].SetString(bad)
			_, err := store.Append(ctx, 0, records)
			require.ErrorIs(t, err, es.ErrInvalid, "%s %q", name, bad)
		}
		require.Empty(t, Read(t, store, bad, 0))
	}
	require.Zero(t, mustHead(t, store))
}
