package access

import (
	"context"
	"log/slog"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/id"
)

const (
	// usePrecision spares all but one request in this time a write.
	usePrecision = time.Minute
	trackedUses  = 4096
)

// NoteUse records that a token is in use. The request goes on whether or not that works.
func (h *Handlers) NoteUse(ctx context.Context, key id.Credential) {
	now := h.kernel.Now()
	if noted, ok := h.used.Get(key); ok && now.Sub(noted) < usePrecision {
		return
	}
	h.used.Add(key, now)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, err := h.kernel.DB.Exec(ctx, `INSERT INTO wardroom.token_uses VALUES ($1, $2)
		ON CONFLICT (credential_id) DO UPDATE SET at = greatest(token_uses.at, $2)`, key, now)
	if err != nil {
		slog.DebugContext(ctx, "a token's use could not be recorded", "error", err)
	}
}
