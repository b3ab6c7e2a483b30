package search

import (
	"context"
	"fmt"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// Handler turns one type of event into documents.
type Handler struct {
	eventType string
	handle    func(*Changes, es.Record) error
}

// On declares a handler. It must accept text that redaction has blanked.
func On[E es.Typed](handle func(*Changes, es.Meta, E)) Handler {
	var zero E
	return Handler{zero.EventType(), func(c *Changes, record es.Record) error {
		event, err := es.Decode[E](record)
		if err != nil {
			return err
		}
		handle(c, record.Meta, event)
		return c.err
	}}
}

// Changes collects what a batch of events does to the index.
type Changes struct {
	index *Index
	docs  map[Key]*Doc // nil for a deleted one
	err   error
}

// Put adds or replaces a document.
func (c *Changes) Put(d Doc) { c.docs[d.Key] = &d }

// Delete removes a document, if there is one.
func (c *Changes) Delete(key Key) { c.docs[key] = nil }

// Update edits a document, if there is one.
func (c *Changes) Update(key Key, edit func(*Doc)) {
	if _, touched := c.docs[key]; !touched {
		d, found, err := c.index.Get(key)
		if err != nil {
			c.err = err
		} else if found {
			c.docs[key] = &d
		}
	}
	if d := c.docs[key]; d != nil {
		edit(d)
	}
}

// idleSpan is how many events an index may ignore before it saves its place.
const idleSpan = 2000

// replica is an index and its place in the log.
type replica struct {
	*Index
	handlers map[string]Handler
	position es.Position
	ignored  int
}

// markOf names the event too, so that an index is not taken for that of another log.
func markOf(r es.Record) string { return fmt.Sprint(r.Position, " ", r.ID) }

// resume finds the place that the mark names, and reports whether this log has it.
func (r *replica) resume(ctx context.Context, store eventstore.Store) (bool, error) {
	mark := r.Mark()
	if mark == "" {
		return r.bleve == nil, nil
	}
	head, err := store.Head(ctx)
	if _, unreadable := fmt.Sscan(mark, &r.position); err != nil || unreadable != nil || r.position < 1 || r.position > head {
		return false, err
	}
	for records, err := range store.Subscribe(ctx, r.position-1) {
		return err == nil && markOf(records[0]) == mark, err
	}
	return false, ctx.Err()
}

func (r *replica) apply(records []es.Record) error {
	if records = eventstore.After(records, r.position); len(records) == 0 {
		return nil
	}
	changes := Changes{index: r.Index, docs: map[Key]*Doc{}}
	for _, record := range records {
		if h, ok := r.handlers[record.Type]; ok {
			if err := h.handle(&changes, record); err != nil {
				return fmt.Errorf("cannot index %s at position %d: %w", record.Type, record.Position, err)
			}
		}
	}
	last := records[len(records)-1]
	if r.ignored += len(records); len(changes.docs) > 0 || r.ignored >= idleSpan {
		batch := Batch{Mark: markOf(last)}
		for key, d := range changes.docs {
			if d != nil {
				batch.Put = append(batch.Put, *d)
			} else {
				batch.Delete = append(batch.Delete, key)
			}
		}
		if err := r.Apply(batch); err != nil {
			return err
		}
		r.ignored = 0
	}
	r.position = last.Position
	return nil
}

// replay applies the log at least as far as a position.
func (r *replica) replay(ctx context.Context, store eventstore.Store, to es.Position) error {
	if r.position >= to {
		return nil
	}
	for records, err := range store.Subscribe(ctx, r.position) {
		if err == nil {
			err = r.apply(records)
		}
		if err != nil || r.position >= to {
			return err
		}
	}
	return ctx.Err()
}
