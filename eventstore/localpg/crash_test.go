package localpg

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

func TestPostgresStopsWhenItsSupervisorIsKilled(t *testing.T) {
	t.Parallel()
	dir := awkwardDir(t)
	s := startSupervisor(t, dir)
	url := s.line(t)
	writeRow(t, url)

	require.NoError(t, s.Process.Kill())
	eventually(t, "a clean shutdown", func() bool { return !exists(dir, dataName, "postmaster.pid") })
	requireRow(t, start(t, dir, fast).URL())
}

func TestAnImmediateRestartAfterAKill(t *testing.T) {
	t.Parallel()
	dir := awkwardDir(t)
	s := startSupervisor(t, dir)
	url := s.line(t)
	writeRow(t, url)

	for _, postgresToo := range []bool{false, true, false, true} {
		pid := postmasterPID(t, dir)
		if postgresToo {
			// Frozen, the supervisor cannot restart it first.
			require.NoError(t, s.Process.Signal(syscall.SIGSTOP))
			require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		}
		require.NoError(t, s.Process.Kill())
		s = startSupervisor(t, dir)
		require.Equal(t, url, s.line(t))
		require.NotEqual(t, pid, postmasterPID(t, dir))
		requireRow(t, url)
	}
}

func TestAnOrphanIsReplaced(t *testing.T) {
	t.Parallel()
	dir, err := privateDir(awkwardDir(t))
	require.NoError(t, err)
	c, err := openCluster(t.Context(), dir, fast)
	require.NoError(t, err)
	orphan, err := c.start(t.Context()) // no owner, and no watchdog that will act
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, orphan.stop()) })
	writeRow(t, c.url())

	requireRow(t, start(t, dir, fast).URL())
	<-orphan.exited
}

func TestStaleLockFilesMayNameALiveProcess(t *testing.T) {
	t.Parallel()
	dir := awkwardDir(t)
	s := start(t, dir, fast)
	pidFile := filepath.Join(dir, dataName, "postmaster.pid")
	content, err := os.ReadFile(pidFile)
	require.NoError(t, err)
	require.NoError(t, s.Stop())

	// As after a reboot, the id is now that of another process of the same user.
	other := start(t, awkwardDir(t), fast)
	pid := postmasterPID(t, other.cluster.dir)
	_, rest, _ := strings.Cut(string(content), "\n")
	require.NoError(t, s.cluster.makeSocketDir())
	for _, path := range []string{pidFile, s.cluster.socket() + ".lock"} {
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, "%d\n%s", pid, rest), 0o644))
	}

	connect(t, start(t, dir, fast).URL())
	require.Equal(t, pid, postmasterPID(t, other.cluster.dir))
}

func TestPostgresIsRestartedWhenItDies(t *testing.T) {
	t.Parallel()
	dir := awkwardDir(t)
	s := start(t, dir, fast)
	writeRow(t, s.URL())

	for range 2 {
		pid := postmasterPID(t, dir)
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		eventually(t, "a new Postgres", func() bool {
			conn, err := pgx.Connect(t.Context(), s.URL())
			return err == nil && conn.Close(t.Context()) == nil
		})
		require.NotEqual(t, pid, postmasterPID(t, dir))
		requireRow(t, s.URL())
	}
}

func TestAnInterruptedInitdbIsRedone(t *testing.T) {
	t.Parallel()
	dir := awkwardDir(t)
	underWay := func() bool { return exists(dir, stagingName, "global", "pg_control") }

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed := make(chan error, 1)
	go func() {
		_, err := Start(ctx, dir, fast)
		failed <- err
	}()
	eventually(t, "initdb", underWay)
	cancel()
	require.ErrorIs(t, <-failed, context.Canceled)

	// A killed supervisor leaves initdb running, too.
	marker := filepath.Join(dir, stagingName, "first attempt")
	require.NoError(t, os.WriteFile(marker, nil, 0o600))
	s := startSupervisor(t, dir)
	eventually(t, "a second initdb", func() bool { return !exists(marker) && exists(dir, stagingName) && underWay() })
	require.NoError(t, s.Process.Kill())

	writeRow(t, start(t, dir, fast).URL())
}

func TestCtrlCLeavesPostgresToTheSupervisor(t *testing.T) {
	t.Parallel()
	dir := awkwardDir(t)
	s := startSupervisor(t, dir)
	conn := connect(t, s.line(t))

	require.NoError(t, syscall.Kill(-s.Process.Pid, syscall.SIGINT))
	require.Equal(t, "interrupt", s.line(t))

	require.NoError(t, conn.Ping(t.Context()))
	group, err := syscall.Getpgid(postmasterPID(t, dir))
	require.NoError(t, err)
	require.NotEqual(t, s.Process.Pid, group)
}
