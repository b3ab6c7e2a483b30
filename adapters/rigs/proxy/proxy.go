// Package proxy is the only way out of a browser or a desktop. It leads to the
// servers that the runs of the rig's space have started, and to the allowlist.
package proxy

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/wardroom-mcp/wardroom/adapters/egress"
	"github.com/wardroom-mcp/wardroom/adapters/guest"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/address"
)

// Where a guest finds its proxy, on its own loopback.
const (
	Port    = "3128"
	Address = "127.0.0.1:" + Port
)

const (
	errNotAllowed = egress.Refusal("the host is not on the workspace's allowlist")
	errNoServer   = egress.Refusal("no working run of this rig's space listens on that port, and the host is not on the workspace's allowlist")
	errDesktop    = egress.Refusal("a desktop reaches only its own servers and those of its space's working runs, at localhost, and none listens there")
	errThisHost   = egress.Refusal("that address belongs to the server's own host or link, which only localhost or the address itself on the allowlist opens")
	errOwnPort    = egress.Refusal("a rig may not call the server that runs it")
)

// Proxy serves one rig.
type Proxy driver.Order

// Start serves a browser's guest until that ends. Its own loopback stays closed to pages, since the driver listens there.
func (p Proxy) Start(ctx context.Context, g *guest.Guest) error { return serve(ctx, g, p.dial) }

// StartForDesktop has no allowlist. The desktop's own servers come first, as they would without a proxy.
func (p Proxy) StartForDesktop(ctx context.Context, g *guest.Guest) error {
	return serve(ctx, g, func(ctx context.Context, _, target string) (net.Conn, error) {
		host, port, _ := net.SplitHostPort(target) // what is malformed is not local
		if number, _ := strconv.Atoi(port); address.Loopback(host) && strconv.Itoa(number) != Port {
			if conn, err := g.Dial(ctx, "tcp", target); err == nil {
				return conn, nil
			}
		}
		if conn, ok := p.dialRun(ctx, host, port); ok {
			return conn, nil
		}
		return nil, errDesktop
	})
}

func serve(ctx context.Context, g *guest.Guest, dial func(ctx context.Context, network, target string) (net.Conn, error)) error {
	listener, err := g.Listen(ctx, Address)
	if err != nil {
		return err
	}
	serving, stop := context.WithCancel(context.Background())
	go egress.Proxy{Dial: dial}.Serve(serving, listener)
	go func() { <-g.Done(); stop() }()
	return nil
}

// Local reports whether a host may mean a run's sandbox.
func Local(host string) bool {
	return slices.Contains([]string{"localhost", "127.0.0.1", "::1", "0.0.0.0"}, host) || strings.HasSuffix(host, ".localhost")
}

// Allows reports whether a destination is on the allowlist or is a run's server.
func (p Proxy) Allows(ctx context.Context, host, port string) bool {
	if p.Egress.Allows(host) {
		return true
	}
	conn, ok := p.dialRun(ctx, host, port)
	if ok {
		conn.Close()
	}
	return ok
}

func (p Proxy) dialRun(ctx context.Context, host, port string) (net.Conn, bool) {
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || p.DialRun == nil || !Local(host) {
		return nil, false
	}
	return p.DialRun(ctx, uint16(number))
}

// dial checks the name before it is looked up, and then the address.
func (p Proxy) dial(ctx context.Context, _, target string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(target)
	if err != nil {
		return nil, errNotAllowed
	}
	switch conn, ok := p.dialRun(ctx, host, port); {
	case ok:
		return conn, nil
	case !p.Egress.Allows(host) && Local(host):
		return nil, errNoServer
	case !p.Egress.Allows(host):
		return nil, errNotAllowed
	}
	if strings.HasSuffix(host, ".localhost") {
		host = "localhost"
	}
	return egress.Dial(ctx, net.JoinHostPort(host, port), func(to netip.AddrPort) error { return p.check(host, to) })
}

// check keeps whoever controls an allowed name from pointing it at this host.
func (p Proxy) check(host string, to netip.AddrPort) error {
	ip := to.Addr().Unmap()
	zone := address.ZoneOf(ip)
	inner := zone == address.Host
	switch {
	case inner && strconv.Itoa(int(to.Port())) == p.ServerPort:
		return errOwnPort
	case inner && host == "localhost", slices.Contains(p.Egress.Hosts, ip.String()):
		return nil
	case inner || zone == address.Link:
		return errThisHost
	}
	return nil
}
