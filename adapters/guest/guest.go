// Package guest is a sandbox with an agent inside it, for rigs and runs. The agent
// starts programs there and hands out sockets of the sandbox's loopback, so that
// no traffic needs a relay. In a virtual machine it relays them over a serial port.
package guest

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/adapters/sandbox"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/internal/excerpt"
)

const (
	maxReply = 48 << 20
	maxLog   = 4 << 10
)

// newLog keeps enough of the end for what comes before a guest kernel's report of its panic.
func newLog() *excerpt.Writer { return &excerpt.Writer{Head: maxLog, Tail: 2 * maxLog} }

// Guest is a running sandbox. It has Pause, Done and Close of a driver.Machine.
type Guest struct {
	// Emulated says that its processor is many times slower than the host's.
	Emulated bool

	process *sandbox.Process
	link    link
	log     *excerpt.Writer
	main    mainProgram
}

// link is the way to a guest's agent.
type link interface {
	do(ctx context.Context, r request) (stdout []byte, err error)
	dial(ctx context.Context, address string) (net.Conn, error)
	listen(ctx context.Context, address string) (net.Listener, error)
	pause(ctx context.Context, paused bool) error
	Close() error
}

// Patience stretches a time limit for a guest that is emulated.
func (g *Guest) Patience(limit time.Duration) time.Duration {
	if g.Emulated {
		return driver.EmulationFactor * limit
	}
	return limit
}

// Need is a program, or its other names, and the Debian package that has it.
type Need struct{ Names, Package string }

// Path finds the program, or returns "".
func (n Need) Path() string {
	for name := range strings.FieldsSeq(n.Names) {
		if path, ok := sandbox.LookPath(name); ok {
			return path
		}
	}
	return ""
}

// Start returns an empty guest with no folder on the host, whose programs get these variables.
func Start(env ...string) (*Guest, error) {
	log := newLog()
	g, err := Open(context.Background(), sandbox.Spec{Env: env, Stderr: log})
	if err == nil {
		g.log = log
	}
	return g, err
}

// Open starts the agent in a sandbox. The spec's program waits for Main.
func Open(ctx context.Context, spec sandbox.Spec) (*Guest, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	control, theirs, err := pair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	g := &Guest{link: handover{control}, log: newLog(), main: mainProgram{spec.Argv, spec.Limits.EnforcedProcesses()}}
	renamed := map[string]string{Self: self}
	maps.Copy(renamed, spec.Renamed)
	spec.Argv, spec.Renamed, spec.Files = []string{Self}, renamed, []*os.File{theirs}
	if g.process, err = sandbox.Start(ctx, spec); err != nil {
		control.Close()
		return nil, err
	}
	return g, nil
}

// Main starts the spec's program. The guest ends when that does, and with its status.
func (g *Guest) Main(ctx context.Context) (*sandbox.Process, error) {
	_, err := g.link.do(ctx, request{Main: &g.main})
	return g.process, err
}

// Done is closed when the guest has ended.
func (g *Guest) Done() <-chan struct{} { return g.process.Done() }

// Close ends the guest, and with it all its processes and files.
func (g *Guest) Close() error {
	g.process.Kill()
	g.link.Close() // fails only the second time
	return nil
}

// Abort closes a guest that did not boot, and adds what its programs said.
func (g *Guest) Abort(err error) error {
	g.Close()
	return fmt.Errorf("%w\n%s", err, g.log)
}

// serviceEnded is the agent's last line. Nothing else of the log is trusted, since a page may have chosen it.
var serviceEnded = regexp.MustCompile(`(?m)^[\w./-]{1,100} ended: (exit status \d+|signal: [a-z ]{1,30})`)

// Cause says why a guest has ended by itself.
func (g *Guest) Cause() string {
	ended := g.process.Wait()
	if line := serviceEnded.FindString(g.log.String()); line != "" {
		return strings.TrimSpace(line)
	}
	slog.Warn("a rig's machine has stopped", "error", ended, "printed", g.log.String())
	if ended == nil {
		return "the server's log has what it printed"
	}
	return ended.Error()
}

// Pause stops or continues every program in the guest.
func (g *Guest) Pause(ctx context.Context, paused bool) error { return g.link.pause(ctx, paused) }

// Do runs a command, and returns its output.
func (g *Guest) Do(ctx context.Context, c Command) ([]byte, error) {
	return g.link.do(ctx, request{Command: c})
}

// Run is Do for a plain command.
func (g *Guest) Run(ctx context.Context, argv ...string) ([]byte, error) {
	return g.Do(ctx, Command{Argv: argv})
}

// Serve starts a program that the guest cannot do without.
func (g *Guest) Serve(ctx context.Context, argv ...string) error {
	_, err := g.Do(ctx, Command{Argv: argv, Service: true})
	return err
}

// Dial connects to an address in the guest.
func (g *Guest) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	return g.link.dial(ctx, address)
}

// Listen accepts the guest's connections to one of its own addresses.
func (g *Guest) Listen(ctx context.Context, address string) (net.Listener, error) {
	return g.link.listen(ctx, address)
}
