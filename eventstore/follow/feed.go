package follow

import (
	"context"
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/pack"
	"github.com/wardroom-mcp/wardroom/internal/background"
)

const (
	// idleSpan is how many events a follower may ignore before it saves its place.
	idleSpan = 2000
	// resumePause is the wait before the feed starts again after a failure.
	resumePause = 200 * time.Millisecond
	// A batch of busyBatch events says that the log is busy.
	busyBatch, busyLinger = 40, 100 * time.Millisecond
	// envelopeBytes is about what a record takes in a message, beside its data.
	envelopeBytes = 400
)

// feed is the log as a Watermill subscriber, for one follower.
type feed struct{ *Follower }

func (f feed) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	out := make(chan *message.Message)
	_, err := background.Service{Name: f.handler.Name, Every: resumePause, Close: func() { close(out) }, Work: func(ctx context.Context) error {
		if err := f.deliver(ctx, out); err != nil && ctx.Err() == nil {
			f.health.lose(err) // status shows it, and the store logs it
		}
		return nil
	}}.Start(ctx)
	return out, err
}

// Close has nothing to do: the router ends the subscription's context.
func (feed) Close() error { return nil }

// deliver sends batches from the checkpoint on, until one is not acknowledged.
func (f feed) deliver(ctx context.Context, out chan<- *message.Message) (err error) {
	if f.saved, err = f.handler.Load(ctx); err != nil {
		return fmt.Errorf("load the checkpoint: %w", err)
	}
	f.stale = false
	f.health.resume(f.saved)
	ignored := 0
	for records, err := range f.store.Subscribe(ctx, f.saved) {
		if err != nil {
			return fmt.Errorf("follow the log: %w", err)
		}
		b := Whole(records)
		b.Records = f.wanted(records)
		if ignored += len(records); len(b.Records) > 0 || ignored >= idleSpan {
			if acked, err := send(ctx, out, b); !acked {
				return err
			}
			ignored = 0
		}
		f.Reached(b.Through)
		if len(records) < eventstore.MaxBatch {
			f.health.linger(ctx, f.pauseAfter(len(records)))
		}
	}
	return nil
}

// pauseAfter is longer while the log is busy, when each commit of a follower holds up the writers.
func (f feed) pauseAfter(records int) time.Duration {
	if records >= busyBatch && f.handler.Linger > 0 {
		return max(f.handler.Linger, busyLinger)
	}
	return f.handler.Linger
}

// wanted copies the records only to leave some out.
func (f feed) wanted(records []es.Record) (kept []es.Record) {
	if f.handler.Wants == nil {
		return records
	}
	for i := range records {
		switch {
		case !f.handler.Wants(records[i].Type):
		case len(kept) == i:
			kept = records[: i+1 : i+1]
		default:
			kept = append(kept, records[i])
		}
	}
	return kept
}

// send waits for the outcome. That keeps the log in order, because a router handles messages concurrently.
func send(ctx context.Context, out chan<- *message.Message, b Batch) (acked bool, _ error) {
	size := 0
	for i := range b.Records {
		size += envelopeBytes + len(b.Records[i].Data)
	}
	payload, err := pack.Append(make([]byte, 0, size), &b)
	if err != nil {
		return false, err
	}
	msg := message.NewMessageWithContext(ctx, b.LastID, payload)
	select {
	case out <- msg:
	case <-ctx.Done():
		return false, nil
	}
	select {
	case <-msg.Acked():
		return true, nil
	case <-msg.Nacked():
	case <-ctx.Done():
	}
	return false, nil
}

func decode(msg *message.Message) (b Batch, err error) {
	err = pack.Read(msg.Payload, &b)
	return b, err
}
