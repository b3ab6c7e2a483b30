package commands

import (
	"context"
	"crypto/rand"
	"log/slog"
)

// InternalError is a failure whose cause is only in the server's log.
type InternalError struct{ Reference string }

func (e *InternalError) Error() string {
	return "internal error; the server's log has it under the reference " + e.Reference
}

// Internal logs a cause that no agent may read, and returns the error to show in its place.
func Internal(ctx context.Context, message string, about slog.Attr, cause error) error {
	internal := &InternalError{Reference: rand.Text()[:10]}
	slog.ErrorContext(ctx, message, about, "reference", internal.Reference, "error", cause)
	return internal
}
