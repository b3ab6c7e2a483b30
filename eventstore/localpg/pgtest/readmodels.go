package pgtest

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
)

// ReadModels returns the rows of every read model, sorted, by table.
func ReadModels(t testing.TB, db *pgxpool.Pool) map[string]string {
	var tables []string
	require.NoError(t, db.QueryRow(t.Context(),
		`SELECT array_agg(schemaname || '.' || tablename) FROM pg_tables WHERE schemaname LIKE 'rm\_%'`).Scan(&tables))
	rows, names := map[string]string{}, map[string]bool{}
	for _, table := range tables {
		_, name, _ := strings.Cut(table, ".")
		require.False(t, names[name], "two read models have a table named %s, and share one search path", name)
		names[name] = true
		var text string
		require.NoError(t, db.QueryRow(t.Context(),
			`SELECT coalesce(string_agg(r::text, E'\n' ORDER BY r::text), '') FROM `+table+` r`).Scan(&text))
		rows[table] = text
	}
	return rows
}
