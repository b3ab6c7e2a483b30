// Package vm boots a guest in QEMU, which itself runs in a sandbox. The guest has a
// kernel of its own, the host's system folders read-only, and no network device.
package vm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"github.com/wardroom-mcp/wardroom/adapters/guest"
	"github.com/wardroom-mcp/wardroom/adapters/sandbox"
)

const (
	qemu      = "qemu-system-x86_64"
	kvmDevice = "/dev/kvm"
	// fontCache saves a guest from reading every font at each boot.
	fontCache = "/var/cache/fontconfig"
)

// What QEMU may need of a machine's memory for itself. Emulation also keeps the code that it has translated.
const (
	overheadMB    = 256
	translationMB = 256
)

// Supported reports whether this system could have virtual machines at all.
const Supported = runtime.GOOS == "linux" && runtime.GOARCH == "amd64"

// Missing says what must be installed before a machine can boot, if anything.
func Missing() error {
	if _, ok := sandbox.LookPath(qemu); !ok {
		return errors.New("install qemu-system-x86 (as Debian names it), or run `make needs-rigs`")
	}
	_, err := findKernel(kernelRoots)
	return err
}

// Acceleration says why machines would be emulated, if they would.
var Acceleration = sync.OnceValue(func() error {
	// There are kinds of KVM that work in software, and cannot boot a stock kernel at speed.
	if cpu, _ := os.ReadFile("/proc/cpuinfo"); !regexp.MustCompile(`(?m)^flags.* (vmx|svm)\b`).Match(cpu) {
		return errors.New("the processor offers no virtualization")
	}
	p, err := sandbox.Start(context.Background(), sandbox.Spec{Argv: []string{"sh", "-c", ": <>" + kvmDevice}, Devices: []string{kvmDevice}})
	if err != nil || p.Wait() != nil {
		return errors.New(kvmDevice + " cannot be opened; add the server's user to its group, and restart")
	}
	return nil
})

// Machine is what to boot.
type Machine struct {
	// MemoryMB covers QEMU, the guest's memory and its files.
	MemoryMB, Processors int
	Accelerated          bool
	Env                  []string
}

// Start returns an empty guest. The context bounds only the boot.
func (m Machine) Start(ctx context.Context) (*guest.Guest, error) {
	k, err := findKernel(kernelRoots)
	if err != nil {
		return nil, err
	}
	spec := sandbox.Spec{Limits: sandbox.Limits{MemoryMB: m.MemoryMB}}
	if m.Accelerated {
		spec.Devices = []string{kvmDevice}
	}
	p := m.plan()
	if slices.Contains(p.Shares, fontCache) {
		spec.ReadOnly = []string{fontCache}
	}
	// The kernel is copied, since the sandbox's user may not be able to read the host's.
	image, err := unnamedFile(func(to io.Writer) error {
		data, err := os.ReadFile(k.image)
		if err == nil {
			_, err = to.Write(data)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	defer image.Close()
	initramfs, err := unnamedFile(func(to io.Writer) error { return writeInitramfs(ctx, to, k, p) })
	if err != nil {
		return nil, err
	}
	defer initramfs.Close()
	spec.Argv, spec.Files = m.argv(p), []*os.File{image, initramfs}
	return guest.StartMachine(ctx, spec, !m.Accelerated)
}

func (m Machine) guestMB() int {
	if m.Accelerated {
		return m.MemoryMB - overheadMB
	}
	return m.MemoryMB - overheadMB - translationMB
}

// plan shares folders of QEMU's sandbox, whose /etc has none of the host's secrets.
func (m Machine) plan() plan {
	p := plan{Env: sandbox.Environment(m.Env), ScratchMB: m.guestMB() / 2, Shares: []string{"/etc"}, Links: map[string]string{
		"/dev/fd": "/proc/self/fd", "/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2",
	}}
	for _, path := range sandbox.SystemPaths() {
		if target, err := os.Readlink(path); err == nil {
			p.Links[path] = target
		} else if _, ok := readable(path); ok {
			p.Shares = append(p.Shares, path)
		}
	}
	if _, ok := readable(fontCache); ok {
		p.Shares = append(p.Shares, fontCache)
	}
	return p
}

// argv finds the kernel at descriptor 3, the initramfs at 4 and the channel at 5.
func (m Machine) argv(p plan) []string {
	options := "console=ttyS0 loglevel=1 panic=-1 rdinit=" + initPath + " LD_LIBRARY_PATH=" + librariesPath
	accelerator, processor, count := "kvm", "host", min(m.Processors, runtime.NumCPU())
	if !m.Accelerated {
		// On a busy host, several emulated processors spend most of their time waiting for each other.
		accelerator, processor, count = fmt.Sprintf("tcg,tb-size=%d", translationMB), "max,la57=off", 1
		// An emulated processor does not speculate, and a busy host makes its timers look broken.
		options += " mitigations=off no_timer_check tsc=reliable nowatchdog cryptomgr.notests init_on_alloc=0"
	}
	argv := []string{
		qemu, "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none", "-serial", "stdio",
		"-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny",
		"-machine", "q35,sata=off,smbus=off,vmport=off", "-accel", accelerator, "-cpu", processor,
		"-smp", strconv.Itoa(count), "-m", strconv.Itoa(m.guestMB()),
		"-kernel", "/proc/self/fd/3", "-initrd", "/proc/self/fd/4", "-append", options,
		"-chardev", "socket,id=channel,fd=5", "-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=channel",
	}
	for i, path := range p.Shares {
		argv = append(argv, "-virtfs", fmt.Sprintf("local,id=share%d,mount_tag=%[1]d,path=%s,security_model=none,readonly=on,multidevs=remap", i, path))
	}
	return argv
}

// unnamedFile returns a file that not even a killed server leaves behind.
func unnamedFile(write func(io.Writer) error) (*os.File, error) {
	file, err := os.CreateTemp("", "wardroom-vm-")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.Remove(file.Name()), file.Chmod(0o444), write(file)); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
