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
	if err := h.present(ctx, by, watch, wait+betweenPolls); err != nil {
		return err
	}
	_, err := h.kernel.Await(ctx, wait, func(r es.Record) bool { return strings.HasPrefix(r.Type, "Confirmation") }, changed)
	if ctx.Err() != nil {
		// The approver hung up, so nobody should be left waiting for it.
		return h.Unwatch(context.WithoutCancel(ctx), by, watch)
	}
	return err
}

func (h *Handlers) present(ctx context.Context, by es.Caller, watch string, span time.Duration) error {
	_, err := h.kernel.DB.Exec(ctx, `
		WITH swept AS (DELETE FROM wardroom.approvers WHERE expires_at < now() AND watch_id <> $2)
		INSERT INTO wardroom.approvers VALUES ($1, $2, $3, now() + $4::interval)
		ON CONFLICT (credential_id, watch_id) DO UPDATE SET workspace_id = $3, expires_at = excluded.expires_at`,
		by.Credential, watch, by.Workspace, span)
	return err
}

// Unwatch ends a watch at once.
func (h *Handlers) Unwatch(ctx context.Context, by es.Caller, watch string) error {
	_, err := h.kernel.DB.Exec(ctx, `DELETE FROM wardroom.approvers WHERE credential_id = $1 AND watch_id = $2`, by.Credential, watch)
	return err
}
