package projections

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/migrations"
)

// The families' views go into analytics_all, which no analyst can read. Each is
// then wrapped in a view of analytics that shows a login only its workspace, so
// that no family can forget to. The barrier keeps a query's own conditions from
// running on other rows first.
const (
	analyticsPrologue = `
		DROP SCHEMA IF EXISTS analytics_all CASCADE;
		CREATE SCHEMA analytics_all;
		CREATE SCHEMA IF NOT EXISTS analytics;
		SET LOCAL search_path = analytics_all;`
	analyticsEpilogue = `
		DO $$ DECLARE v record; BEGIN
			FOR v IN SELECT relname, obj_description(oid) AS about FROM pg_class
				WHERE relnamespace = 'analytics_all'::regnamespace AND relkind = 'v' LOOP
				EXECUTE format($view$
					CREATE VIEW analytics.%1$I WITH (security_barrier) AS SELECT * FROM analytics_all.%1$I
					WHERE workspace_id = (SELECT a.workspace_id FROM wardroom.analysts a WHERE login = session_user)
						OR (SELECT pg_has_role(session_user, %2$L::name, 'member')
							OR EXISTS (SELECT FROM wardroom.analysts a WHERE login = session_user AND a.workspace_id = ''));
					COMMENT ON VIEW analytics.%1$I IS %3$L $view$, v.relname, current_user, v.about);
			END LOOP;
			FOR v IN SELECT login FROM wardroom.analysts JOIN pg_roles ON rolname = login LOOP
				EXECUTE format('GRANT SELECT ON ALL TABLES IN SCHEMA analytics TO %I', v.login);
			END LOOP;
		END $$;`
)

// analyticsDDL recreates every view and its grants, within a transaction.
func analyticsDDL() (ddl, version string) {
	ddl = analyticsPrologue + migrations.Analytics() + analyticsEpilogue
	version = id.Hash(ddl)
	return ddl + fmt.Sprintf("COMMENT ON SCHEMA analytics_all IS '%s';", version), version
}

func analyticsCurrent(ctx context.Context, conn *pgx.Conn) (current bool, err error) {
	_, version := analyticsDDL()
	err = conn.QueryRow(ctx, `SELECT obj_description(to_regnamespace('analytics_all'), 'pg_namespace') IS NOT DISTINCT FROM $1`, version).Scan(&current)
	return current, err
}
