package esdbtest

import (
	"errors"
	"io"
	"slices"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// maxAppendSize is the default of servers up to 25.0.
const maxAppendSize = 1 << 20

type streamsService struct {
	streams.UnimplementedStreamsServer
	*member
}

func (s streamsService) Append(call streams.Streams_AppendServer) error {
	first, err := call.Recv()
	if err != nil {
		return err
	}
	var proposed []*proposal
	for size := 0; ; {
		next, err := call.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if size += sizeOnDisk(next.GetProposedMessage()); size > maxAppendSize {
			call.SetTrailer(metadata.Pairs("exception", "maximum-append-size-exceeded"))
			return status.Errorf(codes.InvalidArgument, "Maximum Append Size of %d Exceeded.", maxAppendSize)
		}
		proposed = append(proposed, next.GetProposedMessage())
	}

	c := s.cluster
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := s.admit(call); err != nil {
		return err
	}
	if slices.ContainsFunc(proposed, func(p *proposal) bool { return p.Metadata["type"] == c.refusing }) {
		return status.Error(codes.Aborted, "Operation timed out")
	}
	reply := c.decide(first.GetOptions(), proposed)
	if c.lost > 0 && reply.GetSuccess() != nil {
		c.lost--
		return status.Error(codes.Unavailable, "the connection was cut")
	}
	return call.SendAndClose(reply)
}

func (l *log) decide(options *streams.AppendReq_Options, proposed []*proposal) *streams.AppendResp {
	name := string(options.GetStreamIdentifier().GetStreamName())
	stream := l.streams[name]
	expected := len(stream)
	switch revision := options.GetExpectedStreamRevision().(type) {
	case *streams.AppendReq_Options_NoStream:
		expected = 0
	case *streams.AppendReq_Options_Revision:
		expected = int(revision.Revision) + 1
	}
	same := func(e *event, p *proposal) bool { return proto.Equal(e.Id, p.Id) }
	switch end := expected + len(proposed); {
	case expected == len(stream):
		return success(l.commit(name, proposed), true)
	case end <= len(stream) && slices.EqualFunc(stream[expected:end], proposed, same):
		// The server does not always know where a repeat landed.
		return success(stream[end-1], end < len(stream))
	}
	wrong := &streams.AppendResp_WrongExpectedVersion{
		CurrentRevisionOption: &streams.AppendResp_WrongExpectedVersion_CurrentNoStream{CurrentNoStream: &shared.Empty{}},
	}
	if len(stream) > 0 {
		wrong.CurrentRevisionOption = &streams.AppendResp_WrongExpectedVersion_CurrentRevision{CurrentRevision: uint64(len(stream) - 1)}
	}
	return &streams.AppendResp{Result: &streams.AppendResp_WrongExpectedVersion_{WrongExpectedVersion: wrong}}
}

func success(last *event, withPosition bool) *streams.AppendResp {
	result := &streams.AppendResp_Success{
		CurrentRevisionOption: &streams.AppendResp_Success_CurrentRevision{CurrentRevision: last.StreamRevision},
		PositionOption:        &streams.AppendResp_Success_NoPosition{NoPosition: &shared.Empty{}},
	}
	if withPosition {
		position := &streams.AppendResp_Position{CommitPosition: last.CommitPosition, PreparePosition: last.PreparePosition}
		result.PositionOption = &streams.AppendResp_Success_Position{Position: position}
	}
	return &streams.AppendResp{Result: &streams.AppendResp_Success_{Success: result}}
}
