package projections_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/eventstore/localpg/pgtest"
	"github.com/wardroom-mcp/wardroom/eventstore/postgres"
	"github.com/wardroom-mcp/wardroom/migrations"
	"github.com/wardroom-mcp/wardroom/projections"
)

func TestSlowReadsLeaveRoomForFastOnesAndEndWithTheirCallers(t *testing.T) {
	url := pgtest.URL(t)
	require.NoError(t, migrations.Up(t.Context(), url))
	store, err := postgres.Open(t.Context(), url, postgres.Options{})
	require.NoError(t, err)
	defer store.Close()
	config, err := pgxpool.ParseConfig(url)
	require.NoError(t, err)
	config.MaxConns = 8
	m, err := projections.Open(t.Context(), config, store)
	require.NoError(t, err)
	defer m.Close()
	observer, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer observer.Close(t.Context())
	awaitRunning := func(want int) {
		require.Eventually(t, func() bool {
			var running int
			err := observer.QueryRow(t.Context(), `SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()`).Scan(&running)
			return err == nil && running == want
		}, time.Minute, 10*time.Millisecond)
	}
	type row struct{ N int }
	slow := []string{`SELECT 1 AS n FROM pg_sleep($1)`, `SELECT 2 AS n FROM pg_sleep($1)`}
	burst := func(running int, statements ...string) {
		ctx, hangUp := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		for i := range 20 {
			callers.Go(func() {
				_, err := projections.All[row](ctx, m, statements[i%len(statements)], 3600)
				assert.ErrorIs(t, err, context.Canceled)
			})
		}
		awaitRunning(running)
		_, err := projections.One[row](t.Context(), m, nil, `SELECT 3 AS n`)
		require.NoError(t, err)
		hangUp()
		callers.Wait()
		awaitRunning(0)
	}
	burst(6, slow[0])
	for _, statement := range slow {
		_, err := projections.All[row](t.Context(), m, statement, 0.1)
		require.NoError(t, err)
	}
	burst(2, slow...)
}
