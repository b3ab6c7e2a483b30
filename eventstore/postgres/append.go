package postgres

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// command is one append on its way through the writer.
type command struct {
	stream   string
	expected int64
	rows     []row
	metas    []json.RawMessage
	size     int
	// A command of a chain is appended only if the one that it follows has landed.
	then, follows *command
	unhurried     bool

	// abandoned is closed when the caller no longer waits.
	abandoned <-chan struct{}
	reply     chan outcome
	// failure is the writer's own note of the outcome.
	failure error
}

type outcome struct {
	position es.Position
	err      error
}

// Append implements eventstore.Store.
func (s *Store) Append(ctx context.Context, expected int64, records []es.Record) (es.Position, error) {
	c, err := s.enqueue(ctx, eventstore.Part{Expected: expected, Records: records})
	if err != nil {
		return 0, err
	}
	return s.outcome(ctx, c)
}

// AppendAll implements eventstore.Joiner.
func (s *Store) AppendAll(ctx context.Context, parts ...eventstore.Part) (landed int, _ error) {
	c, err := s.enqueue(ctx, parts...)
	for ; err == nil && c != nil; c = c.then {
		if _, err = s.outcome(ctx, c); err == nil {
			landed++
		}
	}
	return landed, err
}

// enqueue hands the writer a chain of commands, and returns the first.
func (s *Store) enqueue(ctx context.Context, parts ...eventstore.Part) (first *command, _ error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, p := range slices.Backward(parts) {
		c, err := newCommand(p.Expected, p.Records)
		if err != nil {
			return nil, err
		}
		if c.then = first; first != nil {
			first.follows = c
		}
		first = c
	}
	if s.writer.silent.Load() {
		return nil, backend.ErrUnreachable
	}
	first.abandoned, first.unhurried = ctx.Done(), eventstore.IsUnhurried(ctx)
	select {
	case s.writer.queue <- first:
		return first, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-s.writer.stopped:
		return nil, backend.ErrClosed
	}
}

func (s *Store) outcome(ctx context.Context, c *command) (es.Position, error) {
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

func (c *command) answer(o outcome) {
	c.failure = o.err
	c.reply <- o
}

// blocked returns the failure of the command that this one follows.
func (c *command) blocked() error {
	if c.follows == nil {
		return nil
	}
	return c.follows.failure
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
