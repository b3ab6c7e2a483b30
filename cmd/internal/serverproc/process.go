// Package serverproc runs the real wardroom binary, for benchmarks and for
// tests that kill it.
package serverproc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Process is a running program and what it has printed.
type Process struct {
	Output *Transcript
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // set before exited closes
}

// PID is the id of the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Command prepares a program, without the WARDROOM_* variables of whoever runs it.
func Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "WARDROOM_") })
	return cmd
}

// Launch starts a command. Output that has nowhere else to go is kept.
func Launch(cmd *exec.Cmd) (*Process, error) {
	p := &Process{Output: NewTranscript(), cmd: cmd, exited: make(chan struct{})}
	captured := cmd.Stdout == nil
	if captured {
		cmd.Stdout = p.Output
	}
	if cmd.Stderr == nil {
		cmd.Stderr = p.Output
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.err = cmd.Wait()
		if captured {
			p.Output.Close()
		}
		close(p.exited)
	}()
	return p, nil
}

// Signal sends a signal, unless the process has exited.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Wait returns how the process exited.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-p.exited:
		return p.err
	case <-ctx.Done():
		return fmt.Errorf("process %d has not exited: %w", p.cmd.Process.Pid, ctx.Err())
	}
}

// Kill is kill -9, and returns when the process is gone.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}
