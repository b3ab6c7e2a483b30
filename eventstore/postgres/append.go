package postgres

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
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
	if s.writer.silent.Load() {
		return 0, backend.ErrUnreachable
	}
	c.abandoned = ctx.Done()
	select {
	case s.writer.queue <- c:
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-s.writer.stopped:
		return 0, backend.ErrClosed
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
		return 0, backend.ErrClosed
	}
}

// newCommand checks and encodes on the caller's goroutine, to spare the writer.
func newCommand(expected int64, records []es.Record) (*command, error) {
	entries, err := backend.Check(expected, records)
	if err != nil {
		return nil, err
	}
	c := &command{stream: records[0].Stream, expected: expected, reply: make(chan outcome, 1)}
	for _, e := range entries {
		// The row outlives the call, in the tail.
		e.Data = bytes.Clone(e.Data)
		c.rows, c.metas, c.size = append(c.rows, row{e.Record, e.Size}), append(c.metas, e.Provenance), c.size+e.Size
	}
	return c, nil
}

// last is the stream's revision once the command has landed.
func (c *command) last() int64 { return c.expected + int64(len(c.rows)) }
