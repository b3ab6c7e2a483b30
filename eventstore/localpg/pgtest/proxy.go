package pgtest

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

// readyAndIdle is how Postgres ends its answer outside a transaction.
var readyAndIdle = []byte("Z\x00\x00\x00\x05I")

// Proxy stands between a node and the test's database. It cuts only the node's
// side of a connection, like a network that fails without telling Postgres.
type Proxy struct {
	URL string
	// silent makes it swallow all traffic.
	silent atomic.Bool

	mu    sync.Mutex
	down  bool
	links map[net.Conn]net.Conn // the server's side, by the client's
	// orphans are the server's sides of connections that were cut.
	orphans []net.Conn
	trap    *Trap
}

// Trap loses the reply to one commit, or holds its request.
type Trap struct {
	marker   []byte
	thenDown bool
	release  chan struct{} // nil unless it holds
	sprung   atomic.Bool
}

// Sprung reports whether the request has come.
func (t *Trap) Sprung() bool { return t.sprung.Load() }

// NewProxy starts a proxy that ends with the test.
func NewProxy(t testing.TB, databaseURL string) *Proxy {
	config, err := pgconn.ParseConfig(databaseURL)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	through := url.URL{Scheme: "postgres", User: url.UserPassword(config.User, config.Password), Host: listener.Addr().String(), Path: config.Database, RawQuery: "sslmode=disable"}
	p := &Proxy{URL: through.String(), links: map[net.Conn]net.Conn{}}

	var accepting sync.WaitGroup
	accepting.Go(func() {
		network, address := pgconn.NetworkAddress(config.Host, config.Port)
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if !p.admit(client, network, address) {
				client.Close()
			}
		}
	})
	t.Cleanup(func() {
		listener.Close()
		accepting.Wait()
		p.Cut(true)
		p.Reap()
	})
	return p
}

func (p *Proxy) admit(client net.Conn, network, address string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.down {
		return false
	}
	server, err := net.Dial(network, address)
	if err == nil {
		p.links[client] = server
		p.relay(client, server)
	}
	return err == nil
}

func (p *Proxy) relay(client, server net.Conn) {
	var caught atomic.Pointer[Trap]
	go func() {
		defer p.hungUp(client)
		p.pump(client, func(request []byte) {
			if trap := p.catch(request); trap != nil && trap.release != nil {
				trap.sprung.Store(true)
				<-trap.release
			} else if trap != nil {
				caught.Store(trap)
			}
			_, _ = server.Write(request)
		})
	}()
	go func() {
		defer client.Close()
		p.pump(server, func(reply []byte) {
			switch trap := caught.Load(); {
			case trap == nil:
				_, _ = client.Write(reply)
			case bytes.HasSuffix(reply, readyAndIdle):
				trap.sprung.Store(true)
				p.Cut(trap.thenDown)
			}
		})
	}()
}

func (p *Proxy) catch(request []byte) (trap *Trap) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.trap != nil && bytes.Contains(request, p.trap.marker) {
		trap, p.trap = p.trap, nil
	}
	return trap
}

// hungUp passes on the end of a connection, unless it was cut.
func (p *Proxy) hungUp(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if server, ok := p.links[client]; ok {
		server.Close()
		delete(p.links, client)
	}
}

func (p *Proxy) pump(from net.Conn, handle func([]byte)) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if !p.silent.Load() {
			handle(buffer[:n])
		}
	}
}

// LoseReply lets the next request that contains marker commit, and then cuts.
func (p *Proxy) LoseReply(marker string, thenDown bool) *Trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trap = &Trap{marker: []byte(marker), thenDown: thenDown}
	return p.trap
}

// Delay holds the next request that contains marker, until it is released.
func (p *Proxy) Delay(marker string) (trap *Trap, release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	trap = &Trap{marker: []byte(marker), release: make(chan struct{})}
	p.trap = trap
	return trap, func() { close(trap.release) }
}

// Cut closes every connection, and refuses new ones if the proxy stays down.
func (p *Proxy) Cut(stayDown bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for client, server := range p.links {
		client.Close()
		p.orphans = append(p.orphans, server)
	}
	clear(p.links)
	p.down = stayDown
}

// Silence drops all traffic, and closes nothing.
func (p *Proxy) Silence() { p.silent.Store(true) }

// Mend takes connections again.
func (p *Proxy) Mend() {
	if p.silent.Swap(false) {
		p.Cut(false) // they have lost bytes
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = false
}

// Reap lets Postgres notice the connections that were cut.
func (p *Proxy) Reap() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, server := range p.orphans {
		server.Close()
	}
	p.orphans = nil
}
