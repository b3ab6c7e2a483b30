package postgres

import (
	"cmp"
	"slices"
	"sync"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// tail is what a node knows of the end of the log: how far it reaches, and the
// newest rows that this node wrote. Subscribers wait here, not on the database.
type tail struct {
	limit int

	mu sync.RWMutex
	// records rise by position, with gaps where other nodes wrote. All subscribers share them, so none is ever overwritten.
	records []es.Record
	sizes   []int
	size    int
	state   tailState
}

type tailState struct {
	// head is the highest position known to be committed.
	head es.Position
	// lost says that the database cannot be reached, so head may be stale.
	lost bool
	// rewinds counts the times that the log turned out shorter than it was.
	rewinds int
	// changed is closed when this state is out of date.
	changed chan struct{}
}

func newTail(limit int) *tail {
	return &tail{limit: limit, state: tailState{changed: make(chan struct{})}}
}

func (t *tail) current() tailState {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.state
}

func (t *tail) head() es.Position { return t.current().head }

// after returns the batch that follows a position, or nil if it is not here.
func (t *tail) after(position es.Position) []es.Record {
	t.mu.RLock()
	defer t.mu.RUnlock()
	start, _ := slices.BinarySearchFunc(t.records, position+1, func(r es.Record, p es.Position) int { return cmp.Compare(r.Position, p) })
	end, last := start, min(start+eventstore.MaxBatch, len(t.records))
	for size := 0; end < last && size < backend.BatchBytes && t.records[end].Position == position+es.Position(end-start+1); end++ {
		size += t.sizes[end]
	}
	if end == start {
		return nil
	}
	return t.records[start:end:end]
}

// add takes rows that the writer has just committed.
func (t *tail) add(rows []row) {
	t.update(func(s *tailState) {
		s.head = max(s.head, rows[len(rows)-1].Position)
		for i := range rows {
			t.records, t.sizes, t.size = append(t.records, rows[i].Record), append(t.sizes, rows[i].size), t.size+rows[i].size
		}
		if t.size <= t.limit {
			return
		}
		// The rest moves to a new array, or the old one would keep the data of those that go.
		old := 0
		for ; t.size > t.limit*3/4; old++ {
			t.size -= t.sizes[old]
		}
		t.records, t.sizes = append(make([]es.Record, 0, cap(t.records)), t.records[old:]...), slices.Delete(t.sizes, 0, old)
	})
}

// advance takes a position that was seen in the table.
func (t *tail) advance(seen es.Position) {
	if seen > t.head() {
		t.update(func(s *tailState) { s.head = max(s.head, seen) })
	}
}

func (t *tail) lose() {
	t.update(func(s *tailState) { s.lost = true })
}

func (t *tail) regain(head es.Position) {
	t.update(func(s *tailState) { s.head, s.lost = max(s.head, head), false })
}

// rewind forgets everything, since positions after head will be used again.
func (t *tail) rewind(head es.Position) {
	t.update(func(s *tailState) {
		t.empty()
		s.head = head
		s.rewinds++
	})
}

// empty needs the lock.
func (t *tail) empty() { t.records, t.sizes, t.size = nil, nil, 0 }

// update wakes subscribers only if the state has changed.
func (t *tail) update(change func(*tailState)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.state
	if change(&t.state); t.state != before {
		close(before.changed)
		t.state.changed = make(chan struct{})
	}
}

func recordsOf(rows []row) []es.Record {
	if len(rows) == 0 {
		return nil
	}
	records := make([]es.Record, len(rows))
	for i := range rows {
		records[i] = rows[i].Record
	}
	return records
}
