package migrations

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	gooseTable = Schema + "." + goose.DefaultTablename
	riverTable = Schema + ".river_migration"

	migrationLock int64 = 0x77617264_6d696772 // "wardmigr"
	lockRetry           = 25 * time.Millisecond
)

// Up brings the database to this build's schema. Any number of nodes may call
// it at once: one migrates and the others wait.
func Up(ctx context.Context, databaseURL string) error {
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		return fmt.Errorf("read the database URL: %w", err)
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		// A migration that leaves out the schema still creates its table there.
		_, err := conn.Exec(ctx, "SET search_path = "+Schema)
		return err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return fmt.Errorf("connect to Postgres: %w", err)
	}
	defer pool.Close()

	pooled, err := pool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("connect to Postgres: %w", err)
	}
	// Closing this connection is what releases the lock.
	conn := pooled.Hijack()
	defer func() { _ = conn.Close(ctx) }()

	if encoding := conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
		return fmt.Errorf("the database's encoding is %s, and Wardroom needs UTF8; create one with ENCODING 'UTF8' TEMPLATE template0", encoding)
	}
	if err := lock(ctx, conn); err != nil {
		return fmt.Errorf("wait for another node's migration: %w", err)
	}
	return migrate(ctx, conn, pool)
}

// lock polls, because a statement that waited would hold a snapshot and so
// deadlock with a migration that builds an index concurrently.
func lock(ctx context.Context, conn *pgx.Conn) error {
	for {
		var locked bool
		if err := conn.QueryRow(ctx, "SELECT pg_try_advisory_lock($1)", migrationLock).Scan(&locked); err != nil || locked {
			return err
		}
		select {
		case <-time.After(lockRetry):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func migrate(ctx context.Context, conn *pgx.Conn, pool *pgxpool.Pool) error {
	db := stdlib.OpenDBFromPool(pool)
	defer func() { _ = db.Close() }()
	sources, err := fs.Sub(files, "schema")
	if err != nil {
		return fmt.Errorf("load Wardroom's migrations: %w", err)
	}
	own, err := goose.NewProvider(goose.DialectPostgres, db, sources, goose.WithTableName(gooseTable), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return fmt.Errorf("load Wardroom's migrations: %w", err)
	}
	river, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Schema: Schema, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return fmt.Errorf("load River's migrations: %w", err)
	}

	var ownVersions, riverVersions []int64
	for _, source := range own.ListSources() {
		ownVersions = append(ownVersions, source.Version)
	}
	for _, migration := range river.AllVersions() {
		riverVersions = append(riverVersions, int64(migration.Version))
	}
	ownPending, err := pending(ctx, conn, gooseTable, "version_id", ownVersions)
	if err != nil {
		return err
	}
	riverPending, err := pending(ctx, conn, riverTable, "version", riverVersions)
	if err != nil || !ownPending && !riverPending {
		return err
	}

	if err := createSchema(ctx, conn); err != nil {
		return fmt.Errorf("create the schema %s: %w", Schema, err)
	}
	if _, err := own.Up(ctx); err != nil {
		return fmt.Errorf("migrate Wardroom's tables: %w", err)
	}
	if _, err := river.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return fmt.Errorf("migrate River's tables: %w", err)
	}
	return nil
}

// pending reports whether a version table lacks any known version. It refuses
// a table that lists an unknown one, which neither goose nor River would do.
func pending(ctx context.Context, conn *pgx.Conn, table, column string, known []int64) (bool, error) {
	var exists bool
	if err := conn.QueryRow(ctx, "SELECT to_regclass($1) IS NOT NULL", table).Scan(&exists); err != nil {
		return false, fmt.Errorf("look for %s: %w", table, err)
	}
	if !exists {
		return true, nil
	}
	var applied []int64
	query := fmt.Sprintf("SELECT ARRAY(SELECT DISTINCT %[1]s FROM %[2]s WHERE %[1]s > 0 ORDER BY 1 DESC)", column, table)
	if err := conn.QueryRow(ctx, query).Scan(&applied); err != nil {
		return false, fmt.Errorf("read %s: %w", table, err)
	}
	for _, version := range applied {
		if !slices.Contains(known, version) {
			return false, fmt.Errorf("a newer Wardroom migrated this database: %s lists version %d, which this build does not know; upgrade Wardroom", table, version)
		}
	}
	return len(applied) < len(known), nil
}

// createSchema looks first, because IF NOT EXISTS needs the right to create
// schemas even when an administrator has made this one already.
func createSchema(ctx context.Context, conn *pgx.Conn) error {
	var exists bool
	if err := conn.QueryRow(ctx, "SELECT to_regnamespace($1) IS NOT NULL", Schema).Scan(&exists); err != nil || exists {
		return err
	}
	_, err := conn.Exec(ctx, "CREATE SCHEMA "+Schema)
	return err
}
