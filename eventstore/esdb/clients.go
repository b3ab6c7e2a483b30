package esdb

import (
	"context"
	"errors"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/jackc/puddle/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

const (
	maxClients = 32
	// callTimeout ends the wait for a server that has gone silent.
	callTimeout = 10 * time.Second
	attempts    = 3
)

// clients lends each esdb.Client to one call at a time. Sharing one is unsafe:
// when its discovery fails it is closed for good and concurrent calls hang,
// whatever their context, and closing it makes them panic.
type clients struct {
	target
	owner   string
	outages *backend.Outages
	pool    *puddle.Pool[*esdb.Client]
	// life ends when the store closes.
	life context.Context
}

func (c *clients) openPool() {
	c.pool, _ = puddle.NewPool(&puddle.Config[*esdb.Client]{ // fails only for a size below 1
		MaxSize:    maxClients,
		Destructor: func(client *esdb.Client) { client.Close() },
		Constructor: func(ctx context.Context) (*esdb.Client, error) {
			return c.dial(ctx, func(ctx context.Context, client *esdb.Client) error {
				_, err := c.readMark(ctx, client)
				return err
			})
		},
	})
}

// dial returns a client of the leader, on which greet has succeeded.
func (c *clients) dial(ctx context.Context, greet func(context.Context, *esdb.Client) error) (*esdb.Client, error) {
	ctx, cancel := context.WithTimeout(onLeader(ctx), callTimeout)
	defer cancel()
	config := c.config
	client, err := esdb.NewClient(&config)
	if err != nil {
		return nil, err
	}
	if err = greet(ctx, client); hasCode(err, esdb.ErrorCodeNotLeader) {
		err = greet(ctx, client) // the client has moved to the node that the answer named
	}
	if err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}

// onLeader makes any other node refuse a call, where it would give a stale
// answer. The client has an option for that, but never sends the header.
func onLeader(ctx context.Context) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "requires-leader", "true")
}

// call runs work, and repeats it on a new connection if the server was not reached.
func (c *clients) call(ctx context.Context, doing string, work func(context.Context, *esdb.Client) error) (err error) {
	bounded, cancel := context.WithTimeout(onLeader(ctx), callTimeout)
	defer cancel()
	for range attempts {
		var lent *puddle.Resource[*esdb.Client]
		if lent, err = c.pool.Acquire(bounded); err != nil {
			break
		}
		if err = work(bounded, lent.Value()); err == nil || answered(err) {
			lent.Release()
			return err
		}
		if ctx.Err() != nil {
			lent.Release()
			break
		}
		// The idle clients are connected to the same node.
		lent.Destroy()
		c.pool.Reset()
	}
	return c.failure(ctx, doing, err)
}

// failure hides the cause of an outage.
func (c *clients) failure(ctx context.Context, doing string, err error) error {
	switch {
	case c.life.Err() != nil:
		return backend.ErrClosed
	case ctx.Err() != nil:
		return ctx.Err()
	case answered(err):
		return err
	}
	return c.outages.Report(doing, err)
}

// answered reports whether an error is about the call, and not the connection.
func answered(err error) bool {
	return errors.Is(err, backend.ErrDamaged) || hasCode(err, esdb.ErrorCodeWrongExpectedVersion) ||
		hasCode(err, esdb.ErrorCodeStreamDeleted) || status.Code(err) == codes.InvalidArgument
}

// hasCode also sees a wrapped error, which esdb.FromError does not.
func hasCode(err error, code esdb.ErrorCode) bool {
	e, ok := errors.AsType[*esdb.Error](err)
	return ok && e.Code() == code
}
