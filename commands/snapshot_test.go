package commands_test

import (
	"context"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg/pgtest"
	"github.com/wardroom-mcp/wardroom/eventstore/snapshot"
)

// metered counts the events that are read.
type metered struct {
	eventstore.Store
	read atomic.Int64
}

func (m *metered) ReadStream(ctx context.Context, stream string, after int64) iter.Seq2[es.Record, error] {
	return func(yield func(es.Record, error) bool) {
		for r, err := range m.Store.ReadStream(ctx, stream, after) {
			if m.read.Add(1); !yield(r, err) {
				return
			}
		}
	}
}

func TestALongStreamIsReadOnceAndThenFromItsSnapshot(t *testing.T) {
	const length = 1200
	log, folder, first := kernel(t, pgtest.URL(t)).Store, t.TempDir(), caller()
	_, err := commands.Own[string](&commands.Kernel{Store: log}, tallies).Change(t.Context(), first, "a", func(tally) ([]es.Event[tally], error) {
		return slices.Repeat([]es.Event[tally]{counted{7}}, length), nil
	})
	require.NoError(t, err)
	// restart has twenty callers load the stream, and returns how many events that took.
	restart := func(store eventstore.Store, snapshots *snapshot.Store, redactions, want int) (commands.Repository[string, tally], int64) {
		counter := &metered{Store: store}
		k := &commands.Kernel{Store: counter, Snapshots: snapshots}
		r := commands.Own[string](k, tallies)
		require.NoError(t, k.Forget(redactions))
		var callers sync.WaitGroup
		for range 20 {
			callers.Go(func() {
				assert.NoError(t, r.View(t.Context(), caller(), "a", func(got tally) error {
					assert.Len(t, got.Seen, want)
					return nil
				}))
			})
		}
		callers.Wait()
		k.Settle()
		return r, counter.read.Load()
	}
	files := func() []string {
		all, err := filepath.Glob(filepath.Join(folder, "*", "*"))
		require.NoError(t, err)
		return all
	}
	_, read := restart(log, nil, 0, length)
	require.EqualValues(t, length, read)

	restart(log, &snapshot.Store{Root: folder}, 0, length)
	r, read := restart(log, &snapshot.Store{Root: folder}, 0, length)
	require.EqualValues(t, 1, read)
	first.Repeatable = true
	events, err := r.Change(t.Context(), first, "a", count)
	require.NoError(t, err)
	require.Len(t, events, length, "a call from before the snapshot is still known")

	counter := &metered{Store: log}
	warm := &commands.Kernel{Store: counter, Snapshots: &snapshot.Store{Root: folder}}
	r = commands.Own[string](warm, tallies)
	require.NoError(t, warm.Forget(0))
	warm.Preload(t.Context(), time.Minute)
	require.EqualValues(t, 1, counter.read.Swap(0), "it is read before anyone asks")
	require.NoError(t, r.View(t.Context(), caller(), "a", func(tally) error { return nil }))
	require.Zero(t, counter.read.Load())

	restart(kernel(t, pgtest.URL(t)).Store, &snapshot.Store{Root: folder}, 0, 0) // another log
	require.NoError(t, os.Truncate(files()[0], 100))
	_, read = restart(log, &snapshot.Store{Root: folder}, 0, length)
	require.GreaterOrEqual(t, read, int64(length))

	require.Len(t, files(), 1)
	require.NoError(t, (&commands.Kernel{Snapshots: &snapshot.Store{Root: folder}}).Forget(1))
	require.Empty(t, files(), "a redaction deletes them")
}
