// Package driver is what a backend must offer to run rigs.
package driver

import (
	"context"
	"fmt"
	"image"
	"net"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

// Backend opens machines of one kind.
type Backend interface {
	Kind() rig.Kind
	// Probe is quick, and boots nothing.
	Probe(ctx context.Context) Probe
	// Open returns a machine that is ready. The context bounds only the boot, and
	// after an error nothing is left.
	Open(ctx context.Context, order Order) (Machine, error)
}

// Sweeper is a Backend whose machines can outlive a server that is killed.
type Sweeper interface {
	// Sweep removes the machines whose names start with a node's mark.
	Sweep(ctx context.Context, mark string) error
}

// Probe says whether this host can run a backend.
type Probe struct {
	Backend string `json:"backend"`
	// Label names the backend for people.
	Label string `json:"label"`
	rig.Kind
	Available bool `json:"available"`
	// Accelerated says that it is a virtual machine on the processor's own virtualization.
	Accelerated bool `json:"accelerated"`
	// Emulated says that its processor is simulated, so that it needs longer time limits.
	Emulated bool `json:"-"`
	// EnforcedEgress says that the machine reaches only what the allowlist names.
	EnforcedEgress bool `json:"enforced_egress"`
	// RequiresInstall says that it is unavailable for want of a program.
	RequiresInstall bool `json:"requires_install"`
	// InstallHint says what is missing, and how to get it.
	InstallHint string `json:"install_hint,omitempty"`
	Note        string `json:"note"`
}

// EmulationFactor stretches the time limits of a machine that is emulated.
const EmulationFactor = 6

// Order is the machine that is wanted.
type Order struct {
	// Name starts with the node's mark.
	Name string
	// Backend is the one that the probe named, and that the rig's record has.
	Backend string
	Egress  rig.Egress
	// DialRun connects to a port of a run of the rig's space, if one listens there. It may be nil.
	DialRun func(ctx context.Context, port uint16) (net.Conn, bool)
	// ServerPort is this server's, which no allowlist opens on this host.
	ServerPort string
	// Step is told what the boot is doing.
	Step func(string)
}

// Machine is a running rig. Only Done and Close may be called during another call.
type Machine interface {
	// Act returns a refusal for what it can put in its own words. Any other
	// error is shown as text from the rig.
	Act(ctx context.Context, a rig.Action) (Outcome, error)
	Display() rig.Size
	// Pause stops or resumes its processors.
	Pause(ctx context.Context, paused bool) error
	// Done is closed if it stops by itself.
	Done() <-chan struct{}
	// Close returns when it and its disk are gone.
	Close() error
}

// Explainer is a Machine that can say why it has stopped by itself.
type Explainer interface{ Cause() string }

// Outcome is what an action gave.
type Outcome struct {
	// Summary is in our own words, and holds nothing that the rig chose.
	Summary string
	// Content came from the rig, and Source says from what.
	Source, Content string
	// Page is the URL that a browser reports.
	Page string
	// Picture shows an area of the size Shown, in the units of coordinates.
	Picture image.Image
	Shown   rig.Size
	// Survey, if set, adds what the rig looks like after the action. It runs
	// while the action is being logged, so that neither waits for the other.
	Survey func(context.Context, *Outcome)
}

// Read returns the outcome of reading text, which may be none.
func Read(source, content string) Outcome {
	if content == "" {
		return Outcome{Summary: "nothing to report from the " + source}
	}
	return Outcome{Summary: "read the " + source, Source: source, Content: content}
}

// ErrAction refuses an action that the machine could not carry out.
var ErrAction = es.Refusal("rig_action_failed", "the action failed")

// Until repeats try until it succeeds, for what gives no signal when it is ready.
func Until(ctx context.Context, dead <-chan struct{}, try func() error) error {
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := try()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-dead:
			return fmt.Errorf("it stopped: %w", err)
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		}
	}
}
