package e2e

import (
	"errors"
	"log/slog"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg/pgtest"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	// A server would prefer a developer's real key to the one that its test has saved.
	if err := errors.Join(os.Unsetenv("GEMINI_API_KEY"), os.Unsetenv("GOOGLE_GENERATIVE_AI_API_KEY")); err != nil {
		panic(err)
	}
	pgtest.Main(m)
}

// node is a server in this process.
type node struct {
	*app.Server
	config app.Config
}

type option = func(*app.Config)

// start serves a new database. Nothing asks for confirmation unless an option says so.
func start(t *testing.T, options ...option) *node {
	t.Helper()
	config := app.Config{Data: t.TempDir(), Addr: "127.0.0.1:0", DatabaseURL: pgtest.URL(t), Confirm: gate.ConfirmNone}
	chooseStore(t, &config)
	for _, set := range options {
		set(&config)
	}
	return serve(t, config)
}

func serve(t *testing.T, config app.Config) *node {
	t.Helper()
	server, err := app.Start(t.Context(), config)
	require.NoError(t, err)
	n := &node{server, config}
	t.Cleanup(func() { n.stop(t) })
	return n
}

func (n *node) stop(t *testing.T) {
	t.Helper()
	httpClient.CloseIdleConnections() // shutdown waits for one that was opened and never used
	require.NoError(t, n.Stop())
}

// confirming makes flagged tools ask.
func confirming(c *app.Config) { c.Confirm = gate.ConfirmAll }

// join starts a second node on the same database.
func (n *node) join(t *testing.T) *node {
	t.Helper()
	config := n.config
	config.Data = t.TempDir()
	return serve(t, config)
}

// restart replaces the server by a new one on the same data. Clients follow it.
func (n *node) restart(t *testing.T) {
	t.Helper()
	n.stop(t)
	server, err := app.Start(t.Context(), n.config)
	require.NoError(t, err)
	n.Server = server
}

// head returns the position of the newest event.
func (n *node) head(t *testing.T) es.Position {
	t.Helper()
	n.Kernel().Settle()
	head, err := n.Kernel().Store.Head(t.Context())
	require.NoError(t, err)
	return head
}

// events returns the log after a position.
func (n *node) events(t *testing.T, after es.Position) []es.Record {
	t.Helper()
	var all []es.Record
	head := n.head(t)
	if head <= after {
		return nil
	}
	for records, err := range n.Kernel().Store.Subscribe(t.Context(), after) {
		require.NoError(t, err)
		if all = append(all, records...); all[len(all)-1].Position >= head {
			break
		}
	}
	return all
}

// await returns the first event of a type after a position, once there is one.
func (n *node) await(t *testing.T, after es.Position, eventType string) es.Record {
	t.Helper()
	for records, err := range n.Kernel().Store.Subscribe(deadline(t), after) {
		require.NoError(t, err, "waiting for %s", eventType)
		for _, record := range records {
			if record.Type == eventType {
				return record
			}
		}
	}
	return es.Record{}
}

func ofType(records []es.Record, eventType string) []es.Record {
	var found []es.Record
	for _, record := range records {
		if record.Type == eventType {
			found = append(found, record)
		}
	}
	return found
}

// clock stands still until a test moves it.
type clock struct {
	start  time.Time
	offset atomic.Int64
}

func newClock() *clock                   { return &clock{start: time.Now()} }
func (c *clock) now() time.Time          { return c.start.Add(time.Duration(c.offset.Load())) }
func (c *clock) advance(d time.Duration) { c.offset.Add(int64(d)) }
func (c *clock) use(config *app.Config)  { config.Clock = c.now }
