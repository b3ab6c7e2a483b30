package app

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/esdb"
	"github.com/wardroom-mcp/wardroom/eventstore/postgres"
	"github.com/wardroom-mcp/wardroom/eventstore/redact"
	"github.com/wardroom-mcp/wardroom/eventstore/snapshot"
	"github.com/wardroom-mcp/wardroom/projections"
)

// The stores, as wardroom.log and server.status name them.
const (
	inPostgres   = "postgres"
	inEventStore = "eventstoredb"
)

func (c Config) store() string {
	if c.EventStoreURL != "" {
		return inEventStore
	}
	return inPostgres
}

func (s *infrastructure) openLog(ctx context.Context) error {
	// The lock makes nodes that start together agree, and a failed first start chooses nothing.
	err := pgx.BeginFunc(ctx, s.db, func(tx pgx.Tx) error {
		var owner, chosen string
		const claim = `SELECT id, coalesce(store, '') FROM wardroom.log FOR UPDATE`
		if _, err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = '1min'`); err != nil {
			return err
		}
		if err := tx.QueryRow(ctx, claim).Scan(&owner, &chosen); err != nil {
			return err
		}
		if err := s.openStore(ctx, owner, chosen); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE wardroom.log SET store = $1`, s.config.store())
		return err
	})
	if err != nil {
		return err
	}
	if err := s.checkLength(ctx); err != nil {
		return err
	}
	s.kernel = &commands.Kernel{
		Store: s.masked, Watcher: eventstore.NewWatcher(s.masked), DB: s.db, Clock: s.config.Clock, Closing: s.alive.Done(),
		Snapshots: &snapshot.Store{Root: filepath.Join(s.config.Data, "snapshots")},
	}
	if s.models, err = projections.Open(ctx, s.db.Config(), s.masked, readModels...); err != nil {
		return err
	}
	s.atStop(s.models.Close)
	return nil
}

func (s *infrastructure) openStore(ctx context.Context, owner, chosen string) error {
	switch wanted := s.config.store(); {
	case chosen == inPostgres && wanted != chosen:
		return errors.New("this database keeps its log in Postgres, and a log cannot move; leave out --eventstore-url, or use a new database")
	case chosen == inEventStore && wanted != chosen:
		return errors.New("this database keeps its log in EventStoreDB; name that with --eventstore-url")
	case wanted == inEventStore:
		store, err := esdb.Open(ctx, s.config.EventStoreURL, esdb.Options{Owner: owner, Begin: chosen == ""})
		if err != nil {
			return fmt.Errorf("--eventstore-url: %w", err)
		}
		s.atStop(store.Close)
		s.masked = &redact.Store{Store: store}
	default:
		store, err := postgres.Open(ctx, s.DatabaseURL, postgres.Options{Exclusive: s.config.supervised()})
		if err != nil {
			return err
		}
		s.atStop(store.Close)
		s.masked = &redact.Store{Store: store}
	}
	return nil
}

// checkLength refuses an EventStoreDB that was put back to an earlier moment
// than Postgres. Followers would skip the events that reuse its positions.
func (s *infrastructure) checkLength(ctx context.Context) error {
	if s.config.store() != inEventStore {
		return nil
	}
	var followed es.Position
	if err := s.db.QueryRow(ctx, `SELECT coalesce(max(position), 0) FROM wardroom.checkpoints`).Scan(&followed); err != nil {
		return err
	}
	head, err := s.masked.Head(ctx)
	if err == nil && head < followed {
		return fmt.Errorf("the log in EventStoreDB ends at position %d, and this database has seen %d; the log has lost events, so restore a `wardroom backup`", head, followed)
	}
	return err
}
