package eventstore

import (
	"context"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Part is the arguments of one Append.
type Part struct {
	Expected int64
	Records  []es.Record
}

// Joiner is a store that can commit appends to several streams together.
type Joiner interface {
	// AppendAll appends each part in turn until one fails, and returns how many are known to have landed.
	AppendAll(ctx context.Context, parts ...Part) (landed int, _ error)
}

// AppendAll is Joiner's on any store.
func AppendAll(ctx context.Context, s Store, parts ...Part) (landed int, _ error) {
	if joiner, ok := s.(Joiner); ok {
		return joiner.AppendAll(ctx, parts...)
	}
	for i, p := range parts {
		if _, err := s.Append(ctx, p.Expected, p.Records); err != nil {
			return i, err
		}
	}
	return len(parts), nil
}

type unhurriedKey struct{}

// Unhurried lets an append wait a moment for another whose commit it can share.
func Unhurried(ctx context.Context) context.Context {
	return context.WithValue(ctx, unhurriedKey{}, true)
}

// IsUnhurried reports whether a context comes from Unhurried.
func IsUnhurried(ctx context.Context) bool { return ctx.Value(unhurriedKey{}) != nil }
