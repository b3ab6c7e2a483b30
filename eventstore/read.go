package eventstore

import (
	"context"
	"iter"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Scanner is a store that can read what it has stored, past any cache of its own.
type Scanner interface {
	Scan(ctx context.Context, after, through es.Position) iter.Seq2[[]es.Record, error]
}

// Locator is a store with an index of event ids.
type Locator interface {
	// Locate returns a position from which Find soon meets an event, or zero if there is no such event.
	Locate(ctx context.Context, eventID string) (es.Position, error)
}

// Locate returns where a search for an event begins: without an index, at the head.
func Locate(ctx context.Context, store Store, eventID string) (es.Position, error) {
	if locator, ok := store.(Locator); ok {
		return locator.Locate(ctx, eventID)
	}
	return store.Head(ctx)
}

// Eraser is a store that can rewrite events in place, for a redaction.
type Eraser interface {
	// Erase replaces the data and envelope of stored events by these.
	Erase(ctx context.Context, remains []es.Record) error
	// Forget drops the events that this node holds in memory.
	Forget()
}

// Read yields the records after one position and through another, in batches.
// Unlike a subscription it ends, at the head if not before.
func Read(ctx context.Context, store Store, after, through es.Position) iter.Seq2[[]es.Record, error] {
	if scanner, ok := store.(Scanner); ok {
		return scanner.Scan(ctx, after, through)
	}
	return func(yield func([]es.Record, error) bool) {
		head, err := store.Head(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		after, through := max(after, 0), min(through, head)
		if after >= through {
			return
		}
		for records, err := range store.Subscribe(ctx, after) {
			if err != nil {
				yield(nil, err)
				return
			}
			if part := Through(records, through); len(part) > 0 && !yield(part, nil) || records[len(records)-1].Position >= through {
				return
			}
		}
	}
}

// Through returns the records of an ordered batch that do not lie past a position.
func Through(records []es.Record, position es.Position) []es.Record {
	return records[:len(records)-len(After(records, position))]
}

// Each calls visit for every record through a position, in order.
func Each(ctx context.Context, store Store, through es.Position, visit func(es.Record) error) error {
	for records, err := range Read(ctx, store, 0, through) {
		if err != nil {
			return err
		}
		for _, r := range records {
			if err := visit(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// Find returns a matching record at or before a position. It looks backwards in
// growing spans, so its cost follows the record's age and not the log's size.
func Find(ctx context.Context, store Store, through es.Position, match func(es.Record) bool) (es.Record, bool, error) {
	for span := es.Position(1); through > 0; through, span = through-span, 4*span {
		for records, err := range Read(ctx, store, max(through-span, 0), through) {
			if err != nil {
				return es.Record{}, false, err
			}
			if i := slices.IndexFunc(records, match); i >= 0 {
				return records[i], true, nil
			}
		}
	}
	return es.Record{}, false, nil
}
