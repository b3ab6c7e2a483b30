package postgres

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/storetest"
)

func startAppend(ctx context.Context, store *Store, records []es.Record) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		position, err := store.Append(ctx, records[0].Revision-1, records)
		done <- outcome{position, err}
	}()
	return done
}

// stall keeps the writer busy with an append, at position 1, until release.
func stall(t *testing.T, store *Store, admin *pgx.Conn) (release func()) {
	execute(t, admin, "SELECT pg_advisory_lock($1)", appendLock)
	done := startAppend(storetest.Context(t), store, storetest.Records("ws/stall/a", 0, 1))
	until(t, func() (blocked bool) {
		err := admin.QueryRow(t.Context(), `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE pg_backend_pid() = ANY (pg_blocking_pids(pid)))`).Scan(&blocked)
		return err == nil && blocked
	})
	return func() {
		execute(t, admin, "SELECT pg_advisory_unlock($1)", appendLock)
		require.Equal(t, outcome{position: 1}, <-done)
	}
}

// appendTogether makes the appends one group, in order, after position 1.
func appendTogether(t *testing.T, url string, appends ...[]es.Record) (outcomes []outcome) {
	store := open(t, url, Options{})
	release := stall(t, store, connect(t, url))
	var pending []<-chan outcome
	for _, records := range appends {
		pending = append(pending, startAppend(storetest.Context(t), store, records))
		until(t, func() bool { return len(store.writer.queue) == len(pending) })
	}
	release()
	for _, done := range pending {
		outcomes = append(outcomes, <-done)
	}
	return outcomes
}

func TestWaitingAppendsShareATransaction(t *testing.T) {
	t.Parallel()
	url := migrated(t)
	got := appendTogether(t, url, storetest.Records("a", 0, 2), storetest.Records("b", 0, 1), storetest.Records("c", 0, 3))
	require.Equal(t, []outcome{{position: 3}, {position: 4}, {position: 7}}, got)

	var transactions int
	require.NoError(t, connect(t, url).QueryRow(t.Context(), `SELECT count(DISTINCT xmin::text) FROM wardroom.events WHERE position > 1`).Scan(&transactions))
	require.Equal(t, 1, transactions)
}

func TestAConflictFailsOnlyItsOwnCommand(t *testing.T) {
	t.Parallel()
	winner := storetest.Records("a", 0, 2)
	got := appendTogether(t, migrated(t),
		winner,
		storetest.Records("a", 0, 1), // loses within the group
		winner,                       // repeats within the group
		storetest.Records("a", 2, 1), // builds on the group
		storetest.Records("b", 5, 1), // expects too much
		storetest.Records("c", 0, 1),
	)
	require.ErrorIs(t, got[1].err, eventstore.ErrConflict)
	require.ErrorIs(t, got[4].err, eventstore.ErrConflict)
	require.Equal(t, []outcome{{position: 3}, {position: 3}, {position: 4}, {position: 5}}, []outcome{got[0], got[2], got[3], got[5]})
}

func TestDataThatPostgresRefusesFailsOnlyItsOwnCommand(t *testing.T) {
	t.Parallel()
	// An index cannot hold a name this long, and randomness defeats compression.
	var long strings.Builder
	for range 400 {
		long.WriteString(rand.Text())
	}
	for name, before := range map[string][]es.Record{
		"in one round trip": storetest.Records("b", 0, 1),
		"in a transaction":  storetest.Records("a", 1, 1),
	} {
		t.Run(name, func(t *testing.T) {
			got := appendTogether(t, migrated(t), storetest.Records("a", 0, 1), before, storetest.Records(long.String(), 0, 1), storetest.Records("c", 0, 1))
			require.ErrorIs(t, got[2].err, es.ErrInvalid)
			require.Equal(t, []outcome{{position: 2}, {position: 3}, {position: 4}}, []outcome{got[0], got[1], got[3]})
		})
	}
}

func TestAnAppendAbandonedInTheQueueIsNotWritten(t *testing.T) {
	t.Parallel()
	url := migrated(t)
	store := open(t, url, Options{})
	release := stall(t, store, connect(t, url))
	ctx, cancel := context.WithCancel(t.Context())
	done := startAppend(ctx, store, storetest.Records(stream, 0, 1))
	until(t, func() bool { return len(store.writer.queue) == 1 })
	cancel()
	require.ErrorIs(t, (<-done).err, context.Canceled)
	release()
	require.EqualValues(t, 2, storetest.Append(t, store, storetest.Records(stream, 0, 1)))
}

func TestCommitsAreSynchronousWhateverTheDatabaseSays(t *testing.T) {
	t.Parallel()
	url := migrated(t)
	admin := connect(t, url)
	execute(t, admin, "ALTER DATABASE "+admin.Config().Database+" SET synchronous_commit = off")
	execute(t, admin, "ALTER TABLE wardroom.events ADD setting text DEFAULT current_setting('synchronous_commit')")
	storetest.Append(t, open(t, url, Options{}), storetest.Records(stream, 0, 1))

	var setting string
	require.NoError(t, admin.QueryRow(t.Context(), "SELECT setting FROM wardroom.events").Scan(&setting))
	require.Equal(t, "on", setting)
}

func TestOnlyASharedNodeNotifies(t *testing.T) {
	inBothModes(t, func(t *testing.T, opts Options) {
		url := migrated(t)
		store, listener := open(t, url, opts), connect(t, url)
		execute(t, listener, "LISTEN "+channel)
		storetest.Append(t, store, storetest.Records(stream, 0, 1))
		execute(t, listener, "SELECT pg_notify($1, 'later')", channel)

		first, err := listener.WaitForNotification(storetest.Context(t))
		require.NoError(t, err)
		require.Equal(t, opts.Exclusive, first.Payload == "later")
	})
}

func sized(records []es.Record, n int) []es.Record {
	for i := range records {
		records[i].Data = json.RawMessage(`"` + strings.Repeat("x", n) + `"`)
	}
	return records
}
