package eventstore

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Feed delivers the log to one Watermill handler, a batch to a message.
type Feed struct {
	Store Store
	// Checkpoint returns the last position that the handler has dealt with. It
	// is asked again after every failure, since a crash may have moved it back.
	Checkpoint func(ctx context.Context) (es.Position, error)
	// Linger, if set, is called after a batch that was not full, and may wait
	// so that the next one is larger.
	Linger func(ctx context.Context)
	// Failed, if set, is told why the checkpoint or the log could not be read.
	Failed func(error)
}

// Subscriber returns the feed as a Watermill subscriber, which ignores topics.
func (f Feed) Subscriber() message.Subscriber {
	return &subscriber{feed: f, closed: make(chan struct{})}
}

type recordsKey struct{}

// Records returns the batch in a message from a Feed.
func Records(msg *message.Message) []es.Record {
	records, _ := msg.Context().Value(recordsKey{}).([]es.Record)
	return records
}

func (f Feed) run(ctx context.Context, out chan<- *message.Message) {
	var retry backoff
	for ctx.Err() == nil {
		if err := f.deliver(ctx, out, &retry); err != nil && ctx.Err() == nil && f.Failed != nil {
			f.Failed(err)
		}
		retry.wait(ctx)
	}
}

// deliver sends batches from the checkpoint on, until one is not acknowledged.
func (f Feed) deliver(ctx context.Context, out chan<- *message.Message, retry *backoff) error {
	after, err := f.Checkpoint(ctx)
	if err != nil {
		return fmt.Errorf("load the checkpoint: %w", err)
	}
	for batch, err := range f.Store.Subscribe(ctx, after) {
		if err != nil {
			return fmt.Errorf("follow the log: %w", err)
		}
		if !send(ctx, out, batch) {
			break
		}
		retry.reset()
		if len(batch) < MaxBatch && f.Linger != nil {
			f.Linger(ctx)
		}
	}
	return nil
}

// send reports whether the batch was acknowledged. Waiting for that keeps the
// log in order, because the Router handles messages concurrently.
func send(ctx context.Context, out chan<- *message.Message, batch []es.Record) bool {
	ctx, cancel := context.WithCancel(context.WithValue(ctx, recordsKey{}, batch))
	defer cancel()
	msg := message.NewMessageWithContext(ctx, batch[0].ID, nil)
	select {
	case out <- msg:
	case <-ctx.Done():
		return false
	}
	select {
	case <-msg.Acked():
		return true
	case <-msg.Nacked():
	case <-ctx.Done():
	}
	return false
}

type subscriber struct {
	feed    Feed
	running sync.WaitGroup

	mu     sync.Mutex
	closed chan struct{}
}

func (s *subscriber) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return nil, errors.New("the feed's subscriber is closed")
	}
	ctx, cancel := context.WithCancel(ctx)
	out := make(chan *message.Message)
	s.running.Go(func() {
		defer close(out)
		s.feed.run(ctx, out)
	})
	s.running.Go(func() {
		defer cancel()
		select {
		case <-s.closed:
		case <-ctx.Done():
		}
	})
	return out, nil
}

func (s *subscriber) Close() error {
	s.mu.Lock()
	if !s.isClosed() {
		close(s.closed)
	}
	s.mu.Unlock()
	s.running.Wait()
	return nil
}

func (s *subscriber) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}
