package projections

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/migrations"
)

const lockNotAvailable = "55P03"

// Names lists the read models.
func (m *Models) Names() []string {
	names := make([]string, len(m.all))
	for i, p := range m.all {
		names[i] = p.name
	}
	return names
}

// Rebuild replays the log into the named read model, or into all of them if
// name is empty. Queries and writes go on meanwhile.
func (m *Models) Rebuild(ctx context.Context, name string) error {
	chosen := m.all
	if name != "" {
		i := slices.Index(m.Names(), name)
		if i < 0 {
			return es.ErrNotFound.Withf("there is no read model %q; choose from %s", name, strings.Join(m.Names(), ", "))
		}
		chosen = m.all[i : i+1]
	}
	return m.rebuild(ctx, func(context.Context, *pgx.Conn) ([]*Projection, error) { return chosen, nil })
}

// RebuildReaders rebuilds the read models that read the data of these event
// types, once every event so far has been applied.
func (m *Models) RebuildReaders(ctx context.Context, eventTypes []string) error {
	if _, err := m.Fresh(ctx); err != nil {
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(m.all), func(p *Projection) bool {
		return !slices.ContainsFunc(eventTypes, func(t string) bool { return p.handlers[t] != nil })
	})
	return m.rebuild(ctx, func(context.Context, *pgx.Conn) ([]*Projection, error) { return chosen, nil })
}

func (m *Models) outdated(ctx context.Context, conn *pgx.Conn) ([]*Projection, error) {
	built := map[string]Version{}
	var name string
	var version Version
	rows, _ := conn.Query(ctx, `SELECT name, version FROM wardroom.projections WHERE to_regnamespace('rm_' || name) IS NOT NULL`)
	if _, err := pgx.ForEachRow(rows, []any{&name, &version}, func() error { built[name] = version; return nil }); err != nil {
		return nil, err
	}
	var outdated []*Projection
	for _, p := range m.all {
		if built[p.name] > p.version {
			return nil, fmt.Errorf("a newer Wardroom built the read model %s (version %d, not %d); upgrade this one", p.name, built[p.name], p.version)
		}
		if built[p.name] < p.version {
			outdated = append(outdated, p)
		}
	}
	return outdated, nil
}

// rebuild fills shadow schemas beside the live ones, then swaps them in.
func (m *Models) rebuild(ctx context.Context, choose func(context.Context, *pgx.Conn) ([]*Projection, error)) error {
	conn, err := pgx.ConnectConfig(ctx, m.db.Config().ConnConfig)
	if err != nil {
		return fmt.Errorf("connect for a rebuild: %w", err)
	}
	defer conn.Close(context.WithoutCancel(ctx))
	// The lock ends with the connection. Shadows need no fsync before the swap.
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtext('wardroom.rebuild')); SET synchronous_commit = off`); err != nil {
		return err
	}
	chosen, err := choose(ctx, conn)
	if err != nil {
		return err
	}
	if current, err := analyticsCurrent(ctx, conn); err != nil || current && len(chosen) == 0 {
		return err
	}
	s := shadows{m, conn, chosen, 0}
	if err := s.create(ctx); err != nil {
		return err
	}
	// The second pass takes what arrived during the first, so the swap is short.
	for range 2 {
		if err := s.catchUp(ctx); err != nil {
			return err
		}
	}
	for {
		err := s.swap(ctx)
		if pgErr, ok := errors.AsType[*pgconn.PgError](err); !ok || pgErr.Code != lockNotAvailable {
			return err
		}
		slog.InfoContext(ctx, "a long query delays the swap of rebuilt read models")
		if err := s.catchUp(ctx); err != nil {
			return err
		}
	}
}

// shadows is a rebuild in progress.
type shadows struct {
	models   *Models
	conn     *pgx.Conn
	chosen   []*Projection
	position es.Position
}

func (s *shadows) create(ctx context.Context) error {
	for _, p := range s.chosen {
		ddl := fmt.Sprintf("DROP SCHEMA IF EXISTS %[1]q CASCADE; CREATE SCHEMA %[1]q; SET search_path = %[1]q;\n", p.shadow())
		if _, err := s.conn.Exec(ctx, ddl+migrations.ReadModel(p.name)); err != nil {
			return fmt.Errorf("create read model %s: %w", p.name, err)
		}
	}
	_, err := s.conn.Exec(ctx, "SELECT set_config('search_path', $1, false)", searchPath(s.chosen, (*Projection).shadow))
	return err
}

func (s *shadows) catchUp(ctx context.Context) error {
	live, err := checkpoint.Load(ctx, s.models.db)
	if err != nil {
		return err
	}
	if err := s.replay(ctx, live); err != nil {
		return err
	}
	s.position = live
	return nil
}

// replay applies the events after the shadows' position, up to and including to.
func (s *shadows) replay(ctx context.Context, to es.Position) error {
	if s.position >= to || len(s.chosen) == 0 {
		return nil
	}
	for records, err := range s.models.store.Subscribe(ctx, s.position) {
		if err != nil {
			return err
		}
		last := records[len(records)-1].Position
		if past := slices.IndexFunc(records, func(r es.Record) bool { return r.Position > to }); past >= 0 {
			records = records[:past]
		}
		b := &pgx.Batch{}
		if err := queue(b, s.chosen, records); err != nil {
			return err
		}
		if err := s.conn.SendBatch(ctx, b).Close(); err != nil || last >= to {
			return err
		}
	}
	return ctx.Err()
}

func (s *shadows) swap(ctx context.Context) error {
	return pgx.BeginFunc(ctx, s.conn, func(tx pgx.Tx) error {
		live, err := checkpoint.Hold(ctx, tx)
		if err != nil {
			return err
		}
		if err := s.replay(ctx, live); err != nil {
			return err
		}
		// Giving up before the deadlock time-out means that a query never loses to us.
		statements := "SET LOCAL synchronous_commit = on; SET LOCAL lock_timeout = '200ms';"
		for _, p := range s.chosen {
			statements += fmt.Sprintf(`DROP SCHEMA IF EXISTS %[1]q CASCADE; ALTER SCHEMA %[2]q RENAME TO %[1]q;
				INSERT INTO wardroom.projections VALUES ('%[3]s', %[4]d) ON CONFLICT (name) DO UPDATE SET version = %[4]d;`,
				p.schema(), p.shadow(), p.name, p.version)
		}
		views, _ := analyticsDDL()
		_, err = tx.Exec(ctx, statements+views)
		return err
	})
}
