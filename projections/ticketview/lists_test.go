package ticketview

import (
	"math"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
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
		ALTER TABLE ticket_terms SET (autovacuum_enabled = off);
		SET max_parallel_workers_per_gather = 0; -- their rows would not be counted
		INSERT INTO tickets (workspace_id, id, title, description, priority, created_by, created_at, updated_at, updated, queue, status, assignee, blockers, project_id, labels)
		SELECT 'w', 'tkt_' || n, 'title', '', 'none', 'ada', now(), now(), n, n,
			CASE WHEN n <= 100 THEN 'blocked' WHEN n % 2 = 0 THEN 'done' ELSE 'open' END,
			CASE WHEN n <= 300 THEN 'rare' WHEN n <= 600 THEN '' ELSE 'busy' END,
			(n <= 200)::int, CASE WHEN n <= 400 THEN 'small' ELSE 'large' END, '{all}'
		FROM generate_series(1, 100000) AS n;
		INSERT INTO ticket_terms SELECT 'w', id, '{}', '{}', CASE WHEN updated % 1000 = 0 THEN '{1,2}' ELSE '{1}' END::smallint[], '{}', '{}' FROM tickets`)
	require.NoError(t, err)

	const limit = 51
	for _, setting := range []string{
		"SET plan_cache_mode = force_generic_plan", "SET plan_cache_mode = force_custom_plan",
		"ANALYZE", "SET plan_cache_mode = force_generic_plan",
	} {
		_, err := conn.Exec(ctx, setting)
		require.NoError(t, err)
		selections := []Selection{{Waiting: true}, {Unassigned: true}, {Project: "small"}, {Filter: Filter{Query: "TIT"}}, {Filter: Filter{Label: "all"}}}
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
			assert.LessOrEqual(t, read, limit*len(ticket.Statuses), "%+v after %s", f, setting)
		}
		for _, f := range []Selection{{Waiting: true}, {Filter: Filter{Ready: true}}, {Filter: Filter{Query: "TIT"}}} {
			sql, args := f.countQuery("w", false)
			_, read := rowsRead(t, conn, sql, args)
			assert.LessOrEqual(t, read, 2*MaxCounted, "counting %+v after %s", f, setting)
		}
		for _, terms := range []string{"{1}", "{1,2}", "{3}"} {
			_, read := rowsRead(t, conn, termIndex.SQL(), []any{"w", terms, mostByWords})
			assert.LessOrEqual(t, read, 300, "the candidates for %s after %s", terms, setting)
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
			`SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables WHERE relname IN ('tickets', 'ticket_terms')`).Scan(&n))
		return n
	}
	before := count()
	tag, err := tx.Exec(t.Context(), sql, args...)
	require.NoError(t, err)
	read = count() - before
	require.Positive(t, read, "Postgres does not count rows")
	return tag.RowsAffected(), read
}
