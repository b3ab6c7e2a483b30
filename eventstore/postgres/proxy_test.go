package postgres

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

// proxy stands between a store and the test's database. It cuts only the
// store's side of a connection, like a network that fails without a word.
type proxy struct {
	url string

	mu      sync.Mutex
	down    bool
	clients []net.Conn
	trap    *trap
}

// trap loses the reply to the commit of a request that contains marker.
type trap struct {
	marker   []byte
	thenDown bool
	sprung   atomic.Bool
}

func newProxy(t *testing.T, databaseURL string) *proxy {
	config, err := pgconn.ParseConfig(databaseURL)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	through := url.URL{Scheme: "postgres", User: url.UserPassword(config.User, config.Password), Host: listener.Addr().String(), Path: config.Database, RawQuery: "sslmode=disable"}
	p := &proxy{url: through.String()}

	var servers []net.Conn
	var accepting sync.WaitGroup
	accepting.Go(func() {
		network, address := pgconn.NetworkAddress(config.Host, config.Port)
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if p.admit(client) {
				if server, err := new(net.Dialer).DialContext(t.Context(), network, address); err == nil {
					servers = append(servers, server)
					p.relay(client, server)
					continue
				}
			}
			_ = client.Close()
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		accepting.Wait()
		for _, server := range servers {
			_ = server.Close()
		}
	})
	return p
}

func (p *proxy) admit(client net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clients = append(p.clients, client)
	return !p.down
}

func (p *proxy) relay(client, server net.Conn) {
	var caught atomic.Pointer[trap]
	go pump(client, func(request []byte) {
		p.mu.Lock()
		if p.trap != nil && bytes.Contains(request, p.trap.marker) {
			caught.Store(p.trap)
			p.trap = nil
		}
		p.mu.Unlock()
		_, _ = server.Write(request)
	})
	go func() {
		defer client.Close()
		pump(server, func(reply []byte) {
			switch trap := caught.Load(); {
			case trap == nil:
				_, _ = client.Write(reply)
			case bytes.HasSuffix(reply, readyAndIdle):
				trap.sprung.Store(true)
				p.cut(trap.thenDown)
			}
		})
	}()
}

func pump(from net.Conn, handle func([]byte)) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		handle(buffer[:n])
	}
}

func (p *proxy) loseReply(marker string, thenDown bool) *trap {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trap = &trap{marker: []byte(marker), thenDown: thenDown}
	return p.trap
}

// cut closes every connection, and refuses new ones if the proxy stays down.
func (p *proxy) cut(stayDown bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, client := range p.clients {
		_ = client.Close()
	}
	p.clients, p.down = nil, stayDown
}

func (p *proxy) mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = false
}
