package migrations_test

import (
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/wardroom-mcp/wardroom/eventstore/localpg/pgtest"
	"github.com/wardroom-mcp/wardroom/migrations"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func execute(t *testing.T, databaseURL, sql string, results ...any) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), databaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	if len(results) > 0 {
		err = conn.QueryRow(t.Context(), sql).Scan(results...)
	} else {
		_, err = conn.Exec(t.Context(), sql)
	}
	require.NoError(t, err)
}

func TestManyNodesMigrateOnceIntoOneSchema(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)
	var nodes errgroup.Group
	for range 6 {
		nodes.Go(func() error { return migrations.Up(t.Context(), database) })
	}
	require.NoError(t, nodes.Wait())

	var tables []string
	execute(t, database, `SELECT array_agg(schemaname || '.' || tablename) FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')`, &tables)
	require.Subset(t, tables, []string{"wardroom.events", "wardroom.goose_db_version", "wardroom.river_job"})
	for _, table := range tables {
		require.True(t, strings.HasPrefix(table, migrations.Schema+"."), table)
	}
	var applied int
	execute(t, database, `SELECT count(*) FROM wardroom.goose_db_version WHERE version_id = 1`, &applied)
	require.Equal(t, 1, applied)
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	for _, newer := range []string{
		`INSERT INTO wardroom.goose_db_version (version_id, is_applied) VALUES (99999, true)`,
		`INSERT INTO wardroom.river_migration (line, version) VALUES ('main', 99999)`,
	} {
		database := pgtest.URL(t)
		require.NoError(t, migrations.Up(t.Context(), database))
		execute(t, database, newer)
		require.ErrorContains(t, migrations.Up(t.Context(), database), "a newer Wardroom migrated this database")
	}
}

func TestAnotherEncodingIsRefused(t *testing.T) {
	t.Parallel()
	admin, name := pgtest.URL(t), "test_"+strings.ToLower(rand.Text())
	execute(t, admin, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'")
	defer execute(t, admin, "DROP DATABASE "+name+" WITH (FORCE)")
	latin, err := url.Parse(admin)
	require.NoError(t, err)
	latin.Path = "/" + name
	require.ErrorContains(t, migrations.Up(t.Context(), latin.String()), "encoding is LATIN1, and Wardroom needs UTF8")
}

func TestAMissingReadModelPanics(t *testing.T) {
	require.PanicsWithValue(t, `the read model "absent" has no DDL: open readmodels/absent.sql: file does not exist`, func() { migrations.ReadModel("absent") })
}
