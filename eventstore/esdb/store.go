// Package esdb keeps the log in EventStoreDB or KurrentDB.
//
// A position is the server's commit position, an offset into its files. The
// log's streams share a prefix, so the server may hold others beside them.
package esdb

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// Options configure a Store.
type Options struct {
	// Owner names the database that holds the log's blobs, seals and
	// checkpoints. A log that another owner began is refused.
	Owner string
	// Begin allows a new log, if the server has none under the prefix.
	Begin bool
	// Logger gets the causes that callers are not shown; nil is slog's default.
	Logger *slog.Logger
}

// Store is one node's access to the log. It reconnects by itself.
type Store struct {
	*clients
	// origin is the position of the owner's mark, which precedes every record.
	origin es.Position
	tail   *tail
	heads  *backend.Heads

	end     context.CancelFunc
	running sync.WaitGroup
}

var (
	_ eventstore.Store   = (*Store)(nil)
	_ eventstore.Scanner = (*Store)(nil)
)

// Open connects to a server or a cluster. The context bounds only the opening.
func Open(ctx context.Context, url string, opts Options) (*Store, error) {
	to, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	s := &Store{clients: &clients{target: to, owner: opts.Owner, outages: backend.NewOutages(opts.Logger)}}
	if s.origin, err = s.claim(ctx, opts.Begin); err != nil {
		return nil, fmt.Errorf("open the event log in EventStoreDB: %w", err)
	}
	s.life, s.end = context.WithCancel(context.Background())
	s.openPool()
	s.heads = backend.NewHeads(s.queryHead)
	s.tail = newTail(s.origin, 0)
	head, err := s.Head(ctx)
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("read the end of $all, which takes a user in $admins or a policy that allows it: %w", err)
	}
	s.tail = newTail(max(head, s.origin), head)
	s.running.Go(s.follow)
	return s, nil
}

// Close fails every call.
func (s *Store) Close() {
	s.end()
	s.running.Wait()
	s.pool.Close()
}
