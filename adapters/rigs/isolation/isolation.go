// Package isolation chooses what contains a browser or a desktop: a virtual
// machine or a namespace sandbox. Either gives the same guest.
package isolation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/wardroom-mcp/wardroom/adapters/guest"
	"github.com/wardroom-mcp/wardroom/adapters/rigs/vm"
	"github.com/wardroom-mcp/wardroom/adapters/sandbox"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

// Mode is the value of --rig-backend. Empty is Auto.
type Mode string

// The modes.
const (
	Auto      Mode = "auto"
	VM        Mode = "vm"
	Namespace Mode = "namespace"
)

// The names of the backends.
const (
	namespaces  = "namespace-sandbox"
	accelerated = "qemu-kvm"
	emulated    = "qemu-tcg"
)

// Check refuses an unknown mode.
func (m Mode) Check() error {
	if !slices.Contains([]Mode{"", Auto, VM, Namespace}, m) {
		return fmt.Errorf("--rig-backend must be auto, vm or namespace, not %q", string(m))
	}
	return nil
}

// host is what stands in the way of a virtual machine.
type host struct{ unsupported, missing, unaccelerated, unbootable error }

// firstBoot is the outcome of the first accelerated boot, or of any that has succeeded since.
// Only a boot shows that /dev/kvm and the kernel work, and a host on which they do not must still get rigs.
var firstBoot atomic.Pointer[error]

func noteBoot(err error) {
	switch {
	case err == nil:
		firstBoot.Store(&err)
	case !errors.Is(err, context.Canceled):
		err = fmt.Errorf("the first one did not boot: %.500s", err.Error())
		firstBoot.CompareAndSwap(nil, &err)
	}
}

func (m Mode) inspect() host {
	switch {
	case m == Namespace:
		return host{}
	case !vm.Supported:
		return host{unsupported: errors.New("virtual machines need Linux on x86-64")}
	}
	return host{missing: vm.Missing(), unaccelerated: vm.Acceleration(), unbootable: *cmp.Or(firstBoot.Load(), new(error))}
}

// choose never falls back from VM, and never emulates unless asked to.
func (m Mode) choose(h host) driver.Probe {
	sandboxed := driver.Probe{Backend: namespaces, Label: "on the host's kernel, not a VM"}
	if m == Namespace {
		return sandboxed
	}
	if obstacle := cmp.Or(h.unsupported, h.unaccelerated, h.missing, h.unbootable); obstacle != nil && m != VM {
		sandboxed.Note = "no VM: " + obstacle.Error()
		return sandboxed
	}
	p := driver.Probe{Backend: accelerated, Label: "QEMU virtual machine, accelerated", Accelerated: true}
	if slow := cmp.Or(h.unsupported, h.unaccelerated); slow != nil {
		p = driver.Probe{Backend: emulated, Label: "QEMU virtual machine, not accelerated", Emulated: true, Note: "emulated: " + slow.Error()}
	}
	if h.unsupported != nil {
		p.InstallHint = h.unsupported.Error() + "; serve with --rig-backend auto"
	} else if h.missing != nil {
		p.InstallHint, p.RequiresInstall = h.missing.Error(), true
	}
	return p
}

var sandboxWorks atomic.Bool

// Probe says which backend a guest with these programs would get, and whether it can run.
func (m Mode) Probe(ctx context.Context, kind rig.Kind, note string, needs ...guest.Need) driver.Probe {
	p := m.choose(m.inspect())
	p.Kind, p.EnforcedEgress, p.Note = kind, true, strings.TrimSuffix(note+"; "+p.Note, "; ")
	if !sandboxWorks.Load() {
		if err := sandbox.Probe(ctx); err != nil {
			p.InstallHint, p.RequiresInstall = err.Error(), errors.Is(err, sandbox.ErrNotInstalled)
			return p
		}
		sandboxWorks.Store(true)
	}
	var missing []string
	for _, need := range needs {
		if need.Path() == "" {
			missing = append(missing, need.Package)
		}
	}
	if missing != nil && p.InstallHint == "" {
		p.InstallHint = "install " + strings.Join(slices.Compact(missing), ", ") + " (as Debian names them), or run `make needs-rigs`"
		p.RequiresInstall = true
	}
	p.Available = p.InstallHint == ""
	return p
}

// Start returns an empty guest on the order's backend, whose programs get these variables.
func Start(ctx context.Context, surface rig.Surface, order driver.Order, env ...string) (*guest.Guest, error) {
	switch order.Backend {
	case namespaces:
		order.Step("starting the sandbox")
		return guest.Start(env...)
	case accelerated, emulated:
		order.Step("booting the virtual machine")
		g, err := vm.Machine{MemoryMB: surface.MemoryMB(), Processors: surface.Processors(), Accelerated: order.Backend == accelerated, Env: env}.Start(ctx)
		if order.Backend == accelerated {
			noteBoot(err)
		}
		return g, err
	}
	return nil, fmt.Errorf("there is no backend %q", order.Backend)
}
