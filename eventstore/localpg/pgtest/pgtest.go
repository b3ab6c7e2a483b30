// Package pgtest gives each test an empty database on a real Postgres.
//
//	func TestMain(m *testing.M) { pgtest.Main(m) }
//
// The server is a throw-away cluster, one for each test binary, unless
// WARDROOM_TEST_DATABASE_URL names one whose user may create databases.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/eventstore/localpg"
)

const timeout = 2 * time.Minute

var (
	inMain    bool
	serverURL = sync.OnceValues(start)
	stop      = func() error { return nil }
)

// Main runs the tests, removes the cluster if one was started, and exits.
func Main(m *testing.M) {
	inMain = true
	code := m.Run()
	if err := stop(); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		code = 1
	}
	os.Exit(code)
}

// URL creates an empty database that is dropped when the test ends. Parallel
// tests may call it.
func URL(t testing.TB) string {
	t.Helper()
	if !inMain {
		t.Fatal("pgtest: call pgtest.Main from TestMain, or the cluster is never removed")
	}
	server, err := serverURL()
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	u, err := url.Parse(server)
	if err != nil || !strings.HasPrefix(u.Scheme, "postgres") {
		t.Fatal("pgtest: WARDROOM_TEST_DATABASE_URL is not a postgres:// URL")
	}

	name := "test_" + strings.ToLower(rand.Text())
	if err := execute(server, "CREATE DATABASE "+name+" TEMPLATE template0"); err != nil {
		t.Fatalf("pgtest: create a database: %v", err)
	}
	t.Cleanup(func() {
		if err := execute(server, "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
			t.Errorf("pgtest: drop %s: %v", name, err)
		}
	})
	// A busy machine can take longer to start a backend than the server would wait.
	query := u.Query()
	query.Set("connect_timeout", "60")
	u.Path, u.RawQuery = "/"+name, query.Encode()
	return u.String()
}

func start() (string, error) {
	if given := os.Getenv("WARDROOM_TEST_DATABASE_URL"); given != "" {
		return given, nil
	}
	dir, err := os.MkdirTemp("", "pgtest-")
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	// The socket is private. Hashing a password for each connection would take a sixth of the tests' time.
	rules := dir + ".hba"
	remove := func() error { return errors.Join(os.RemoveAll(dir), os.RemoveAll(rules)) }
	if err := os.WriteFile(rules, []byte("local all wardroom trust\nlocal all all scram-sha-256\n"), 0o644); err != nil {
		return "", errors.Join(err, remove())
	}
	server, err := localpg.Start(ctx, dir, localpg.Options{
		Settings: map[string]string{"fsync": "off", "full_page_writes": "off", "max_connections": "400", "hba_file": rules},
		Logger:   slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return "", errors.Join(err, remove())
	}
	stop = func() error { return errors.Join(server.Stop(), remove()) }
	return server.URL(), nil
}

func execute(server, sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}
