package serverproc

import (
	"context"
	"fmt"
	"syscall"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
)

// Server is a `wardroom serve` process, and the operator's client for it.
type Server struct {
	*Process
	remote.Client
	Data string
}

// Serve starts a server on a free port, and returns once it takes calls. ctx
// bounds only the start.
func Serve(ctx context.Context, binary, data string, flags ...string) (*Server, error) {
	cmd := Command(binary, append([]string{"serve", "--data", data, "--addr", "127.0.0.1:0"}, flags...)...)
	// Its own group keeps a Ctrl-C for the parent from counting as a first signal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p, err := Launch(cmd)
	if err != nil {
		return nil, err
	}
	s := &Server{Process: p, Data: data}
	if _, err = p.Output.Await(ctx, `is serving at`); err == nil {
		s.Client, err = remote.InFolder(data)
	}
	if err != nil {
		p.Kill()
		return nil, fmt.Errorf("start %s: %w", binary, err)
	}
	return s, nil
}

// Stop shuts the server down gracefully, or kills it when ctx ends.
func (s *Server) Stop(ctx context.Context) error {
	s.Signal(syscall.SIGTERM)
	if err := s.Wait(ctx); err != nil {
		s.Kill()
		return fmt.Errorf("stop the server: %w\n%s", err, s.Output)
	}
	return nil
}
