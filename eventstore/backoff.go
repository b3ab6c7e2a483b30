package eventstore

import (
	"context"
	"time"
)

const (
	firstPause = 10 * time.Millisecond
	lastPause  = time.Second
)

// backoff doubles the pause between attempts. Its zero value starts afresh.
type backoff struct {
	pause time.Duration
}

func (b *backoff) reset() { b.pause = 0 }

func (b *backoff) wait(ctx context.Context) {
	b.pause = min(max(2*b.pause, firstPause), lastPause)
	select {
	case <-time.After(b.pause):
	case <-ctx.Done():
	}
}
