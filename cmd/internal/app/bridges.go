package app

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/bridges"
	"github.com/wardroom-mcp/wardroom/mcpapi/bridge"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
)

func wireBridges(w *wiring) {
	w.bridges = bridge.New(bridges.New(w.kernel), w.gate, Version)
	w.methods.Add("bridges", operator.Bridges(w.bridges)...)
	w.services = append(w.services, func(ctx context.Context, _ *Server) (func(), error) { return w.bridges.Start(ctx) })
}
