// Package localpg supervises a private Postgres, run from the host's own
// installation, so that a server needs no database set up for it.
//
// The folder it is given holds:
//
//	data/         the cluster; never deleted
//	password      the superuser's password
//	postgres.log  what Postgres printed
//	owner.lock    held by the supervisor
//	running.lock  held by every Postgres process
package localpg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrInUse means that another live server owns the folder.
var ErrInUse = errors.New("another server is using this data folder")

const (
	// lockGrace covers a predecessor that was killed and is not quite gone.
	lockGrace    = time.Second
	pollInterval = 20 * time.Millisecond
	minBackoff   = 100 * time.Millisecond
	maxBackoff   = 10 * time.Second
)

// Options adjusts a server. The zero value is fit for production.
type Options struct {
	// Settings are Postgres parameters, such as "max_connections". They
	// override the defaults, but not where Postgres listens.
	Settings map[string]string
	// Logger hears of set-up, crashes and restarts. Nil means slog.Default.
	Logger *slog.Logger
}

// Server is a running Postgres, restarted whenever it dies, until Stop.
type Server struct {
	cluster *cluster
	owner   *flock.Flock
	cancel  context.CancelFunc
	done    chan struct{}
	stopErr error
}

// Start creates the cluster in dir if there is none, starts it, and returns
// once it accepts connections. ctx bounds only the start.
func Start(ctx context.Context, dir string, opts Options) (*Server, error) {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	dir, err := privateDir(dir)
	if err != nil {
		return nil, fmt.Errorf("prepare the Postgres folder: %w", err)
	}
	owner, err := claim(ctx, dir)
	if err != nil {
		return nil, err
	}
	c, err := openCluster(ctx, dir, opts)
	if err != nil {
		return nil, errors.Join(err, owner.Unlock())
	}
	p, err := c.start(ctx)
	if err != nil {
		c.removeSocketDir()
		return nil, errors.Join(err, owner.Unlock())
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s := &Server{cluster: c, owner: owner, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(s.done)
		err := s.supervise(ctx, p)
		c.removeSocketDir()
		s.stopErr = errors.Join(err, owner.Unlock())
	}()
	return s, nil
}

// URL connects pgx or libpq to the database "wardroom" as its superuser. It is
// the same each time the folder is started. It holds a password: do not log it.
func (s *Server) URL() string { return s.cluster.url() }

// Program is like the function Program, for the installation that s runs.
func (s *Server) Program(name string) (string, error) { return s.cluster.install.program(name) }

// Stop shuts Postgres down and releases the folder. It may be called again.
func (s *Server) Stop() error {
	s.cancel()
	<-s.done
	return s.stopErr
}

// supervise keeps Postgres running until ctx ends, and then stops it.
func (s *Server) supervise(ctx context.Context, p *postmaster) error {
	backoff := minBackoff
	for {
		started := time.Now()
		select {
		case <-ctx.Done():
			return p.stop()
		case <-p.exited:
		}
		if time.Since(started) > maxBackoff {
			backoff = minBackoff
		}
		for err := p.failure(); err != nil; p, err = s.cluster.start(ctx) {
			if ctx.Err() != nil {
				return nil
			}
			s.cluster.Logger.Error("Postgres is down; restarting it", "in", backoff, "error", err)
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(backoff):
			}
			backoff = min(2*backoff, maxBackoff)
		}
		s.cluster.Logger.Info("Postgres is back")
	}
}

// privateDir makes dir and returns its one true name, which the URL depends on.
func privateDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if err := os.Chmod(dir, folderMode()); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func claim(ctx context.Context, dir string) (*flock.Flock, error) {
	grace, cancel := context.WithTimeout(ctx, lockGrace)
	defer cancel()
	lock := flock.New(filepath.Join(dir, "owner.lock"))
	_, err := lock.TryLockContext(grace, pollInterval)
	switch {
	case err == nil:
		return lock, nil
	case ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("%w (%s): stop it, or choose another folder", ErrInUse, dir)
	default:
		return nil, fmt.Errorf("lock %s: %w", dir, err)
	}
}
