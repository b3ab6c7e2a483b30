package esdb

import (
	"sort"
	"sync"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// tail is the end of the log, from which all of a node's subscribers are served.
type tail struct {
	mu      sync.RWMutex
	records []sized
	size    int
	state   tailState
}

type tailState struct {
	// The tail has every record after base, up to through.
	base, through es.Position
	// head is the last record's position. It is before through if other streams' events follow.
	head es.Position
	// lost says why the tail cannot go on.
	lost error
	// changed is closed when there is a new record, or lost is set.
	changed chan struct{}
}

func newTail(base, head es.Position) *tail {
	return &tail{state: tailState{base: base, through: base, head: head, changed: make(chan struct{})}}
}

func (t *tail) current() tailState {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.state
}

// after returns the batch that follows a position, if the tail reaches back to it.
func (t *tail) after(position es.Position) ([]es.Record, tailState) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	var next batch
	i := sort.Search(len(t.records), func(i int) bool { return t.records[i].Position > position })
	for ; position >= t.state.base && i < len(t.records) && !next.full(); i++ {
		next.add(t.records[i])
	}
	return next.records, t.state
}

// add moves on to a position, with the record that is there unless r is nil.
func (t *tail) add(position es.Position, r *sized) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if position <= t.state.through {
		return
	}
	if t.state.through = position; r == nil {
		return
	}
	t.records, t.size, t.state.head = append(t.records, *r), t.size+r.size, position
	for t.size > backend.TailBytes {
		t.size, t.state.base = t.size-t.records[0].size, t.records[0].Position
		t.records[0] = sized{} // Or the array would keep its data alive.
		t.records = t.records[1:]
	}
	t.wake()
}

func (t *tail) lose(cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.state.lost = cause; cause != nil {
		t.wake()
	}
}

func (t *tail) wake() {
	close(t.state.changed)
	t.state.changed = make(chan struct{})
}
