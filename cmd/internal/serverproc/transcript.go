package serverproc

import (
	"context"
	"fmt"
	"regexp"
	"sync"
)

// Transcript collects output, so that a reader can wait for a piece of it.
type Transcript struct {
	mu      sync.Mutex
	text    []byte
	read    int
	closed  bool
	changed chan struct{}
}

// NewTranscript returns an empty transcript.
func NewTranscript() *Transcript { return &Transcript{changed: make(chan struct{})} }

func (t *Transcript) Write(p []byte) (int, error) {
	t.change(func() { t.text = append(t.text, p...) })
	return len(p), nil
}

// Close says that nothing more will come.
func (t *Transcript) Close() { t.change(func() { t.closed = true }) }

func (t *Transcript) change(apply func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	apply()
	close(t.changed)
	t.changed = make(chan struct{})
}

func (t *Transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}

// Await waits for a regular expression to match after the previous match, and
// returns its groups.
func (t *Transcript) Await(ctx context.Context, pattern string) ([]string, error) {
	wanted := regexp.MustCompile(pattern)
	for {
		t.mu.Lock()
		unread, closed, changed := string(t.text[t.read:]), t.closed, t.changed
		at := wanted.FindStringIndex(unread)
		if at != nil {
			t.read += at[1]
		}
		t.mu.Unlock()
		switch {
		case at != nil:
			return wanted.FindStringSubmatch(unread), nil
		case closed:
			return nil, fmt.Errorf("the output ended without %q:\n%s", pattern, t)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for %q: %w; the output so far:\n%s", pattern, ctx.Err(), t)
		}
	}
}
