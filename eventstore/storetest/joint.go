package storetest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/eventstore"
)

func jointAppend(t *testing.T, open opener) {
	s := open()
	part := func(stream string, expected int64) eventstore.Part {
		return eventstore.Part{Expected: expected, Records: Records(stream, expected, 1)}
	}
	both := []eventstore.Part{part("w/t/a", 0), part("w/t/b", 0)}
	for _, step := range []struct {
		parts  []eventstore.Part
		landed int
		err    error
	}{
		{both, 2, nil},
		{both, 2, nil},
		{[]eventstore.Part{part("w/t/a", 0), part("w/t/c", 0)}, 0, eventstore.ErrConflict},
		{[]eventstore.Part{part("w/t/a", 1), part("w/t/b", 0), part("w/t/c", 0)}, 1, eventstore.ErrConflict},
	} {
		landed, err := eventstore.AppendAll(eventstore.Unhurried(t.Context()), s, step.parts...)
		require.ErrorIs(t, err, step.err)
		require.Equal(t, step.landed, landed)
	}
	for stream, want := range map[string]int{"w/t/a": 2, "w/t/b": 1, "w/t/c": 0} {
		found := 0
		for _, err := range s.ReadStream(t.Context(), stream, 0) {
			require.NoError(t, err)
			found++
		}
		require.Equal(t, want, found, stream)
	}
}
