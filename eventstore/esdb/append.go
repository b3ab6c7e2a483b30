package esdb

import (
	"context"
	"fmt"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// Append implements eventstore.Store.
func (s *Store) Append(ctx context.Context, expected int64, records []es.Record) (es.Position, error) {
	entries, err := backend.Check(expected, records)
	if err != nil {
		return 0, err
	}
	proposed := make([]esdb.EventData, len(entries))
	for i, e := range entries {
		if proposed[i], err = encode(e.Record); err != nil {
			return 0, err
		}
	}
	stream := records[0].Stream
	var written *esdb.WriteResult
	// Repeating it is safe only because the revision is exact.
	err = s.call(ctx, "append", func(ctx context.Context, client *esdb.Client) (err error) {
		written, err = client.AppendToStream(ctx, s.streams()+stream, esdb.AppendToStreamOptions{ExpectedRevision: exactly(expected)}, proposed...)
		return err
	})
	switch {
	case hasCode(err, esdb.ErrorCodeWrongExpectedVersion):
		return 0, fmt.Errorf("%w: %s is not at %d", eventstore.ErrConflict, stream, expected)
	case status.Code(err) == codes.InvalidArgument:
		return 0, es.ErrTooLarge.Withf("EventStoreDB refused the change; its MaxAppendSize must be at least %d bytes", eventstore.MaxAppendBytes)
	case err != nil:
		return 0, err
	case written.CommitPosition > 0:
		return es.Position(written.CommitPosition), nil
	}
	// The answer to a repeat may lack the position.
	for last, err := range s.ReadStream(ctx, stream, records[len(records)-1].Revision-1) {
		return last.Position, err
	}
	return 0, backend.ErrUnreachable
}

// exactly translates a count of events: the server numbers them from 0.
func exactly(count int64) esdb.ExpectedRevision {
	if count == 0 {
		return esdb.NoStream{}
	}
	return esdb.Revision(uint64(count - 1))
}
