package app

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/migrations"
)

const (
	jobWorkers = 32
	// shutdownGrace is how long a call or a job may take to finish at shutdown.
	shutdownGrace = 10 * time.Second
)

// follow starts everything that reads the log: read models, indexes, reactors and waits.
// They outlive s.alive, because calls that are finishing still need them.
func (s *Server) follow(ctx context.Context) (err error) {
	// Libraries narrate their every step; only their troubles are of interest.
	quiet := slog.New(atLeast{slog.LevelWarn, slog.Default().Handler()})
	s.jobs, err = river.NewClient(riverpgxv5.New(s.kernel.DB), &river.Config{
		ID:           s.node.ID,
		Middleware:   []rivertype.Middleware{s.node.Middleware()},
		Schema:       migrations.Schema,
		Queues:       map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: jobWorkers}},
		Workers:      s.workers,
		PeriodicJobs: s.periodic,
		Logger:       quiet,
	})
	if err != nil {
		return fmt.Errorf("set up jobs: %w", err)
	}
	router, err := message.NewRouter(message.RouterConfig{}, watermill.NewSlogLogger(quiet))
	if err != nil {
		return err
	}
	s.models.Route(router)
	if s.sealer != nil {
		s.sealer.Route(router, s.kernel.Store)
	}
	for _, x := range s.indexes {
		x.Route(router, s.kernel.Store)
		s.undo = append(s.undo, x.Close)
	}
	for _, reactor := range s.reactors {
		if err := reactor.Route(ctx, router, s.kernel, s.jobs); err != nil {
			return err
		}
	}
	s.kernel.Watcher = eventstore.NewWatcher(s.kernel.Store)

	following, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	s.atStop(func() { stop(); running.Wait() })
	running.Go(func() { s.kernel.Watcher.Run(following) })
	running.Go(func() {
		if err := router.Run(following); err != nil {
			s.end(fmt.Errorf("follow the log: %w", err))
		}
	})
	select {
	case <-router.Running():
		return nil
	case <-s.alive.Done():
		return context.Cause(s.alive)
	}
}

func (s *Server) startJobs(ctx context.Context) error {
	leave, err := s.node.Join(ctx, s.kernel.DB)
	if err != nil {
		return err
	}
	s.atStop(leave)
	if err := s.jobs.Start(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("start jobs: %w", err)
	}
	s.undo = append(s.undo, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		// A job that is cut short runs again, on any node.
		return s.jobs.StopAndCancel(ctx)
	})
	return nil
}

// atLeast drops the records below a level.
type atLeast struct {
	level slog.Level
	slog.Handler
}

func (h atLeast) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= h.level && h.Handler.Enabled(ctx, level)
}

func (h atLeast) WithAttrs(attrs []slog.Attr) slog.Handler {
	return atLeast{h.level, h.Handler.WithAttrs(attrs)}
}
