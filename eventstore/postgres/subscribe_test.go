package postgres

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
	"github.com/wardroom-mcp/wardroom/eventstore/storetest"
)

const insertByHand = `INSERT INTO wardroom.events (` + columns + `) VALUES ($1, $1, now(), 1, 100, 'evt_by_hand', 'Tested', '', 'by/hand', $2, '{}')`

func TestLiveSubscribersCostNoQuery(t *testing.T) {
	inBothModes(t, func(t *testing.T, opts Options) {
		url := migrated(t)
		store, admin := open(t, url, opts), connect(t, url)
		opening := store.pool.Stat().AcquireCount()
		var subscribers []<-chan followed
		for range 300 {
			subscribers = append(subscribers, follow(t, store, 0, 2))
		}
		storetest.Append(t, store, storetest.Records(stream, 0, 1))

		// Stay idle for as long as the node takes to poll three times.
		polls := map[string]bool{}
		until(t, func() bool {
			var at string
			if admin.QueryRow(t.Context(), `SELECT query_start::text FROM pg_stat_activity WHERE datname = current_database() AND query = $1`, headSQL).Scan(&at) == nil {
				polls[at] = true
			}
			return len(polls) >= 3
		})
		storetest.Append(t, store, storetest.Records(stream, 1, 1))
		for _, done := range subscribers {
			require.NoError(t, (<-done).err)
		}
		if opts.Exclusive {
			require.EqualValues(t, 2, headOf(t, store))
		}
		require.Equal(t, opening, store.pool.Stat().AcquireCount())
	})
}

func TestThePollFindsWhatNobodyAnnounced(t *testing.T) {
	t.Parallel()
	url := migrated(t)
	done := follow(t, open(t, url, Options{}), 0, 1)
	execute(t, connect(t, url), insertByHand, 1, "{}")
	require.NoError(t, (<-done).err)
}

func TestANotificationMakesANodeLookUpTheHead(t *testing.T) {
	t.Parallel()
	url := migrated(t)
	store, admin := open(t, url, Options{}), connect(t, url)
	// The poll does not use the pool, so a query there answers a notification.
	until(t, func() bool {
		_, err := admin.Exec(t.Context(), "SELECT pg_notify($1, 'another node')", channel)
		return err == nil && store.pool.Stat().AcquireCount() > 0
	})
}

func TestBatchesAndTheTailAreBoundedInBytes(t *testing.T) {
	t.Parallel()
	store := open(t, migrated(t), Options{})
	const n = backend.TailBytes/eventstore.MaxAppendBytes + 8
	for revision := range int64(n) {
		storetest.Append(t, store, sized(storetest.Records(stream, revision, 1), eventstore.MaxAppendBytes-1024))
	}
	require.Nil(t, store.tail.after(7))
	require.NotNil(t, store.tail.after(n-backend.TailBytes*3/4/eventstore.MaxAppendBytes), "it sheds a quarter at a time")

	var after es.Position
	for batch, err := range store.Subscribe(storetest.Context(t), 0) {
		require.NoError(t, err)
		require.LessOrEqual(t, len(batch), backend.BatchBytes/eventstore.MaxAppendBytes+1)
		require.Equal(t, after+1, batch[0].Position)
		if after = batch[len(batch)-1].Position; after == n {
			break
		}
	}
}

func TestADamagedRowIsNamedAndNotSkipped(t *testing.T) {
	t.Parallel()
	url := migrated(t)
	execute(t, connect(t, url), insertByHand, 1, `{"actor": 5}`)
	err := (<-follow(t, open(t, url, Options{}), 0, 1)).err
	require.ErrorIs(t, err, backend.ErrDamaged)
	require.ErrorContains(t, err, "position 1")
}
