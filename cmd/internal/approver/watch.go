package approver

import (
	"context"
	"time"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
)

const (
	retryInterval = 250 * time.Millisecond
	// pollTimeout is well above the server's own wait, and notices a dead link.
	pollTimeout = time.Minute
)

// watch keeps this terminal registered as an approver, also while a person types.
type watch struct {
	Options
	id string
}

type watchParams struct {
	ID        string   `json:"watch_id"`
	Known     []string `json:"known,omitempty"`
	Wait      *int     `json:"wait_seconds,omitempty"`
	Workspace string   `json:"workspace_id,omitempty"`
}

// update is the pending questions, or why they are not known.
type update struct {
	pending []question
	err     error
	fatal   bool
}

func (w *watch) poll(ctx context.Context, known []question, wait *int) ([]question, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	var list struct{ Items []question }
	err := w.Call(ctx, "confirmation.watch", watchParams{w.id, ids(known), wait, w.Workspace}, &list)
	return list.Items, err
}

func (w *watch) follow(ctx context.Context, known []question, updates chan<- update) {
	var wait *int
	for {
		pending, err := w.poll(ctx, known, wait)
		if ctx.Err() != nil {
			return
		}
		select {
		case updates <- update{pending, err, remote.Code(err) == "unauthenticated"}:
		case <-ctx.Done():
			return
		}
		if err == nil {
			known, wait = pending, nil
			continue
		}
		wait = new(0) // so that the server's return is seen at once
		select {
		case <-time.After(retryInterval):
		case <-ctx.Done():
			return
		}
	}
}

// end has calls denied at once instead of waiting for a person who has left.
func (w *watch) end(ctx context.Context) {
	_ = w.call(context.WithoutCancel(ctx), "confirmation.unwatch", watchParams{ID: w.id}, nil) // it also expires by itself
}

func ids(questions []question) []string {
	all := make([]string, len(questions))
	for i, q := range questions {
		all[i] = q.ID
	}
	return all
}
