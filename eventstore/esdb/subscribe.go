package esdb

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

const (
	reconnectPause = 100 * time.Millisecond
	// stallCheck is how often the node's subscription is compared with the head.
	stallCheck = 2 * time.Second
)

// Subscribe implements eventstore.Store. A subscriber that is behind the tail
// catches up from the server first.
func (s *Store) Subscribe(ctx context.Context, after es.Position) iter.Seq2[[]es.Record, error] {
	return func(yield func([]es.Record, error) bool) {
		for position := max(after, s.origin); ; {
			records, state := s.tail.after(position)
			switch {
			case ctx.Err() != nil || s.life.Err() != nil:
				yield(nil, s.failure(ctx, "subscribe", nil))
				return
			case position < state.base:
				for records, err := range s.catchUp(ctx, position, state.base) {
					if !yield(records, err) || err != nil {
						return
					}
				}
				position = state.base
			case len(records) > 0:
				if position = records[len(records)-1].Position; !yield(records, nil) {
					return
				}
			case state.lost != nil:
				yield(nil, state.lost)
				return
			default:
				select {
				case <-state.changed:
				case <-ctx.Done():
				case <-s.life.Done():
				}
			}
		}
	}
}

// Scan implements eventstore.Scanner.
func (s *Store) Scan(ctx context.Context, after, through es.Position) iter.Seq2[[]es.Record, error] {
	return func(yield func([]es.Record, error) bool) {
		head, err := s.Head(ctx)
		if err != nil {
			yield(nil, err)
		} else if after, through := max(after, s.origin), min(through, head); after < through {
			s.catchUp(ctx, after, through)(yield)
		}
	}
}

// catchUp yields the records after one position and through another, which
// must not lie past the head.
func (s *Store) catchUp(ctx context.Context, after, through es.Position) iter.Seq2[[]es.Record, error] {
	return func(yield func([]es.Record, error) bool) {
		var next batch
		take := func(position es.Position, r *sized) bool {
			if r != nil && position > after && position <= through {
				next.add(*r)
			}
			if next.full() || position >= through && len(next.records) > 0 {
				if !yield(next.records, nil) {
					return false
				}
				next = batch{}
			}
			return position < through
		}
		err := s.listen(ctx, after, take)
		if status.Code(err) == codes.InvalidArgument {
			// The server starts only where an event does, and a caller may name any number.
			var start es.Position
			if start, err = s.last(ctx, func(e *esdb.RecordedEvent) bool { return positionOf(e.Position) <= after }); err == nil {
				err = s.listen(ctx, start, take)
			}
		}
		if err != nil {
			yield(nil, s.failure(ctx, "catch up", err))
		}
	}
}

// listen subscribes to the log's streams until take says no. Where the server
// has only passed over other streams' events, take gets no record.
func (s *Store) listen(ctx context.Context, after es.Position, take func(es.Position, *sized) bool) error {
	ctx, cancel := context.WithCancel(onLeader(ctx))
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	lent, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	// It may be kept for days, and so must not count against the pool.
	client := lent.Value()
	lent.Hijack()
	defer client.Close()
	subscription, err := client.SubscribeToAll(ctx, esdb.SubscribeToAllOptions{
		From:   at(after),
		Filter: &esdb.SubscriptionFilter{Type: esdb.StreamFilterType, Prefixes: []string{s.streams()}},
	})
	if err != nil {
		return err
	}
	defer subscription.Close()
	for more := true; more; {
		switch frame := subscription.Recv(); {
		case frame.SubscriptionDropped != nil:
			return frame.SubscriptionDropped.Error
		case frame.CheckPointReached != nil:
			more = take(positionOf(*frame.CheckPointReached), nil)
		case frame.EventAppeared != nil && s.holds(frame.EventAppeared.OriginalEvent()):
			r, err := s.decode(frame.EventAppeared.OriginalEvent())
			if err != nil {
				return err
			}
			more = take(r.Position, &r)
		}
	}
	return nil
}

// follow feeds the tail from the node's one lasting subscription. The client
// never renews one that is dropped.
func (s *Store) follow() {
	for s.life.Err() == nil {
		_, err := s.Head(s.life)
		if s.tail.lose(err); err == nil {
			ctx, cancel := context.WithCancel(s.life)
			s.running.Go(func() { s.endIfStalled(ctx, cancel) })
			err = s.listen(ctx, s.tail.current().through, func(position es.Position, r *sized) bool {
				s.tail.add(position, r)
				return true
			})
			if err = s.failure(ctx, "subscribe", err); errors.Is(err, backend.ErrDamaged) {
				s.tail.lose(err)
			}
			cancel()
			// gRPC would reconnect the idle clients by itself, unchecked.
			s.pool.Reset()
		}
		select {
		case <-time.After(reconnectPause):
		case <-s.life.Done():
		}
	}
}

// endIfStalled notices a subscription to a node that has left its cluster,
// which stays open and says nothing.
func (s *Store) endIfStalled(ctx context.Context, end func()) {
	defer end()
	for head := es.Position(0); ; {
		before := s.tail.current().through
		select {
		case <-time.After(stallCheck):
		case <-ctx.Done():
			return
		}
		if before < head && s.tail.current().through == before {
			return
		}
		var err error
		if head, err = s.Head(ctx); err != nil {
			return
		}
	}
}
