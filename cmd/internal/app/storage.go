package app

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/wardroom-mcp/wardroom/eventstore/localpg"
	"github.com/wardroom-mcp/wardroom/eventstore/postgres"
	"github.com/wardroom-mcp/wardroom/migrations"
)

// poolSize is the size of each pool, unless the URL sets pool_max_conns.
const poolSize = 8

func (s *Server) supervised() bool { return s.config.DatabaseURL == "" }

func (s *Server) openDatabase(ctx context.Context) error {
	if s.DatabaseURL = s.config.DatabaseURL; s.supervised() {
		pg, err := localpg.Start(ctx, filepath.Join(s.config.Data, "postgres"), localpg.Options{})
		if err != nil {
			return err
		}
		s.undo = append(s.undo, pg.Stop)
		s.DatabaseURL = pg.URL()
	}
	config, err := pgxpool.ParseConfig(s.DatabaseURL)
	if err != nil {
		// The parser's own message may repeat the password.
		return errors.New("--database-url is not a Postgres URL such as postgres://user:password@host/database")
	}
	if !strings.Contains(s.DatabaseURL, "pool_max_conns") {
		config.MaxConns = poolSize
	}
	if err := migrations.Up(ctx, s.DatabaseURL); err != nil {
		return err
	}
	if s.kernel.DB, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	s.atStop(s.kernel.DB.Close)
	return nil
}

func (s *Server) openLog(ctx context.Context) error {
	store, err := postgres.Open(ctx, s.DatabaseURL, postgres.Options{Exclusive: s.supervised()})
	if err != nil {
		return err
	}
	s.atStop(store.Close)
	s.kernel.Store = store
	if err := s.redactions.Open(ctx); err != nil {
		return err
	}
	s.atStop(s.models.Close)
	return s.models.Open(ctx, s.kernel.DB.Config(), s.kernel.Store)
}
