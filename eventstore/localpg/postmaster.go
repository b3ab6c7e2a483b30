package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	shutdownTimeout  = 30 * time.Second
	cannotConnectNow = "57P03"
)

// postmaster is one run of Postgres's main process.
type postmaster struct {
	cmd    *exec.Cmd
	log    logTail
	exited chan struct{}
	err    error // set before exited closes
}

// start runs Postgres and waits until it accepts connections.
func (c *cluster) start(ctx context.Context) (*postmaster, error) {
	p, err := c.spawn(ctx)
	if err != nil {
		return nil, fmt.Errorf("start Postgres: %w", err)
	}
	if err := p.awaitReady(ctx, c.url()); err != nil {
		_ = p.stop() // err is the cause
		return nil, fmt.Errorf("start Postgres: %w", err)
	}
	return p, nil
}

func (c *cluster) spawn(ctx context.Context) (*postmaster, error) {
	if err := c.makeSocketDir(); err != nil {
		return nil, err
	}
	running, err := c.awaitVacancy(ctx)
	if err != nil {
		return nil, err
	}
	defer running.Close()
	if err := c.removeStaleLocks(); err != nil {
		return nil, err
	}
	data, err := os.Open(c.path(dataName))
	if err != nil {
		return nil, err
	}
	defer data.Close()
	log, tail, err := openLog(c.path("postgres.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := c.command(context.WithoutCancel(ctx), data, running, "postgres", c.settingFlags(map[string]string{
		"listen_addresses":        "",
		"port":                    port,
		"unix_socket_directories": c.socketDir(),
	})...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	dismiss, err := startWatchdog(cmd.Process.Pid)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("watchdog: %w", err), cmd.Process.Kill(), cmd.Wait())
	}
	p := &postmaster{cmd: cmd, log: tail, exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		dismiss()
		close(p.exited)
	}()
	return p, nil
}

// startWatchdog has pid shut down if this process dies, even by SIGKILL: the
// kernel then closes the pipe that the shell is reading.
func startWatchdog(pid int) (dismiss func(), err error) {
	cmd := exec.Command("/bin/sh", "-c", `read -r line || kill -INT "$1"`, "postgres-watchdog", strconv.Itoa(pid))
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}, nil
}

// awaitReady sets no deadline, because recovery takes as long as it takes.
func (p *postmaster) awaitReady(ctx context.Context, url string) error {
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return err
	}
	for {
		conn, err := pgconn.ConnectConfig(ctx, config)
		if err == nil {
			return conn.Close(ctx)
		}
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != cannotConnectNow {
			return refusal
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-p.exited:
			return p.failure()
		case <-time.After(pollInterval):
		}
	}
}

// failure explains an exit that nobody asked for.
func (p *postmaster) failure() error {
	return fmt.Errorf("postgres exited (%s); %s", p.cmd.ProcessState, p.log)
}

// stop tries a fast shutdown, then an immediate one, then force. None of them
// loses a commit; the later ones cost a recovery at the next start.
func (p *postmaster) stop() error {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		_ = p.cmd.Process.Signal(signal) // it may have just exited
		select {
		case <-p.exited:
			if p.err != nil {
				return p.failure()
			}
			return nil
		case <-time.After(shutdownTimeout):
		}
	}
	return fmt.Errorf("postgres (process %d) does not exit", p.cmd.Process.Pid)
}
