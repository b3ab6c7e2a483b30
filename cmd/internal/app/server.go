package app

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/governance"
	"github.com/wardroom-mcp/wardroom/commands/runs"
	"github.com/wardroom-mcp/wardroom/commands/spaces"
)

// Server is a running node.
type Server struct {
	*services
	OperatorToken string
	stopped       func() error
}

// Start opens the data folder and serves. The context bounds only the start.
func Start(ctx context.Context, config Config) (*Server, error) {
	in, err := open(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &Server{services: build(in), stopped: sync.OnceValue(in.unwind)}
	if err := inTurn(ctx, s.claimFormat, s.buildModels, s.follow, s.bootstrap, s.preload, s.startBackground, s.startJobs, s.serve); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *Server) preload(ctx context.Context) error {
	s.kernel.Preload(ctx, time.Second)
	return nil
}

func inTurn(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) buildModels(ctx context.Context) error {
	// The masks come first, so that no read model gets redacted text.
	if _, err := s.redactions.Sync(ctx); err != nil {
		return err
	}
	return s.models.Build(ctx)
}

func (s *Server) startBackground(ctx context.Context) error {
	s.models.CatchUp(ctx) // services query them, and a query waits only briefly
	if err := s.folders.SweepChecks(); err != nil {
		slog.WarnContext(ctx, "the copies of interrupted checks could not be deleted", "error", err)
	}
	s.atStop(s.kernel.Settle)
	// It outlives s.alive, for the calls that are finishing.
	stop, err := s.calls.Service().Go(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	s.atStop(stop)
	for _, service := range s.background() {
		wait, err := service.Start(s.alive)
		if err != nil {
			return err
		}
		s.atStop(wait)
	}
	return nil
}

// Done is closed when the server stops, also if it fails by itself.
func (s *Server) Done() <-chan struct{} { return s.alive.Done() }

// Stop ends waits and streams, lets other calls finish, and closes everything.
// If the server had failed by itself, the error says why.
func (s *Server) Stop() error { return s.stopped() }

// Kernel gives tests and tools in this process the log itself.
func (s *Server) Kernel() *commands.Kernel { return s.kernel }

// CatchUp waits for every read model, for tests that read their tables. A query waits only for those that it needs.
func (s *Server) CatchUp(ctx context.Context) { s.models.CatchUp(ctx) }

// Handlers are the commands that tests in this process call directly.
type Handlers struct {
	Runs       *runs.Handlers
	Spaces     *spaces.Handlers
	Governance *governance.Handlers
}

// Handlers returns them.
func (s *Server) Handlers() Handlers { return Handlers{s.runs, s.spaces, s.governance} }
