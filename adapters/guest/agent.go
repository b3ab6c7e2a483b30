package guest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
)

// Self is where a guest finds this program. Started there, it is the agent.
const Self = "/run/wardroom-guest"

// This is in init so that any program that can open a guest can also be its agent.
func init() {
	if len(os.Args) == 1 && os.Args[0] == Self {
		serve()
		syscall.Exit(0)
	}
}

// request is sent on a connection of its own. One field says what is wanted.
type request struct {
	Dial   string         `json:"dial,omitempty"`
	Listen string         `json:"listen,omitempty"`
	Signal syscall.Signal `json:"signal,omitempty"`
	Main   *mainProgram   `json:"main,omitempty"`
	Command
}

// Command is a program to run in the guest.
type Command struct {
	Argv  []string `json:"argv,omitempty"`
	Stdin string   `json:"stdin,omitempty"`
	// Service keeps running, and the guest ends when it does.
	Service bool `json:"service,omitempty"`
	// Detach is for a program that leaves a child behind, which would hold its output open.
	Detach bool `json:"detach,omitempty"`
}

type reply struct {
	Stdout []byte `json:"stdout,omitempty"`
	Error  string `json:"error,omitempty"`
}

func serve() {
	file := os.NewFile(3, "control")
	control, err := unixConn(file)
	for err == nil {
		if file, err = receiveFile(control); err == nil && file != nil {
			go answer(file)
		}
	}
}

func answer(file *os.File) {
	conn, err := unixConn(file)
	if err != nil {
		return
	}
	defer conn.Close()
	var r request
	if json.NewDecoder(conn).Decode(&r) != nil {
		return
	}
	ctx := untilHangUp(conn)
	var done reply
	var socket *os.File
	switch {
	case r.Main != nil:
		var exit func()
		if exit, err = r.Main.start(); err == nil {
			defer exit() // after the reply
		}
	case r.Dial != "":
		socket, err = fileOf(net.Dial("tcp", r.Dial))
	case r.Listen != "":
		socket, err = fileOf(net.Listen("tcp", r.Listen))
	case r.Signal != 0:
		err = syscall.Kill(-1, r.Signal) // the guest's own namespace, but for init and the agent
	default:
		done.Stdout, err = r.run(ctx)
	}
	if err != nil {
		done.Error = err.Error()
	}
	if sendFile(conn, socket) == nil {
		_ = json.NewEncoder(conn).Encode(done) // the server reports a missing reply
	}
}

// untilHangUp ends when the server hangs up, which is how it cancels a request.
func untilHangUp(conn io.Reader) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	go func() { _, _ = io.Copy(io.Discard, conn); cancel() }()
	return ctx
}

func fileOf(socket io.Closer, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return socket.(interface{ File() (*os.File, error) }).File()
}

func (c Command) run(ctx context.Context) ([]byte, error) {
	if c.Service {
		cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
		cmd.Stderr = os.Stderr
		if err := cmd.Start(); err != nil {
			return nil, err
		}
		go func() {
			_ = cmd.Wait() // the state says how
			fmt.Fprintf(os.Stderr, "\n%s ended: %s\n", c.Argv[0], cmd.ProcessState)
			syscall.Exit(1)
		}()
		return nil, nil
	}
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	if cmd.Stdin = strings.NewReader(c.Stdin); c.Detach {
		return nil, cmd.Run()
	}
	stdout, stderr := &driver.Capped{Limit: maxReply / 2}, &driver.Capped{Limit: maxLog}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("%s: %w: %s", c.Argv[0], err, stderr)
	}
	// xdotool skips a key that it does not know, and still succeeds.
	if bytes.Contains(stderr.Bytes(), []byte("No such key name")) {
		return nil, errors.New(stderr.String())
	}
	return stdout.Bytes(), nil
}
