package app

import (
	"github.com/wardroom-mcp/wardroom/cmd/internal/console"
	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
)

func wireConsole(w *wiring) {
	sessions := access.Sessions{Kernel: w.kernel}
	w.methods.Add("access", operator.Console(sessions)...)
	w.routes = append(w.routes, console.Console{Kernel: w.kernel, Gate: w.gate, Sessions: sessions, Trail: w.trail}.Route)
}
