package esdb

import (
	"context"
	"fmt"
	"iter"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// batch collects records up to the limits of a batch.
type batch struct {
	records []es.Record
	size    int
}

func (b *batch) add(r sized) { b.records, b.size = append(b.records, r.Record), b.size+r.size }

func (b *batch) full() bool {
	return len(b.records) == eventstore.MaxBatch || b.size >= backend.BatchBytes
}

// ReadStream implements eventstore.Store. It reads in pages, so that a slow
// caller holds no connection.
func (s *Store) ReadStream(ctx context.Context, stream string, after int64) iter.Seq2[es.Record, error] {
	return func(yield func(es.Record, error) bool) {
		if backend.CheckText(stream) != nil {
			return // Append refuses such a name.
		}
		for revision := max(after, 0); ; {
			page, err := s.page(ctx, stream, revision)
			if err != nil {
				yield(es.Record{}, err)
				return
			}
			for _, r := range page.records {
				if revision = r.Revision; !yield(r, nil) {
					return
				}
			}
			if !page.full() {
				return
			}
		}
	}
}

func (s *Store) page(ctx context.Context, stream string, after int64) (page batch, err error) {
	from := esdb.ReadStreamOptions{From: esdb.Revision(uint64(after))}
	err = s.call(ctx, "read", func(ctx context.Context, client *esdb.Client) error {
		page = batch{}
		for e, err := range events(client.ReadStream(ctx, s.streams()+stream, from, eventstore.MaxBatch)) {
			if err != nil {
				return err
			}
			r, err := s.decode(e)
			if err != nil {
				return err
			}
			if next := after + int64(len(page.records)) + 1; r.Revision != next {
				return fmt.Errorf("%w: %s lacks its revision %d; was it truncated, or given a $maxAge or $maxCount?", backend.ErrDamaged, e.StreamID, next)
			}
			if page.add(r); page.full() {
				break
			}
		}
		return nil
	})
	return page, err
}

// Head implements eventstore.Store.
func (s *Store) Head(ctx context.Context) (es.Position, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return s.heads.Get(ctx)
}

func (s *Store) queryHead() (es.Position, error) {
	known := s.tail.current()
	// Other streams' events are passed over, but only those that the tail has not seen.
	last, err := s.last(s.life, func(e *esdb.RecordedEvent) bool { return s.holds(e) || positionOf(e.Position) <= known.through })
	switch {
	case err != nil:
		return 0, err
	case last < known.head:
		return 0, s.outages.Report("read", fmt.Errorf("the log ends at %d, and has reached %d; was the server restored?", last, known.head))
	case last <= known.through:
		return known.head, nil
	}
	return last, nil
}

// last returns the position of the server's newest event that matches, or zero.
func (s *Store) last(ctx context.Context, match func(*esdb.RecordedEvent) bool) (found es.Position, err error) {
	from := esdb.ReadAllOptions{Direction: esdb.Backwards, From: esdb.End{}}
	for count, more := uint64(1), true; more && err == nil; count = min(8*count, eventstore.MaxBatch) {
		err = s.call(ctx, "read", func(ctx context.Context, client *esdb.Client) error {
			more = false
			for e, err := range events(client.ReadAll(ctx, from, count)) {
				if err != nil {
					return err
				}
				if from.From, more = e.Position, !match(e); !more {
					found = positionOf(e.Position)
					break
				}
			}
			return nil
		})
	}
	return found, err
}
