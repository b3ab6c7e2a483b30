package gate

import "context"

// Conceal returns an error fit to show, for a route that does not pass the gate.
func Conceal(ctx context.Context, route string, err error) error { return conceal(ctx, route, err) }
