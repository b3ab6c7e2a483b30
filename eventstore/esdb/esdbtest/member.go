package esdbtest

import (
	"context"
	"encoding/base64"
	"net"
	"slices"
	"strconv"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/gossip"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// member is one node of a cluster, whose lock guards it.
type member struct {
	cluster *Cluster
	// port stays open during a halt, so that nothing else can take its number.
	port   net.Listener
	server *grpc.Server // nil during a halt
	door   *door
	// replicated is how many events it has while it does not lead.
	replicated int
}

func (m *member) accept() {
	for {
		conn, err := m.port.Accept()
		if err != nil {
			return
		}
		m.cluster.mu.Lock()
		door := m.door
		m.cluster.mu.Unlock()
		select {
		case door.arrivals <- conn:
		case <-door.closed:
			conn.Close()
		}
	}
}

// door is a member's port for one life of its server.
type door struct {
	net.Listener
	arrivals chan net.Conn
	closed   chan struct{}
}

func (d *door) Accept() (net.Conn, error) {
	select {
	case conn := <-d.arrivals:
		return conn, nil
	case <-d.closed:
		return nil, net.ErrClosed
	}
}

func (d *door) Close() error {
	close(d.closed)
	return nil
}

func (m *member) endpoint() *gossip.EndPoint {
	address := m.port.Addr().(*net.TCPAddr)
	return &gossip.EndPoint{Address: address.IP.String(), Port: uint32(address.Port)}
}

// admit checks a call's login and its wish for the leader. It needs the lock.
func (m *member) admit(call grpc.ServerStream) error {
	c := m.cluster
	sent := func(header, value string) bool {
		return slices.Contains(metadata.ValueFromIncomingContext(call.Context(), header), value)
	}
	if c.Certificate != nil && !sent("authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(c.Login))) {
		return status.Error(codes.Unauthenticated, "Unauthenticated")
	}
	if m != c.leader && sent("requires-leader", "true") {
		leader := c.leader.endpoint()
		call.SetTrailer(metadata.Pairs("exception", "not-leader", "leader-endpoint-host", leader.Address, "leader-endpoint-port", strconv.Itoa(int(leader.Port))))
		return status.Error(codes.NotFound, "Leader info available")
	}
	return nil
}

// sees returns the part of some events that the member has. It needs the lock.
func (m *member) sees(events []*event) []*event {
	if c := m.cluster; m != c.leader && m.replicated < len(c.all) {
		end, _ := find(events, c.all[m.replicated].CommitPosition)
		return events[:end]
	}
	return events
}

type gossipService struct {
	gossip.UnimplementedGossipServer
	cluster *Cluster
}

func (g gossipService) Read(context.Context, *shared.Empty) (*gossip.ClusterInfo, error) {
	g.cluster.mu.Lock()
	defer g.cluster.mu.Unlock()
	info := &gossip.ClusterInfo{}
	for _, m := range g.cluster.members {
		state := gossip.MemberInfo_Follower
		if m == g.cluster.leader {
			state = gossip.MemberInfo_Leader
		}
		info.Members = append(info.Members, &gossip.MemberInfo{State: state, IsAlive: m.server != nil, HttpEndPoint: m.endpoint()})
	}
	return info, nil
}
