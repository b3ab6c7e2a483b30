package confirmations

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// betweenPolls is how long an approver counts as present after a poll ends.
const betweenPolls = 10 * time.Second

// ended stands for the workspace of a watch that was just ended. No workspace has this id.
const ended = "-"

// Watched reports whether an approver would see a question in a workspace.
func (h *Handlers) Watched(ctx context.Context, workspace id.Workspace) (watched bool, err error) {
	err = h.kernel.DB.QueryRow(ctx,
		`SELECT EXISTS (SELECT FROM wardroom.approvers WHERE expires_at > now() AND workspace_id IN ('', $1))`, workspace).Scan(&watched)
	if err != nil {
		return false, fmt.Errorf("look for approvers: %w", err)
	}
	return watched, nil
}

// Watch makes the caller an approver, and waits until changed says that there
// is something new to show, or the time is up.
func (h *Handlers) Watch(ctx context.Context, by es.Caller, watch string, wait time.Duration, changed func() (bool, error)) error {
	if err := h.present(ctx, by, watch, wait); err != nil {
		return err
	}
	_, err := h.kernel.Await(ctx, wait, func(r es.Record) bool { return strings.HasPrefix(r.Type, "Confirmation") }, changed)
	if ctx.Err() != nil {
		// The approver hung up, so nobody should be left waiting for it.
		_, err = h.kernel.DB.Exec(context.WithoutCancel(ctx),
			`DELETE FROM wardroom.approvers WHERE credential_id = $1 AND watch_id = $2`, by.Credential, watch)
	}
	return err
}

func (h *Handlers) present(ctx context.Context, by es.Caller, watch string, wait time.Duration) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A cancelled statement may still commit, after the delete that should undo it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), betweenPolls)
	defer cancel()
	_, err := h.kernel.DB.Exec(ctx, `
		WITH swept AS (DELETE FROM wardroom.approvers WHERE expires_at < now() AND watch_id <> $2)
		INSERT INTO wardroom.approvers VALUES ($1, $2, $3, now() + $4::interval)
		ON CONFLICT (credential_id, watch_id) DO UPDATE SET workspace_id = $3, expires_at = excluded.expires_at
		WHERE $5 OR approvers.workspace_id <> $6 OR approvers.expires_at < now()`,
		by.Credential, watch, by.Workspace, wait+betweenPolls, wait == 0, ended)
	return err
}

// Unwatch ends a watch at once. Its last long poll may still be on the way, so
// for a while only a call that does not wait can start it again.
func (h *Handlers) Unwatch(ctx context.Context, by es.Caller, watch string) error {
	_, err := h.kernel.DB.Exec(ctx, `
		UPDATE wardroom.approvers SET workspace_id = $3, expires_at = now() + $4::interval
		WHERE credential_id = $1 AND watch_id = $2`, by.Credential, watch, ended, betweenPolls)
	return err
}
