package pgtest_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/eventstore/localpg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestParallelTestsGetADatabaseEach(t *testing.T) {
	for range 4 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			conn, err := pgx.Connect(t.Context(), pgtest.URL(t))
			require.NoError(t, err)
			defer conn.Close(t.Context())
			_, err = conn.Exec(t.Context(), "CREATE TABLE same_name ()")
			require.NoError(t, err)
		})
	}
}

func TestTheDatabaseIsDroppedDespiteOpenConnections(t *testing.T) {
	var url string
	var conn *pgx.Conn
	require.True(t, t.Run("user", func(t *testing.T) {
		var err error
		url = pgtest.URL(t)
		conn, err = pgx.Connect(t.Context(), url)
		require.NoError(t, err)
	}))
	defer conn.Close(t.Context())

	_, err := pgx.Connect(t.Context(), url)
	require.ErrorContains(t, err, "does not exist")
}
