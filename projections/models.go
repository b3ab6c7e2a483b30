package projections

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/follow"
)

// linger lets a batch fill while nobody is waiting to read.
const linger = 25 * time.Millisecond

// Models is every SQL read model. Each follows the log by itself, so one that
// fails stops only the queries that need it.
type Models struct {
	all       []*Projection
	followers map[*Projection]*follow.Follower
	store     eventstore.Store
	db        *pgxpool.Pool // for queries
	own       *pgxpool.Pool // for the followers, which readers must not starve

	connections int
	statements  sync.Map      // from a query's text to its *statement
	slowTurns   chan struct{} // held by the slow queries that run, so that fast ones find a connection
}

// Open connects. Queries need Build first, and a router that runs the Followers.
func Open(ctx context.Context, config *pgxpool.Config, store eventstore.Store, all ...*Projection) (_ *Models, err error) {
	m := &Models{all: all, store: store, followers: map[*Projection]*follow.Follower{}}
	m.connections, m.slowTurns = int(config.MaxConns), make(chan struct{}, max(config.MaxConns/4, 1))
	config = config.Copy()
	config.ConnConfig.RuntimeParams["search_path"] = searchPath(all, (*Projection).schema)
	config.ConnConfig.RuntimeParams["jit"] = "off" // compiling a list's query takes longer than running it
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		// Answers must not depend on the node's time zone.
		conn.TypeMap().RegisterType(&pgtype.Type{
			Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
		})
		return nil
	}
	if m.db, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if m.own, err = m.writers(ctx, lanes, ""); err != nil {
		m.db.Close()
		return nil, err
	}
	for _, p := range all {
		m.followers[p] = follow.New(store, follow.Handler{
			Name: "read model " + p.name, Wants: p.wants, Linger: linger,
			Load:  func(ctx context.Context) (es.Position, error) { return p.checkpoint().Load(ctx, m.own) },
			Apply: func(ctx context.Context, b follow.Batch) error { return m.apply(ctx, p, b) },
		})
	}
	return m, nil
}

// Build makes each read model that is new or has a new version.
func (m *Models) Build(ctx context.Context) error { return m.rebuild(ctx, m.outdated) }

// Followers returns one for each read model.
func (m *Models) Followers() (all []*follow.Follower) {
	for _, p := range m.all {
		all = append(all, m.followers[p])
	}
	return all
}

// apply commits a batch with its checkpoint. The commit is synchronous: were it
// not, a Postgres crash could take back what a reader has been told is there.
func (m *Models) apply(ctx context.Context, p *Projection, b follow.Batch) error {
	statements := p.checkpoint().Advance(b.Saved, b.Through)
	if err := queue(statements, p, b.Records); err != nil {
		return err
	}
	return m.own.SendBatch(ctx, statements).Close()
}

// Fresh returns the database once some read models show every write that was
// acknowledged, on any node, before the call. It fails rather than answer from older data.
func (m *Models) Fresh(ctx context.Context, needed ...*Projection) (*pgxpool.Pool, error) {
	head, err := m.store.Head(ctx)
	if err != nil {
		return nil, err
	}
	for _, p := range needed {
		m.followers[p].Hurry(head)
	}
	for _, p := range needed {
		if err := m.followers[p].Await(ctx, head); err != nil {
			return nil, err
		}
	}
	return m.db, nil
}

// Head returns a position that the read models of any later query have all reached. Past it, one may be ahead of another.
func (m *Models) Head(ctx context.Context) (es.Position, error) { return m.store.Head(ctx) }

// CatchUp waits for each read model however far behind it is, unless something stops it.
func (m *Models) CatchUp(ctx context.Context) {
	for _, p := range m.all {
		for f := m.followers[p]; ; {
			before := f.Progress().Position
			if _, err := m.Fresh(ctx, p); err == nil || ctx.Err() != nil || f.Progress().Position == before {
				break
			}
			slog.InfoContext(ctx, "a read model is catching up with the log", "name", p.name, "position", f.Progress().Position)
		}
	}
}

// writers opens a pool for handlers' statements. Those find their rows by key, so
// one plan serves each for good, if it is not the scan that suits a young table.
func (m *Models) writers(ctx context.Context, size int32, settings string) (*pgxpool.Pool, error) {
	config := m.db.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = size, 0, 0
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;`+settings)
		return err
	}
	return pgxpool.NewWithConfig(ctx, config)
}

// Close releases the connections.
func (m *Models) Close() {
	m.db.Close()
	m.own.Close()
}

func searchPath(all []*Projection, schema func(*Projection) string) string {
	names := make([]string, len(all))
	for i, p := range all {
		names[i] = fmt.Sprintf("%q", schema(p))
	}
	return strings.Join(names, ",")
}
