package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg/pgtest"
	"github.com/wardroom-mcp/wardroom/eventstore/storetest"
	"github.com/wardroom-mcp/wardroom/migrations"
)

const terminateOthers = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'wardroom log'`

func TestALostCommitReplyIsResolvedByEventID(t *testing.T) {
	inBothModes(t, func(t *testing.T, opts Options) {
		proxy := pgtest.NewProxy(t, migrated(t))
		store := open(t, proxy.URL, opts)
		done := follow(t, store, 0, 3)

		lost, next := storetest.Records(stream, 0, 2), storetest.Records(stream, 2, 1)
		trap := proxy.LoseReply(lost[0].ID, false)
		require.EqualValues(t, 2, storetest.Append(t, store, lost))
		require.True(t, trap.Sprung())
		require.EqualValues(t, 2, headOf(t, store))
		require.EqualValues(t, 3, storetest.Append(t, store, next))

		got := <-done
		require.NoError(t, got.err)
		require.Equal(t, storetest.IDs(slices.Concat(lost, next)), storetest.IDs(got.records))
	})
}

func TestAnUnknownOutcomeIsSettledWhenTheDatabaseReturns(t *testing.T) {
	inBothModes(t, func(t *testing.T, opts Options) {
		proxy := pgtest.NewProxy(t, migrated(t))
		store := open(t, proxy.URL, opts)

		lost := storetest.Records(stream, 0, 2)
		proxy.LoseReply(lost[0].ID, true)
		_, err := store.Append(t.Context(), 0, lost)
		require.ErrorIs(t, err, es.ErrUnavailable)
		_, err = store.Head(t.Context())
		require.ErrorIs(t, err, es.ErrUnavailable, "memory does not know that the append landed")

		proxy.Mend()
		require.EqualValues(t, 2, headOf(t, store))
		require.EqualValues(t, 2, storetest.Append(t, store, lost))
		require.Equal(t, storetest.IDs(lost), storetest.IDs(storetest.Read(t, store, stream, 0)))
	})
}

func TestAnOutageIsLoggedAndNotShownToCallers(t *testing.T) {
	inBothModes(t, func(t *testing.T, opts Options) {
		var log bytes.Buffer
		opts.Logger = slog.New(slog.NewTextHandler(&log, nil))
		proxy := pgtest.NewProxy(t, migrated(t))
		store := open(t, proxy.URL, opts)
		idle := follow(t, store, 0, 1)

		proxy.Cut(true)
		require.ErrorIs(t, (<-idle).err, es.ErrUnavailable)
		for _, err := range everyCall(t, store) {
			require.ErrorIs(t, err, es.ErrUnavailable)
			require.NotRegexp(t, `127\.0\.0\.1|user=|database=|test_`, err.Error())
		}

		proxy.Mend()
		storetest.Append(t, store, storetest.Records(stream, 0, 1))
		require.NoError(t, (<-follow(t, store, 0, 1)).err)
		store.Close()
		require.Regexp(t, `the event log is unavailable.* error=.+`, log.String())
	})
}

func TestAnExclusiveNodeThatLostItsLockStopsWritingAndGuessing(t *testing.T) {
	t.Parallel()
	url := migrated(t)
	proxy := pgtest.NewProxy(t, url)
	ousted := open(t, proxy.URL, Options{Exclusive: true})
	proxy.Cut(true)
	execute(t, connect(t, url), terminateOthers)
	successor := open(t, url, Options{Exclusive: true})
	storetest.Append(t, successor, storetest.Records(stream, 0, 1))

	proxy.Mend()
	_, err := ousted.Append(t.Context(), 1, storetest.Records(stream, 1, 1))
	require.ErrorIs(t, err, es.ErrUnavailable)
	require.EqualValues(t, 1, headOf(t, ousted))
}

func TestTerminatedConnectionsLoseAndDoubleNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, opts Options) {
		url := migrated(t)
		nodes := []*Store{open(t, url, opts)}
		if !opts.Exclusive {
			nodes = append(nodes, open(t, url, opts))
		}
		const writers, appends = 8, 60
		group, ctx := errgroup.WithContext(storetest.Context(t))
		var written []es.Record
		for i := range writers {
			records := storetest.Records(fmt.Sprint("ws/writer/", i), 0, appends)
			written = append(written, records...)
			group.Go(func() error {
				for revision := int64(0); revision < appends; {
					switch _, err := nodes[i%len(nodes)].Append(ctx, revision, records[revision:revision+1]); {
					case err == nil:
						revision++
					case !errors.Is(err, es.ErrUnavailable):
						return err
					}
				}
				return nil
			})
		}

		admin := connect(t, url)
		var seen []es.Record
		for len(seen) < len(written) {
			more, err := storetest.Follow(ctx, nodes[0], es.Position(len(seen)), min(30, len(written)-len(seen)))
			if err != nil {
				require.ErrorIs(t, err, es.ErrUnavailable)
			} else {
				execute(t, admin, terminateOthers)
			}
			seen = append(seen, more...)
		}
		require.NoError(t, group.Wait())
		require.ElementsMatch(t, storetest.IDs(written), storetest.IDs(seen))
		require.EqualValues(t, len(written), headOf(t, nodes[0]))
	})
}

func TestTheStoreOutlivesAPostgresRestart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	start := func() *localpg.Server {
		server, err := localpg.Start(t.Context(), dir, localpg.Options{Settings: map[string]string{"fsync": "off"}, Logger: slog.New(slog.DiscardHandler)})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, server.Stop()) })
		return server
	}
	server := start()
	require.NoError(t, migrations.Up(t.Context(), server.URL()))
	store := open(t, server.URL(), Options{Exclusive: true})
	storetest.Append(t, store, storetest.Records(stream, 0, 1))
	require.Len(t, storetest.Read(t, store, stream, 0), 1)

	require.NoError(t, server.Stop())
	for _, err := range everyCall(t, store) {
		require.ErrorIs(t, err, es.ErrUnavailable)
	}
	start()
	require.EqualValues(t, 2, storetest.Append(t, store, storetest.Records(stream, 1, 1)))
	require.Len(t, storetest.Read(t, store, stream, 0), 2)
}

func TestALogThatGrewShorterEndsSubscriptionsAndEmptiesTheTail(t *testing.T) {
	t.Parallel()
	url := migrated(t)
	store := open(t, url, Options{Exclusive: true})
	kept := storetest.Records(stream, 0, 1)
	storetest.Append(t, store, kept)
	storetest.Append(t, store, storetest.Records(stream, 1, 2))

	var ended error
	for _, ended = range store.Subscribe(storetest.Context(t), 0) {
		execute(t, connect(t, url), "DELETE FROM wardroom.events WHERE position > 1")
	}
	require.ErrorIs(t, ended, es.ErrUnavailable)

	next := storetest.Records(stream, 1, 1)
	require.EqualValues(t, 2, storetest.Append(t, store, next))
	require.Equal(t, storetest.IDs(slices.Concat(kept, next)), storetest.IDs((<-follow(t, store, 0, 2)).records))
}

func TestCallsStopWaitingForASilentDatabase(t *testing.T) {
	t.Parallel()
	proxy := pgtest.NewProxy(t, migrated(t))
	store, ctx := open(t, proxy.URL, Options{}), storetest.Context(t)
	proxy.Silence()
	proxy.Cut(false) // which saves the wait for a query's time-out
	require.Eventually(t, store.writer.silent.Load, time.Minute, 10*time.Millisecond)
	// A call that waited would end with this context's error.
	brief, cancel := context.WithTimeout(ctx, connectTimeout*2/3)
	defer cancel()
	_, err := store.Head(brief)
	require.ErrorIs(t, err, es.ErrUnavailable)
	_, err = store.Append(brief, 0, storetest.Records("ws/ticket/a", 0, 1))
	require.ErrorIs(t, err, es.ErrUnavailable)

	proxy.Mend()
	require.Eventually(t, func() bool { _, err := store.Head(ctx); return err == nil }, time.Minute, 10*time.Millisecond)
}
