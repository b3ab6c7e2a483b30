package commands

import (
	"context"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Upsert is Update for an aggregate that needs no creating. Unlike Change
// followed by Load, it cannot return the next writer's state.
func (r *Repository[K, S]) Upsert(ctx context.Context, by es.Caller, key K, decide Decider[S]) (S, error) {
	var state S
	s := r.open(by.Workspace, key)
	err := r.change(ctx, by, s, decide, func([]es.Event[S]) error {
		return s.read(func(current S) (err error) {
			state, err = clone(current)
			return err
		})
	})
	return state, err
}
