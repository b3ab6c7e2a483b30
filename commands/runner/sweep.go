package runner

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/domain/workspace"
)

// Sweep deletes this node's folders of finished work, now and daily until the context ends.
func (r *Runner) Sweep(ctx context.Context) {
	for {
		err := r.Folders.Sweep(r.Kernel.Now(), func(w id.Workspace, s id.Space) (bool, error) {
			over, err := r.over(ctx, es.Caller{Workspace: w}, s)
			if errors.Is(err, es.ErrNotFound) {
				return true, nil // an orphan
			}
			return over, err
		})
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "cannot sweep a space's folder", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(24 * time.Hour):
		}
	}
}

func (r *Runner) over(ctx context.Context, by es.Caller, key id.Space) (bool, error) {
	w, err := commands.For[id.Workspace](r.Kernel, workspace.Events).Load(ctx, by, by.Workspace)
	if err != nil || w.Deleted {
		return w.Deleted, err
	}
	s, err := commands.For[id.Space](r.Kernel, space.Events).Load(ctx, by, key)
	if err != nil || s.Archived || s.Ticket == "" {
		return s.Archived, err
	}
	t, err := commands.For[id.Ticket](r.Kernel, ticket.Events).Load(ctx, by, s.Ticket)
	return t.Status.Terminal(), err
}
