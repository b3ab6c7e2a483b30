package programs

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wardroom-mcp/wardroom/adapters/egress"
	"github.com/wardroom-mcp/wardroom/adapters/guest"
	"github.com/wardroom-mcp/wardroom/adapters/sandbox"
	"github.com/wardroom-mcp/wardroom/domain/address"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/run"
)

// door is the address, on a sandbox's own loopback, of its proxy, the server's tools and the gateway.
const door = "127.0.0.1:9031"

// maxRefusals bounds the refused hosts that one sandbox reports.
const maxRefusals = 50

// network is what one sandbox may reach.
type network struct {
	workspace id.Workspace
	// public are hosts of our own lists, which may lead only to the internet.
	public []string
	// allowed returns the operator's list. It is nil for a run without the capability network.
	allowed    func(context.Context, id.Workspace) (run.Hosts, error)
	serverPort string
	// servers, if set, opens the sandbox's own ports to the rigs of space.
	servers *DevServers
	space   id.Space
	// local answers at the door itself.
	local http.Handler
	// refused is told of each refused destination once, and never by two goroutines at a time.
	refused func(why string)

	mu       sync.Mutex
	reported []string
}

func (l Launcher) network(w id.Workspace, refused func(string)) *network {
	n := &network{workspace: w, public: run.Registries, allowed: l.Hosts, refused: refused}
	if server, err := url.Parse(l.URL); err == nil {
		n.serverPort = server.Port()
	}
	return n
}

func proxyVariables() (env []string) {
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		env = append(env, name+"=http://"+door)
	}
	const own = "localhost,127.0.0.1,::1"
	host, port, _ := strings.Cut(door, ":")
	// Node, Yarn and Java read the usual variables only when told to, or never.
	java := fmt.Sprintf("-Dhttp.proxyHost=%[1]s -Dhttp.proxyPort=%[2]s -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]s", host, port)
	return append(env, "no_proxy="+own, "NO_PROXY="+own, "NODE_USE_ENV_PROXY=1", "YARN_HTTP_PROXY=http://"+door, "YARN_HTTPS_PROXY=http://"+door,
		"GRADLE_OPTS="+java, "MAVEN_OPTS="+java)
}

// launch starts a confined program with the network n, or with none. stop ends the proxy.
func launch(ctx context.Context, spec sandbox.Spec, n *network) (_ *sandbox.Process, stop func(), err error) {
	if n != nil {
		spec.Env = slices.Concat(spec.Env, proxyVariables())
	}
	g, err := guest.Open(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	serving, cancel := context.WithCancel(ctx)
	stop = func() {
		cancel()
		g.Close()
		if n != nil {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.refused = func(string) {}
		}
	}
	if n != nil {
		err = n.open(serving, g)
	}
	var p *sandbox.Process
	if err == nil {
		p, err = g.Main(ctx)
	}
	if err != nil {
		stop()
		return nil, nil, err
	}
	return p, stop, nil
}

// open serves the door, and each allowed port of the host under its own number.
func (n *network) open(ctx context.Context, g *guest.Guest) error {
	listener, err := g.Listen(ctx, door)
	if err != nil {
		return err
	}
	// Loopback is the sandbox's own, also for a client that sends it to the proxy.
	go egress.Proxy{Local: n.local, Dial: func(ctx context.Context, _, target string) (net.Conn, error) {
		host, port, _ := net.SplitHostPort(target) // dial refuses what is malformed
		if !address.Loopback(host) {
			return n.dial(ctx, "tcp", target)
		}
		conn, err := g.Dial(ctx, "tcp", target)
		if err != nil {
			return nil, n.refuse(host, port, "is the sandbox's own, and nothing listens there", "localhost:"+port)
		}
		return conn, nil
	}}.Serve(ctx, listener)

	list, err := n.list(ctx)
	if err != nil {
		return err
	}
	taken := []string{door}
	for _, entry := range list.Allowed {
		host, port, _ := strings.Cut(entry, ":")
		if inside := "127.0.0.1:" + port; address.Loopback(host) && !slices.Contains(taken, inside) {
			if listener, err = g.Listen(ctx, inside); err != nil {
				return err
			}
			taken = append(taken, inside)
			go egress.Proxy{Dial: n.dial}.Forward(ctx, listener, entry)
		}
	}
	if n.servers != nil {
		n.servers.add(ctx, &devHost{n.workspace, n.space, g, taken})
	}
	return nil
}

func (n *network) list(ctx context.Context) (run.Hosts, error) {
	if n.allowed == nil {
		return run.Hosts{}, nil
	}
	return n.allowed(ctx, n.workspace)
}

// dial reads the list each time, so that allowing a host helps a run that is working.
func (n *network) dial(ctx context.Context, _, target string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(target)
	if err != nil {
		return nil, egress.Refusal("the destination must be host:port")
	}
	list, err := n.list(ctx)
	if err != nil {
		return nil, egress.Refusal("the allowlist cannot be read just now")
	}
	listed := list.Allows(host, port)
	if !listed && !run.Opens(n.public, host, port) {
		return nil, n.refuse(host, port, "is not on the allowlist", host)
	}
	return egress.Dial(ctx, target, func(to netip.AddrPort) error { return n.check(list, listed, host, to) })
}

// check lets a name lead into a private network only if the operator listed it,
// and to this host or its link only if that very address is listed.
func (n *network) check(list run.Hosts, listed bool, host string, to netip.AddrPort) error {
	ip, port := to.Addr().Unmap(), strconv.Itoa(int(to.Port()))
	switch zone := address.ZoneOf(ip); {
	case port == n.serverPort && isOwn(ip):
		return egress.Refusal("the server is reached at WARDROOM_URL, and only for its tools")
	case zone == address.Public, zone == address.Private && listed, list.Allows(ip.String(), port), listed && address.Loopback(host):
		return nil
	}
	return n.refuse(host, port, "leads to "+ip.String()+", which is not on the internet", net.JoinHostPort(ip.String(), port))
}

func isOwn(ip netip.Addr) bool {
	own, _ := net.InterfaceAddrs() // without them, loopback is still known
	return address.ZoneOf(ip) == address.Host || slices.ContainsFunc(own, func(a net.Addr) bool { return strings.HasPrefix(a.String(), ip.String()+"/") })
}

// refuse names the command that allows an entry, if the entry is one that can be pasted safely.
func (n *network) refuse(host, port, why, entry string) error {
	why = fmt.Sprintf("%.300q %s", net.JoinHostPort(host, port), why)
	if _, err := (run.Host{Host: entry}).Allow(run.Hosts{}); n.allowed == nil {
		why += "; the agent lacks the capability network"
	} else if err == nil {
		why += fmt.Sprintf("; to allow it: wardroom run allow %s --workspace %s", entry, n.workspace)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.reported) < maxRefusals && !slices.Contains(n.reported, why) {
		n.reported = append(n.reported, why)
		n.refused("refused: " + why)
	}
	return egress.Refusal(why)
}
