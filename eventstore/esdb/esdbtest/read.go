package esdbtest

import (
	"bytes"
	"slices"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var (
	errPosition = status.Error(codes.InvalidArgument, "Trying to read from an invalid position.")
	errUnused   = status.Error(codes.Unimplemented, "the stand-in has only the reads that the store makes")
)

func (s streamsService) Read(request *streams.ReadReq, call streams.Streams_ReadServer) error {
	s.cluster.mu.Lock()
	o, refusal := request.GetOptions(), s.admit(call)
	all, stream := s.sees(s.cluster.all), s.sees(s.cluster.streams[string(o.GetStream().GetStreamIdentifier().GetStreamName())])
	s.cluster.mu.Unlock()
	switch backwards := o.GetReadDirection() == streams.ReadReq_Options_Backwards; {
	case refusal != nil:
		return refusal
	case o.GetSubscription() != nil && o.GetAll().GetPosition() != nil && o.GetFilter().GetStreamIdentifier() != nil:
		return s.subscribe(o, call)
	case o.GetStream() != nil && !backwards:
		return readStream(o, stream, call)
	case o.GetAll() != nil && backwards:
		return readBackwards(o, all, call)
	}
	return errUnused
}

func readStream(o *streams.ReadReq_Options, stream []*event, call streams.Streams_ReadServer) error {
	if len(stream) == 0 {
		missing := &streams.ReadResp_StreamNotFound{StreamIdentifier: o.GetStream().GetStreamIdentifier()}
		return call.Send(&streams.ReadResp{Content: &streams.ReadResp_StreamNotFound_{StreamNotFound: missing}})
	}
	from := o.GetStream().GetRevision()
	for i := from; i < min(from+o.GetCount(), uint64(len(stream))); i++ {
		if err := call.Send(eventFrame(stream[i])); err != nil {
			return err
		}
	}
	return nil
}

// readBackwards leaves out the event at the position that it starts from.
func readBackwards(o *streams.ReadReq_Options, all []*event, call streams.Streams_ReadServer) error {
	end := len(all)
	if from := o.GetAll().GetPosition(); from != nil {
		var exact bool
		if end, exact = find(all, from.CommitPosition); !exact {
			return errPosition
		}
	}
	for _, e := range slices.Backward(all[max(end-int(o.GetCount()), 0):end]) {
		if err := call.Send(eventFrame(e)); err != nil {
			return err
		}
	}
	return nil
}

// subscribe starts after a position. Like the server, it confirms before it
// finds that no record starts there.
func (s streamsService) subscribe(o *streams.ReadReq_Options, call streams.Streams_ReadServer) error {
	confirmation := &streams.ReadResp_Confirmation{Confirmation: &streams.ReadResp_SubscriptionConfirmation{}}
	if err := call.Send(&streams.ReadResp{Content: confirmation}); err != nil {
		return err
	}
	after, filter := o.GetAll().GetPosition().CommitPosition, o.GetFilter()
	interval, considered := filter.GetMax()*filter.GetCheckpointIntervalMultiplier(), uint32(0)
	for live := false; ; live = true {
		s.cluster.mu.Lock()
		all, grown := s.sees(s.cluster.all), s.cluster.grown
		s.cluster.mu.Unlock()
		next, exact := find(all, after)
		if exact {
			next++
		} else if !live && next < len(all) {
			return errPosition
		}
		var frames []*streams.ReadResp
		for _, e := range all[next:] {
			after = e.CommitPosition
			if slices.ContainsFunc(filter.GetStreamIdentifier().GetPrefix(), func(p string) bool { return bytes.HasPrefix(e.StreamIdentifier.StreamName, []byte(p)) }) {
				frames = append(frames, eventFrame(e))
			}
			if considered++; considered%interval == 0 {
				frames = append(frames, checkpointFrame(after))
			}
		}
		if !live {
			frames = append(frames, checkpointFrame(after), &streams.ReadResp{Content: &streams.ReadResp_CaughtUp_{CaughtUp: &streams.ReadResp_CaughtUp{}}})
		}
		for _, frame := range frames {
			if err := call.Send(frame); err != nil {
				return err
			}
		}
		select {
		case <-grown:
		case <-call.Context().Done():
			return nil
		}
	}
}

func eventFrame(e *event) *streams.ReadResp {
	position := &streams.ReadResp_ReadEvent_CommitPosition{CommitPosition: e.CommitPosition}
	return &streams.ReadResp{Content: &streams.ReadResp_Event{Event: &streams.ReadResp_ReadEvent{Event: e, Position: position}}}
}

func checkpointFrame(position uint64) *streams.ReadResp {
	checkpoint := &streams.ReadResp_Checkpoint{CommitPosition: position, PreparePosition: position}
	return &streams.ReadResp{Content: &streams.ReadResp_Checkpoint_{Checkpoint: checkpoint}}
}
