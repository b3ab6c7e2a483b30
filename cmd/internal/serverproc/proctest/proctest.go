// Package proctest gives tests the real binary, built once for each package.
//
//	func TestMain(m *testing.M) { proctest.Main(m) }
package proctest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc"
)

// patience only turns a hang into a failure with output.
const patience = 3 * time.Minute

var (
	folder string
	binary = sync.OnceValues(build)
)

// Main runs the tests, removes the binary, and exits.
func Main(m *testing.M) {
	var err error
	// With a space, so that whatever prints the path has to quote it.
	if folder, err = os.MkdirTemp("", "wardroom build "); err != nil {
		fmt.Fprintln(os.Stderr, "proctest:", err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(folder) // it is temporary in any case
	os.Exit(code)
}

func build() (string, error) {
	path := filepath.Join(folder, "wardroom")
	output, err := exec.Command("go", "build", "-buildvcs=false", "-o", path, "github.com/wardroom-mcp/wardroom/cmd/wardroom").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build wardroom: %w\n%s", err, output)
	}
	return path, nil
}

// Binary returns the path of the wardroom binary.
func Binary(t testing.TB) string {
	t.Helper()
	if folder == "" {
		t.Fatal("proctest: call proctest.Main from TestMain")
	}
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Context bounds one wait. It outlives the test's own, so clean-up can use it.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return ctx
}

// Serve starts a server, and stops it with the test unless the test has.
func Serve(t testing.TB, data string, flags ...string) *serverproc.Server {
	t.Helper()
	path := Binary(t)
	s, err := serverproc.Serve(Context(t), path, data, flags...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = s.Stop(Context(t)) // an error, if the test killed it
		if t.Failed() {
			t.Logf("the server at %s printed:\n%s", s.URL, s.Output)
		}
	})
	return s
}

// Await waits for output that matches a regular expression, and returns its groups.
func Await(t testing.TB, output *serverproc.Transcript, pattern string) []string {
	t.Helper()
	groups, err := output.Await(Context(t), pattern)
	if err != nil {
		t.Fatal(err)
	}
	return groups
}
