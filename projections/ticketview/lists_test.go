package ticketview

import (
	"math"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg/pgtest"
	"github.com/wardroom-mcp/wardroom/migrations"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestAPageOf100000TicketsReadsFewRows(t *testing.T) {
	ctx := t.Context()
	conn, err := pgx.Connect(ctx, pgtest.URL(t))
	require.NoError(t, err)
	defer conn.Close(ctx)
	// The rare status and the rare assignee are the oldest, which a scan by time finds last.
	_, err = conn.Exec(ctx, migrations.ReadModel("tickets")+`
		ALTER TABLE tickets SET (autovacuum_enabled = off);
		INSERT INTO tickets (workspace_id, id, title, description, priority, created_by, created_at, updated_at, updated, queue, status, assignee, blockers, project_id)
		SELECT 'w', 'tkt_' || n, 'title', '', 'none', 'ada', now(), now(), n, n,
			CASE WHEN n <= 100 THEN 'blocked' WHEN n % 2 = 0 THEN 'done' ELSE 'open' END,
			CASE WHEN n <= 300 THEN 'rare' WHEN n <= 600 THEN '' ELSE 'busy' END,
			(n <= 200)::int, CASE WHEN n <= 400 THEN 'small' ELSE 'large' END
		FROM generate_series(1, 100000) AS n`)
	require.NoError(t, err)

	const limit = 51
	for _, setting := range []string{
		"SET plan_cache_mode = force_generic_plan", "SET plan_cache_mode = force_custom_plan",
		"ANALYZE", "SET plan_cache_mode = force_generic_plan",
	} {
		_, err := conn.Exec(ctx, setting)
		require.NoError(t, err)
		selections := []Selection{{Waiting: true}, {Unassigned: true}, {Project: "small"}}
		for _, f := range []Filter{
			{}, {Status: ticket.Open}, {Status: ticket.Blocked},
			{Assignee: "rare"}, {Assignee: "busy"}, {Status: ticket.Done, Assignee: "rare"}, {Status: ticket.Done, Assignee: "busy"},
		} {
			selections = append(selections, Selection{Filter: f})
		}
		for _, f := range selections {
			sql, args := f.query("w")
			found, read := rowsRead(t, conn, sql, append([]any{int64(math.MaxInt64), limit}, args...))
			require.EqualValues(t, limit, found)
			require.LessOrEqual(t, read, limit*len(ticket.Statuses), "%+v after %s", f, setting)
		}
		sql, args := Selection{}.readyQuery("w")
		found, read := rowsRead(t, conn, sql, append([]any{"", limit}, args...))
		require.EqualValues(t, limit, found)
		require.Equal(t, limit, read, "the ready list after %s", setting)
	}
}

func rowsRead(t *testing.T, conn *pgx.Conn, sql string, args []any) (found int64, read int) {
	// Counters are not flushed, and so not reset, within a transaction.
	tx, err := conn.Begin(t.Context())
	require.NoError(t, err)
	defer tx.Rollback(t.Context())
	count := func() (n int) {
		require.NoError(t, tx.QueryRow(t.Context(),
			`SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'tickets'`).Scan(&n))
		return n
	}
	before := count()
	tag, err := tx.Exec(t.Context(), sql, args...)
	require.NoError(t, err)
	read = count() - before
	require.Positive(t, read, "Postgres does not count rows")
	return tag.RowsAffected(), read
}
