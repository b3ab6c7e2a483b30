// Package esdbtest gives each test an empty log in EventStoreDB.
//
// Unless WARDROOM_TEST_EVENTSTORE_URL names a real server, that is a stand-in:
// a gRPC server in this process, which keeps its events in memory. It was
// written from KurrentDB's documentation and source, and has never been
// compared with a running server.
package esdbtest

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/gossip"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
)

// Log is an empty log.
type Log struct {
	URL string
	// StandIn is nil on a real server.
	StandIn *Cluster
}

// Real reports whether tests run on a real server.
func Real() bool { return realURL() != "" }

func realURL() string { return os.Getenv("WARDROOM_TEST_EVENTSTORE_URL") }

// New returns an empty log. On a real server its events stay behind.
func New(t testing.TB) Log {
	if url := realURL(); url != "" {
		joint := map[bool]string{false: "?", true: "&"}[strings.Contains(url, "?")]
		return Log{URL: url + joint + "streamPrefix=test_" + rand.Text()}
	}
	c := Start(t, Options{})
	return Log{c.URL(), c}
}

// Options shape a stand-in.
type Options struct {
	// Followers stand beside the leader.
	Followers int
	// Certificate turns TLS on, and with it the check of Login ("user:password").
	Certificate *tls.Certificate
	Login       string
}

// Cluster is the stand-in. Its members share one log, which outlives their restarts.
type Cluster struct {
	Options
	members []*member

	mu sync.Mutex
	log
	leader   *member
	lost     int    // replies to appends that are still to be lost
	refusing string // a type of event whose appends time out
}

// Start starts a stand-in that ends with the test.
func Start(t testing.TB, options Options) *Cluster {
	c := &Cluster{Options: options}
	c.Empty()
	for range options.Followers + 1 {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		c.members = append(c.members, &member{cluster: c, port: listener})
	}
	c.leader = c.members[0]
	c.Resume()
	for _, m := range c.members {
		go m.accept()
	}
	t.Cleanup(func() {
		c.Halt()
		for _, m := range c.members {
			m.port.Close()
		}
	})
	return c
}

// URL names some members by their number, or all.
func (c *Cluster) URL(members ...int) string {
	var hosts []string
	for i, m := range c.members {
		if len(members) == 0 || slices.Contains(members, i) {
			hosts = append(hosts, m.port.Addr().String())
		}
	}
	if c.Certificate != nil {
		return "esdb://" + c.Login + "@" + strings.Join(hosts, ",") + "?tls=true"
	}
	return "esdb://" + strings.Join(hosts, ",") + "?tls=false"
}

// Halt stops every member, and cuts their connections.
func (c *Cluster) Halt() {
	for _, m := range c.members {
		c.mu.Lock()
		server := m.server
		m.server = nil
		c.mu.Unlock()
		if server != nil {
			server.Stop()
		}
	}
}

// Resume starts the members again.
func (c *Cluster) Resume() {
	options := []grpc.ServerOption{grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true})}
	if c.Certificate != nil {
		options = append(options, grpc.Creds(credentials.NewServerTLSFromCert(c.Certificate)))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.members {
		server, door := grpc.NewServer(options...), &door{Listener: m.port, arrivals: make(chan net.Conn), closed: make(chan struct{})}
		streams.RegisterStreamsServer(server, streamsService{member: m})
		gossip.RegisterGossipServer(server, gossipService{cluster: c})
		m.server, m.door = server, door
		go server.Serve(door) //nolint:errcheck // it ends with Halt
	}
}

// Elect makes the next member the leader. The old one goes on answering, and
// learns of no further event.
func (c *Cluster) Elect() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.leader.replicated = len(c.all)
	c.leader = c.members[(slices.Index(c.members, c.leader)+1)%len(c.members)]
	c.wake()
}

// Empty loses every event, as a server without a volume does.
func (c *Cluster) Empty() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log = newLog()
}

// LoseReplies lets the next appends commit, and then fails them.
func (c *Cluster) LoseReplies(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lost = n
}

// RepliesToLose returns how many of those are still to come.
func (c *Cluster) RepliesToLose() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lost
}

// Refuse makes appends with a type of event time out; "" ends that.
func (c *Cluster) Refuse(eventType string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refusing = eventType
}
