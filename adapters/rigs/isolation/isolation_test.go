package isolation

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/vm"
)

func TestAutoNeverEmulatesAndVMNeverFallsBack(t *testing.T) {
	cause := errors.New("the cause")
	for _, c := range []struct {
		mode    Mode
		host    host
		backend string
		// unavailable and install say what the probe must.
		unavailable, install bool
	}{
		{mode: Auto, backend: accelerated},
		{mode: Auto, host: host{unaccelerated: cause}, backend: namespaces},
		{mode: Auto, host: host{missing: cause}, backend: namespaces},
		{mode: Auto, host: host{unbootable: cause}, backend: namespaces},
		{mode: "", host: host{unsupported: cause}, backend: namespaces},
		{mode: Namespace, backend: namespaces},
		{mode: VM, backend: accelerated},
		{mode: VM, host: host{unaccelerated: cause}, backend: emulated},
		{mode: VM, host: host{missing: cause}, backend: accelerated, unavailable: true, install: true},
		{mode: VM, host: host{missing: cause, unaccelerated: cause}, backend: emulated, unavailable: true, install: true},
		{mode: VM, host: host{unsupported: cause}, backend: emulated, unavailable: true},
	} {
		p := c.mode.choose(c.host)
		assert.Equal(t,
			[]any{c.backend, c.backend == accelerated, c.backend == emulated, c.unavailable, c.install},
			[]any{p.Backend, p.Accelerated, p.Emulated, p.InstallHint != "", p.RequiresInstall}, "%+v", c)
		assert.NotEmpty(t, p.Label)
		if c.host != (host{}) {
			assert.Contains(t, p.Note+p.InstallHint, "the cause")
		}
	}
	assert.ErrorContains(t, Mode("docker").Check(), `--rig-backend must be auto, vm or namespace, not "docker"`)
}

func TestOnlyAHostThatHasNeverBootedAMachineCountsAsUnableTo(t *testing.T) {
	if !vm.Supported {
		t.Skip("there are no virtual machines on this system")
	}
	after := func(outcome error) error { noteBoot(outcome); return Auto.inspect().unbootable }
	defer firstBoot.Store(nil)
	assert.NoError(t, after(context.Canceled))
	assert.ErrorContains(t, after(errors.New("the cause")), "the cause")
	assert.Equal(t, accelerated, VM.choose(host{unbootable: after(context.DeadlineExceeded)}).Backend)
	assert.NoError(t, after(nil))
	assert.NoError(t, after(errors.New("a passing failure")))
}
