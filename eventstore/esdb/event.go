package esdb

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// envelope is an event's custom metadata.
type envelope struct {
	es.Meta
	// These shadow what the server keeps itself.
	Type     *string `json:"type,omitempty"`
	Stream   *string `json:"stream,omitempty"`
	Revision *int64  `json:"revision,omitempty"`
}

func encode(r es.Record) (esdb.EventData, error) {
	r.Position = 0
	meta, err := es.Marshal(envelope{Meta: r.Meta})
	// The server knows a repeated append by these ids.
	key := uuid.NewSHA1(uuid.NameSpaceOID, []byte(r.ID))
	return esdb.EventData{EventID: key, EventType: r.Type, ContentType: esdb.ContentTypeJson, Data: r.Data, Metadata: meta}, err
}

// holds reports whether an event is one of the log's. The server writes into
// a stream too, when that is deleted.
func (t target) holds(e *esdb.RecordedEvent) bool {
	return strings.HasPrefix(e.StreamID, t.streams()) && !strings.HasPrefix(e.EventType, "$")
}

// sized is a record with the size that bounds batches and the tail.
type sized struct {
	es.Record
	size int
}

func (t target) decode(e *esdb.RecordedEvent) (sized, error) {
	var m envelope
	if err := json.Unmarshal(e.UserMetadata, &m); err != nil || m.ID == "" {
		return sized{}, fmt.Errorf("%w: event %d of %s has no envelope of Wardroom's", backend.ErrDamaged, e.EventNumber, e.StreamID)
	}
	r := es.Record{Meta: m.Meta, Data: e.Data}
	r.Position, r.Type, r.Revision = positionOf(e.Position), e.EventType, int64(e.EventNumber)+1
	r.Stream = strings.TrimPrefix(e.StreamID, t.streams())
	return sized{r, len(e.Data) + len(e.UserMetadata)}, nil
}

// positionOf drops the prepare position. It differs only in explicit
// transactions, which gRPC does not have.
func positionOf(p esdb.Position) es.Position { return es.Position(p.Commit) }

func at(p es.Position) esdb.Position { return esdb.Position{Commit: uint64(p), Prepare: uint64(p)} }

// events yields what a read finds. A stream that does not exist is empty.
func events(read *esdb.ReadStream, err error) iter.Seq2[*esdb.RecordedEvent, error] {
	return func(yield func(*esdb.RecordedEvent, error) bool) {
		if err != nil {
			yield(nil, err)
			return
		}
		defer read.Close()
		for {
			resolved, err := read.Recv()
			switch {
			case errors.Is(err, io.EOF):
				return
			case hasCode(err, esdb.ErrorCodeResourceNotFound) && status.Code(err) != codes.NotFound:
				return // a frame says so; the status NotFound is a follower's refusal
			case err != nil:
				yield(nil, err)
				return
			case !yield(resolved.OriginalEvent(), nil):
				return
			}
		}
	}
}
