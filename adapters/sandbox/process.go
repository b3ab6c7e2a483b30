package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Process is a running program and all that it started.
type Process struct {
	cmd  *exec.Cmd
	kill context.CancelFunc
	done chan struct{}
	err  error
	// initPID is the host's id of a sandbox's first process.
	initPID int
}

// Start runs a program until it exits, the context ends or Kill is called.
func Start(ctx context.Context, spec Spec) (*Process, error) {
	if len(spec.Argv) == 0 {
		return nil, errors.New("a sandbox needs a program to run")
	}
	ctx, kill := context.WithCancel(ctx)
	command := confined
	if spec.Unconfined {
		command = unconfined
	}
	cmd, started, err := command(ctx, spec)
	if err != nil {
		kill()
		return nil, err
	}
	cmd.Stdin, cmd.WaitDelay = spec.Stdin, outputGrace
	p := &Process{cmd: cmd, kill: kill, done: make(chan struct{})}
	result := make(chan error)
	go func() {
		defer close(p.done)
		defer kill()
		// The kernel signals a child when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var printed output
		defer printed.finish()
		err := printed.connect(cmd, spec.Stdout, spec.Stderr)
		if err == nil {
			err = cmd.Start()
		}
		p.initPID = started()
		if result <- err; err != nil {
			return
		}
		exceeded := make(chan error, 1)
		go func() {
			exceeded <- spec.watch(ctx, p.initPID)
			kill()
		}()
		// A stray process that holds the input open does not make the program a failure.
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			p.err = err
		}
		kill()
		if err := <-exceeded; err != nil {
			p.err = err
		}
		if spec.Unconfined {
			_ = cmd.Cancel() // mostly nothing is left
		}
	}()
	if err := <-result; err != nil {
		return nil, err
	}
	return p, nil
}

// PID is the host's id of the outermost process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns nil, or mostly an *exec.ExitError, once the program has ended.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Kill ends the whole process tree, and returns when it is gone.
func (p *Process) Kill() {
	p.kill()
	<-p.done
}

// Pause stops or continues the program's process group, which in a sandbox is that of its first process.
func (p *Process) Pause(paused bool) error {
	group := cmp.Or(p.initPID, p.PID())
	if paused {
		return syscall.Kill(-group, syscall.SIGSTOP)
	}
	return syscall.Kill(-group, syscall.SIGCONT)
}

func unconfined(ctx context.Context, spec Spec) (_ *exec.Cmd, started func() (initPID int), _ error) {
	cmd := exec.CommandContext(ctx, spec.Argv[0], spec.Argv[1:]...)
	cmd.Dir, cmd.ExtraFiles, cmd.SysProcAttr = spec.Dir, spec.Files, attributes(false)
	cmd.Env = append([]string{"HOME=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}, spec.Env...)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd, func() int { return 0 }, nil
}

func confined(ctx context.Context, spec Spec) (_ *exec.Cmd, started func() (initPID int), _ error) {
	bwrap, err := bubblewrap()
	if err != nil {
		return nil, nil, err
	}
	mounts, err := spec.mounts()
	if err != nil {
		return nil, nil, err
	}
	root := os.Geteuid() == 0
	options, err := spec.options(mounts, func(i int) string {
		if root {
			return stage + strconv.Itoa(i)
		}
		return mounts[i].path
	})
	if err != nil {
		return nil, nil, err
	}
	// One pipe carries the options in, and another the id of the sandbox's init out.
	optionsTheirs, optionsOurs, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	info, infoTheirs, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, optionsOurs.Close(), optionsTheirs.Close())
	}
	next := 3 + len(spec.Files)
	argv := append([]string{bwrap, "--args", strconv.Itoa(next), "--info-fd", strconv.Itoa(next + 1), "--"}, spec.Argv...)
	if root {
		argv = asNobody(mounts, spec.Devices, argv)
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{"PATH=" + systemPath}, attributes(root)
	cmd.ExtraFiles = append(slices.Clone(spec.Files), optionsTheirs, infoTheirs)

	// Killing init empties the namespace before bubblewrap exits, so that nothing
	// outlives Wait. Killing bubblewrap would leave that for a moment later.
	var first *os.Process
	known := make(chan struct{})
	cmd.Cancel = func() error {
		if <-known; first == nil {
			return cmd.Process.Kill()
		}
		return first.Kill()
	}
	return cmd, func() int {
		defer close(known)
		defer info.Close()
		optionsTheirs.Close()
		infoTheirs.Close()
		// If either fails, bubblewrap has exited, and Wait says why.
		_, _ = io.WriteString(optionsOurs, strings.Join(options, "\x00")+"\x00")
		optionsOurs.Close()
		var said struct {
			PID int `json:"child-pid"`
		}
		if json.NewDecoder(info).Decode(&said) == nil && said.PID > 1 {
			first, _ = os.FindProcess(said.PID)
		}
		return said.PID
	}, nil
}
