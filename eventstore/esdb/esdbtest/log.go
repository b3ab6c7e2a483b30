package esdbtest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
)

type (
	event    = streams.ReadResp_ReadEvent_RecordedEvent
	proposal = streams.AppendReq_ProposedMessage
)

const (
	recordHeader = 97
	// systemEvery is how many appends pass between the server's own events.
	systemEvery = 3
)

// log is $all. A position is the offset of a record.
type log struct {
	all     []*event
	streams map[string][]*event
	end     uint64
	appends int
	grown   chan struct{}
}

func newLog() log {
	l := log{streams: map[string][]*event{}, grown: make(chan struct{})}
	l.write("$$$settings", system("$metadata"))
	l.write("$user-admin", system("$UserCreated"))
	return l
}

func system(eventType string) *proposal {
	return &proposal{Metadata: map[string]string{"type": eventType, "content-type": "application/json"}, Data: []byte(`{}`)}
}

func sizeOnDisk(p *proposal) int {
	return len(p.Data) + len(p.CustomMetadata) + 2*len(p.Metadata["type"])
}

func (l *log) write(stream string, p *proposal) *event {
	e := &event{
		Id: p.Id, StreamIdentifier: &shared.StreamIdentifier{StreamName: []byte(stream)}, StreamRevision: uint64(len(l.streams[stream])),
		CommitPosition: l.end, PreparePosition: l.end, Metadata: maps.Clone(p.Metadata), CustomMetadata: p.CustomMetadata, Data: p.Data,
	}
	e.Metadata["created"] = strconv.FormatInt(time.Now().UnixNano()/100, 10)
	l.all, l.streams[stream] = append(l.all, e), append(l.streams[stream], e)
	l.end += uint64(recordHeader + len(stream) + sizeOnDisk(p))
	return e
}

// commit writes an append, and now and then what the server's projections add.
func (l *log) commit(stream string, proposed []*proposal) (last *event) {
	for _, p := range proposed {
		last = l.write(stream, p)
	}
	if l.appends++; l.appends%systemEvery == 0 {
		l.write("$streams", system("$>"))
		l.write("$$"+stream, system("$metadata"))
	}
	l.wake()
	return last
}

func (l *log) wake() {
	close(l.grown)
	l.grown = make(chan struct{})
}

// find returns the index of the first event at or after a position.
func find(events []*event, position uint64) (i int, exact bool) {
	return slices.BinarySearchFunc(events, position, func(e *event, p uint64) int { return cmp.Compare(e.CommitPosition, p) })
}
