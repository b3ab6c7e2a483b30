// Package eventstore defines the log that every store provides, and delivers
// it to Watermill handlers.
package eventstore

import (
	"context"
	"errors"
	"iter"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

const (
	// MaxAppendBytes bounds the data of one append, envelopes included. It is
	// the smaller of the stores' limits, so that both accept the same commands.
	MaxAppendBytes = 1 << 20
	// MaxBatch bounds the events in one batch of a subscription.
	MaxBatch = 500
)

// ErrConflict says that a stream was not at the expected revision.
var ErrConflict = errors.New("the stream is not at the expected revision")

// Store is an append-only log of streams.
//
// Records that a store returns are shared between readers: do not change them.
type Store interface {
	// Append adds records to the end of one stream, all or none, if the stream
	// holds exactly expected events. The records name their stream and their
	// revisions, from expected+1. It returns the position of the last one once
	// that is durable. An append that already landed, known by its event ids,
	// succeeds again and adds nothing.
	//
	// It fails with ErrConflict, with es.ErrTooLarge past MaxAppendBytes, and
	// with es.ErrInvalid for text that a read model cannot hold (NUL, or bytes
	// that are not UTF-8). After any other error the append may have landed.
	Append(ctx context.Context, expected int64, records []es.Record) (es.Position, error)

	// ReadStream yields a stream's records after the given revision, in order.
	// A stream that does not exist is empty.
	ReadStream(ctx context.Context, stream string, after int64) iter.Seq2[es.Record, error]

	// Subscribe yields all records after the given position, in order and in
	// non-empty batches, and then waits for more. It misses none, whichever
	// node wrote them. It ends by yielding an error: the context's, or the
	// reason why the log cannot be reached. Subscribers share batches, and must not change them.
	Subscribe(ctx context.Context, after es.Position) iter.Seq2[[]es.Record, error]

	// Head returns a record's position that is at or after that of every
	// append acknowledged before the call, on any node; zero for an empty log.
	Head(ctx context.Context) (es.Position, error)
}
