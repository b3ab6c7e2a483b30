package postgres

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// command is one append on its way through the writer.
type command struct {
	stream   string
	expected int64
	rows     []row
	metas    []json.RawMessage
	size     int

	// abandoned is closed when the caller no longer waits.
	abandoned <-chan struct{}
	reply     chan outcome
}

type outcome struct {
	position es.Position
	err      error
}

// Append implements eventstore.Store.
func (s *Store) Append(ctx context.Context, expected int64, records []es.Record) (es.Position, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	c, err := newCommand(expected, records)
	if err != nil {
		return 0, err
	}
	c.abandoned = ctx.Done()
	select {
	case s.writer.queue <- c:
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-s.writer.stopped:
		return 0, errClosed
	}
	select {
	case o := <-c.reply:
		return o.position, o.err
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-s.writer.stopped:
	}
	// The writer answers its last group before it stops.
	select {
	case o := <-c.reply:
		return o.position, o.err
	default:
		return 0, errClosed
	}
}

// newCommand checks and encodes on the caller's goroutine, to spare the writer.
func newCommand(expected int64, records []es.Record) (*command, error) {
	switch {
	case len(records) == 0:
		return nil, errors.New("an append needs at least one record")
	case expected < 0:
		return nil, fmt.Errorf("an append cannot expect revision %d", expected)
	}
	c := &command{stream: records[0].Stream, expected: expected, reply: make(chan outcome, 1)}
	for _, r := range records {
		if err := c.add(r); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *command) add(r es.Record) error {
	// The tail must show exactly what the table will.
	r.At = r.At.UTC().Truncate(time.Microsecond)
	switch next := c.last() + 1; {
	case r.ID == "" || r.Type == "" || r.Stream == "":
		return errors.New("a record needs an id, a type and a stream")
	case r.Stream != c.stream:
		return fmt.Errorf("one append cannot change both %s and %s", c.stream, r.Stream)
	case r.Revision != next:
		return fmt.Errorf("event %s has revision %d where %d comes next", r.ID, r.Revision, next)
	case r.Schema < 0 || r.Schema > math.MaxInt32:
		return fmt.Errorf("event %s has the impossible schema version %d", r.ID, r.Schema)
	case r.At.Year() < 1 || r.At.Year() > 9999:
		return fmt.Errorf("event %s has the impossible time %s", r.ID, r.At)
	}
	meta, err := encodeMeta(r.Meta)
	if err != nil {
		return fmt.Errorf("encode the envelope of event %s: %w", r.ID, err)
	}
	size := sizeOf(r, meta)
	if c.size += size; c.size > eventstore.MaxAppendBytes {
		return es.ErrTooLarge.Withf("the change takes more than %d bytes; make it smaller, or split it", eventstore.MaxAppendBytes)
	}
	if err := checkMeta(r.Meta); err != nil {
		return err
	}
	if err := checkData(r.Data); err != nil {
		return err
	}
	// The row outlives the call, in the tail.
	r.Data = bytes.Clone(r.Data)
	c.rows, c.metas = append(c.rows, row{Record: r, size: size}), append(c.metas, meta)
	return nil
}

// last is the stream's revision once the command has landed.
func (c *command) last() int64 { return c.expected + int64(len(c.rows)) }
