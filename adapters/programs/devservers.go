package programs

import (
	"context"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/wardroom-mcp/wardroom/adapters/guest"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// DevServers leads rigs to what this node's confined runs serve on their own loopback.
type DevServers struct {
	mu      sync.Mutex
	running []*devHost
}

// devHost is one run's sandbox.
type devHost struct {
	workspace id.Workspace
	space     id.Space
	guest     *guest.Guest
	// ours are the addresses at which we listen in it. They would lend a rig the run's own ways out.
	ours []string
}

// add holds until the context ends.
func (d *DevServers) add(ctx context.Context, h *devHost) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running = append(d.running, h)
	context.AfterFunc(ctx, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.running = slices.DeleteFunc(d.running, func(other *devHost) bool { return other == h })
	})
}

// Dial connects to the newest run of a space that listens on a port, if there is one.
func (d *DevServers) Dial(ctx context.Context, w id.Workspace, s id.Space, port uint16) (net.Conn, bool) {
	d.mu.Lock()
	running := slices.Clone(d.running)
	d.mu.Unlock()
	for _, h := range slices.Backward(running) {
		if s == "" || h.workspace != w || h.space != s {
			continue
		}
		if conn, ok := h.dial(ctx, strconv.Itoa(int(port))); ok {
			return conn, true
		}
	}
	return nil, false
}

func (h *devHost) dial(ctx context.Context, port string) (net.Conn, bool) {
	if slices.Contains(h.ours, "127.0.0.1:"+port) {
		return nil, false
	}
	// A run can stop its sandbox's agent.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	// Node's servers often take localhost for ::1 alone.
	for _, host := range []string{"127.0.0.1", "::1"} {
		if conn, err := h.guest.Dial(ctx, "tcp", net.JoinHostPort(host, port)); err == nil {
			return conn, true
		}
	}
	return nil, false
}
