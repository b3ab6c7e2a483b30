package mcpapi

import (
	"context"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/policy"
)

// Inspection is what a call turns out to need once its content is known.
type Inspection interface {
	// Needs returns action classes beyond the tool's own, and why a person must
	// confirm whatever the posture says, if one must.
	Needs() (actions []policy.Action, human string)
	// Digest names the content. An approval of one digest is none of another.
	Digest() string
}

// Inspected declares a tool, with Command or Query, whose needs depend on content
// that inspect gathers without changing anything. The gate calls inspect once,
// unless the mode or a rule refuses the tool, and hands that very result to handler.
func Inspected[I any, P Inspection, O any](declare func(Handler[I, O], Spec) Tool, inspect Handler[I, P], handler Handler[P, O], spec Spec) Tool {
	t := declare(nil, spec)
	t.Inspect = func(ctx context.Context, by es.Caller, input any) (Inspection, error) {
		return inspect(ctx, by, input.(I))
	}
	t.Run = func(ctx context.Context, by es.Caller, inspection any) (any, error) {
		return handler(ctx, by, inspection.(P))
	}
	return t
}
