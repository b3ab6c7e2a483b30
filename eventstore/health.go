package eventstore

import (
	"sync"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Progress is how far a follower of the log has come, and what stops it.
type Progress struct {
	Name     string      `json:"name"`
	Position es.Position `json:"position"`
	Error    string      `json:"error,omitempty"`
}

// Health keeps a follower's progress for status pages and for callers that
// wait on it. The zero value is ready to use.
type Health struct {
	mu       sync.Mutex
	position es.Position
	stuck    error // the last batch failed
	lost     error // the log or the checkpoint cannot be reached
	moved    chan struct{}
}

// Resume records the checkpoint from which the follower goes on.
func (h *Health) Resume(position es.Position) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lost = nil
	if position != h.position {
		h.move(position)
	}
}

// Lost records why the follower cannot read; it suits Feed.Failed.
func (h *Health) Lost(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lost = err
}

// Unreachable returns why the follower cannot read, or nil.
func (h *Health) Unreachable() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lost
}

// Handled records the outcome of a batch, and returns its error.
func (h *Health) Handled(records []es.Record, err error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stuck = err; err == nil {
		h.move(max(h.position, records[len(records)-1].Position))
	}
	return err
}

func (h *Health) move(position es.Position) {
	h.position, h.stuck = position, nil
	if h.moved != nil {
		close(h.moved)
		h.moved = nil
	}
}

// Reached reports whether the follower has handled a position. If not, the
// channel is closed when it next moves.
func (h *Health) Reached(position es.Position) (bool, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.position >= position {
		return true, nil
	}
	if h.moved == nil {
		h.moved = make(chan struct{})
	}
	return false, h.moved
}

// Progress returns the present state under the follower's name.
func (h *Health) Progress(name string) Progress {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := Progress{Name: name, Position: h.position}
	for _, err := range []error{h.stuck, h.lost} {
		if err != nil {
			p.Error = err.Error()
		}
	}
	return p
}
