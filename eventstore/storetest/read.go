package storetest

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// textFields finds the envelope's strings by reflection, so that the suite
// covers a field from the day it is added.
func textFields(m *es.Meta) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	var walk func(path string, v reflect.Value)
	walk = func(path string, v reflect.Value) {
		if v.Kind() == reflect.String {
			fields[path] = v
		}
		if v.Kind() == reflect.Struct {
			for field, value := range v.Fields() {
				walk(path+"."+field.Name, value)
			}
		}
	}
	walk("Meta", reflect.ValueOf(m).Elem())
	return fields
}

func exactRoundTrip(t *testing.T, open opener) {
	writer, other := open(), open()
	data := []string{
		` { "z": 1.50, "a" : [1e3, -0, 123456789012345678901234567890],` + "\n\t" + `"z": null } `,
		`{"code":"a < b && c > d","escaped":"\u003c\/\u00e9","raw":"é 日本 😀"}`,
		`{"not NUL":"\\u0000","nor this":"\\\\u0000","pair":"\ud83d\uDE00","end":"\\"}`,
		`null`,
	}
	want := Records(stream, 0, len(data))
	for i := range want {
		want[i].Data = json.RawMessage(data[i])
	}
	for name, field := range textFields(&want[0].Meta) {
		if name != "Meta.ID" && name != "Meta.Stream" {
			field.SetString(name + ` <é😀> "\u0000"`)
		}
	}
	want[0].Schema = 7
	want[1].At = time.Date(1969, 12, 31, 23, 59, 59, 999_999_000, time.UTC)

	sent := slices.Clone(want)
	sent[1].At = want[1].At.Add(999 * time.Nanosecond).In(time.FixedZone("east", 5*3600))
	sent[3].Data = slices.Clone(want[3].Data)
	last := Append(t, writer, sent)
	clear(sent[3].Data) // The caller's buffer is its own again.

	stored := Read(t, other, stream, 0)
	require.Len(t, stored, len(want))
	for i := range want {
		want[i].Position = stored[i].Position
	}
	require.Equal(t, last, want[len(want)-1].Position)
	for _, node := range []eventstore.Store{writer, other} {
		require.Equal(t, want, Read(t, node, stream, 0))
		require.Equal(t, want, mustFollow(t, node, 0, len(want)))
	}
}

func longStream(t *testing.T, open opener) {
	a, b := open(), open()
	const length = 3 * eventstore.MaxBatch
	all := Records(stream, 0, length)
	for chunk := range slices.Chunk(all, length/2) {
		Append(t, a, chunk)
	}
	Append(t, a, Records(stream+"b", 0, 1))

	for _, after := range []int{0, 1, eventstore.MaxBatch, length - 1, length, length + 1} {
		require.Equal(t, IDs(all[min(after, length):]), IDs(Read(t, b, stream, int64(after))), "after %d", after)
	}
	for _, node := range []eventstore.Store{a, b} {
		require.Equal(t, IDs(all), IDs(mustFollow(t, node, 0, length)[:length]))
	}
	ctx := Context(t)
	for range 50 {
		for r, err := range b.ReadStream(ctx, stream, 0) {
			require.NoError(t, err)
			require.Equal(t, all[0].ID, r.ID)
			break // Must give back whatever the read holds.
		}
	}
}

func largeEvents(t *testing.T, open opener) {
	a, b := open(), open()
	all := Records(stream, 0, 12)
	for i := range all {
		all[i].Data = text(eventstore.MaxAppendBytes - 4096)
		Append(t, a, all[i:i+1])
	}
	for _, got := range [][]es.Record{Read(t, b, stream, 0), mustFollow(t, a, 0, len(all)), mustFollow(t, b, 0, len(all))} {
		require.Equal(t, IDs(all), IDs(got))
		require.Len(t, got[len(got)-1].Data, len(all[0].Data))
	}
}
