package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc"
)

// rig is a server in a throw-away data folder.
type rig struct {
	data        string
	databaseURL string
	server      *serverproc.Server
	// client is bound to the default workspace, as `wardroom connect` makes one.
	client  remote.Client
	setup   setup
	options options
	// flags are further ones for the server's next start.
	flags []string
	// tables hold what a suite measures that is not a rate; the first row is the heading.
	tables  [][][]string
	closers []func() error
}

// setup is what the running server and its Postgres say of themselves.
type setup struct {
	Version           string `json:"version"`
	Confirm           string `json:"confirm"`
	Postgres          string `json:"postgres"`
	Fsync             string `json:"fsync"`
	SynchronousCommit string `json:"synchronous_commit"`
}

func newRig(ctx context.Context, o options) (*rig, error) {
	if _, err := exec.LookPath(o.binary); err != nil {
		return nil, fmt.Errorf("%w; run make build, or name the server with --binary", err)
	}
	if o.dir != "" {
		if err := os.MkdirAll(o.dir, 0o700); err != nil {
			return nil, err
		}
	}
	data, err := os.MkdirTemp(o.dir, "wardroom-bench-")
	if err != nil {
		return nil, err
	}
	r := &rig{data: data, options: o}
	if err := r.start(ctx); err != nil {
		return nil, errors.Join(err, r.close())
	}
	return r, nil
}

func (r *rig) start(ctx context.Context) (err error) {
	if r.databaseURL, err = databaseURL(ctx, r.data); err != nil {
		return err
	}
	if err := r.serve(ctx); err != nil {
		return err
	}
	var made struct{ Token string }
	if err := r.server.Call(ctx, "token.create", map[string]string{"role": "client", "workspace_id": "default"}, &made); err != nil {
		return err
	}
	r.client = remote.Client{URL: r.server.URL, Token: made.Token}

	var status remote.Status
	if err := r.server.Call(ctx, "server.status", nil, &status); err != nil {
		return err
	}
	r.setup = setup{Version: status.Version, Confirm: status.Confirm}
	return r.sql(ctx, func(db *pgx.Conn) error {
		return db.QueryRow(ctx, `SELECT current_setting('server_version'), current_setting('fsync'), current_setting('synchronous_commit')`).
			Scan(&r.setup.Postgres, &r.setup.Fsync, &r.setup.SynchronousCommit)
	})
}

func (r *rig) serve(ctx context.Context) (err error) {
	if r.server, err = serverproc.Serve(ctx, r.options.binary, r.data, append([]string{"--confirm", "none"}, r.flags...)...); err == nil {
		r.client.URL = r.server.URL
	}
	return err
}

func (r *rig) restart(ctx context.Context) error {
	if err := r.server.Stop(ctx); err != nil {
		return err
	}
	return r.serve(ctx)
}

// databaseURL starts the folder once in this process. The binary never reveals
// the URL, but a folder's Postgres always has the same one.
func databaseURL(ctx context.Context, data string) (string, error) {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	server, err := app.Start(ctx, app.Config{Data: data, Addr: "127.0.0.1:0"})
	if err != nil {
		return "", err
	}
	return server.DatabaseURL, server.Stop()
}

func (r *rig) sql(ctx context.Context, use func(*pgx.Conn) error) error {
	db, err := pgx.Connect(ctx, r.databaseURL)
	if err != nil {
		return err
	}
	defer db.Close(ctx)
	return use(db)
}

func (r *rig) exec(ctx context.Context, sql string) error {
	return r.sql(ctx, func(db *pgx.Conn) error {
		_, err := db.Exec(ctx, sql)
		return err
	})
}

// settle waits until the server has digested all writes, so that its backlog
// cannot slow the baseline down. It returns how long that took.
func (r *rig) settle(ctx context.Context) (time.Duration, error) {
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		var status remote.Status
		if err := r.server.Call(ctx, "server.status", nil, &status); err != nil {
			return 0, err
		}
		var lag int64
		for _, f := range status.Followers {
			if f.Error != "" {
				return 0, fmt.Errorf("the server's %s has stopped: %s", f.Name, f.Error)
			}
			lag += f.Lag
		}
		if lag == 0 {
			return time.Since(start), nil
		}
	}
}

// sibling starts a second server, which ends with this one.
func (r *rig) sibling(ctx context.Context) (*rig, error) {
	other, err := newRig(ctx, r.options)
	if err == nil {
		r.closers = append(r.closers, other.close)
	}
	return other, err
}

func (r *rig) close() (err error) {
	for _, closer := range r.closers {
		err = errors.Join(err, closer())
	}
	if r.server != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
		defer cancel()
		err = errors.Join(err, r.server.Stop(ctx))
	}
	return errors.Join(err, os.RemoveAll(r.data))
}

// memory is the server's now (VmRSS) or at its peak (VmHWM), in KB, and known only on Linux.
func (r *rig) memory(which string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.server.PID()))
	if found := regexp.MustCompile(which + `:\s*(\d+)`).FindSubmatch(status); found != nil {
		return string(found[1])
	}
	return "-"
}
