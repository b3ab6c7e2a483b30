// Package postgres keeps the log in one Postgres table.
//
// Each node has one writer, which commits all waiting appends together. Writers
// take turns under an advisory lock, so positions have no gaps and become
// visible in order: a reader that has seen one has no earlier one to wait for.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/singleflight"

	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

const (
	readConnections = 6
	connectTimeout  = 3 * time.Second
	// queryTimeout ends the wait for a server that has gone silent.
	queryTimeout = 10 * time.Second
	// pollInterval bounds how long a lost notification or connection goes unseen.
	pollInterval = 250 * time.Millisecond
)

// sessionSettings leave the planner only the ordered index scans. Otherwise a
// plan cached while the log was small would go on reading all of it.
const sessionSettings = `
	SET enable_seqscan = off;
	SET enable_bitmapscan = off;
	SET enable_sort = off;
	SET jit = off;
	SET plan_cache_mode = force_generic_plan;
	SET client_encoding = 'UTF8';
	SET default_transaction_isolation = 'read committed';`

// Options configure a Store.
type Options struct {
	// Exclusive promises that no other node uses the database, which saves the
	// query in Head and the notification in Append. Open enforces it both ways.
	Exclusive bool
	// Logger gets the causes that callers are not shown; nil is slog's default.
	Logger *slog.Logger
}

// Store is one node's access to the log. It reconnects by itself.
type Store struct {
	pool    *pgxpool.Pool
	writer  *writer
	tail    *tail
	outages *backend.Outages
	heads   *backend.Heads
	peeks   backend.Shared[place, map[string][]row]
	fetches singleflight.Group

	// life ends when the store closes. Work that callers share runs under it.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

var (
	_ eventstore.Store  = (*Store)(nil)
	_ eventstore.Joiner = (*Store)(nil)
)

// Open connects to a database that migrations.Up has prepared. The context
// bounds only the opening.
func Open(ctx context.Context, databaseURL string, opts Options) (*Store, error) {
	config, err := poolConfig(databaseURL)
	if err != nil {
		return nil, fmt.Errorf("read the database URL: %w", err)
	}
	s := &Store{tail: newTail(backend.TailBytes), outages: backend.NewOutages(opts.Logger)}
	s.life, s.end = context.WithCancel(context.Background())
	s.heads, s.peeks.Query = backend.NewHeads(s.queryHead), s.queryPeeks
	if s.pool, err = pgxpool.NewWithConfig(s.life, config); err != nil {
		s.end()
		return nil, fmt.Errorf("open the event log: %w", err)
	}
	node := rand.Text()
	s.writer = newWriter(&session{config: config.ConnConfig, exclusive: opts.Exclusive}, node, s.tail, s.outages)
	restores, err := eventstore.Restores(ctx, s.pool)
	for _, r := range restores {
		s.writer.resumes = r.Resumes
	}
	if err == nil {
		err = s.writer.connect(ctx, predecessorWait)
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("open the event log: %w", err)
	}
	s.running.Go(func() { s.writer.run(s.life) })
	if !opts.Exclusive {
		s.running.Go(func() { s.listen(config.ConnConfig, node) })
	}
	return s, nil
}

// Close lets a commit in progress finish, and fails every other call.
func (s *Store) Close() {
	s.end()
	s.running.Wait()
	s.pool.Close()
}

func poolConfig(databaseURL string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		return nil, err
	}
	config.MaxConns, config.MinConns, config.MinIdleConns = readConnections, 0, 0
	config.PingTimeout = connectTimeout
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "wardroom log")
	return config, nil
}
