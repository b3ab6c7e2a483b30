package localpg

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

const (
	superviseVariable = "LOCALPG_TEST_SUPERVISE"
	patience          = time.Minute
)

var fast = Options{Settings: map[string]string{"fsync": "off"}, Logger: slog.New(slog.DiscardHandler)}

func TestMain(m *testing.M) {
	if dir := os.Getenv(superviseVariable); dir != "" {
		if err := superviseUntilEOF(dir); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// superviseUntilEOF is the body of a supervisor process. It prints the URL.
func superviseUntilEOF(dir string) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	s, err := Start(context.Background(), dir, fast)
	if err != nil {
		return err
	}
	fmt.Println(s.URL())
	go func() { fmt.Println(<-interrupts) }()
	_, _ = io.Copy(io.Discard, os.Stdin)
	return s.Stop()
}

type supervisor struct {
	*exec.Cmd
	output *bufio.Scanner
}

func startSupervisor(t *testing.T, dir string) supervisor {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), superviseVariable+"="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		stdin.Close()
		_ = cmd.Wait() // most tests kill it
	})
	return supervisor{cmd, bufio.NewScanner(stdout)}
}

func (s supervisor) line(t *testing.T) string {
	t.Helper()
	require.True(t, s.output.Scan(), "the supervisor exited")
	return s.output.Text()
}

// awkwardDir is too long for a socket, needs quoting, and has a 0700 parent.
func awkwardDir(t *testing.T) string {
	t.Helper()
	parent := t.TempDir()
	require.NoError(t, os.Chmod(parent, 0o700))
	return filepath.Join(parent, strings.Repeat(`it's a "long", $odd path `, 6), "postgres")
}

func start(t *testing.T, dir string, opts Options) *Server {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	s, err := Start(ctx, dir, opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Stop()) })
	return s
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func execute(t *testing.T, url, sql string) {
	t.Helper()
	_, err := connect(t, url).Exec(t.Context(), sql)
	require.NoError(t, err)
}

func query(t *testing.T, url, sql string) (value string) {
	t.Helper()
	require.NoError(t, connect(t, url).QueryRow(t.Context(), sql).Scan(&value))
	return value
}

func writeRow(t *testing.T, url string) {
	t.Helper()
	execute(t, url, "CREATE TABLE kept AS SELECT 'yes'::text AS value")
}

func requireRow(t *testing.T, url string) {
	t.Helper()
	require.Equal(t, "yes", query(t, url, "SELECT value FROM kept"))
}

func postmasterPID(t *testing.T, dir string) int {
	t.Helper()
	pid, _ := (&cluster{dir: dir}).readPIDFile()
	require.Positive(t, pid)
	return pid
}

// eventually is for changes in other processes, which send us no signal.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, 5*time.Millisecond, what)
}

func exists(elem ...string) bool {
	_, err := os.Lstat(filepath.Join(elem...))
	return err == nil
}
