package app

import (
	"github.com/wardroom-mcp/wardroom/commands/spaces"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/tools"
	"github.com/wardroom-mcp/wardroom/projections/spaceview"
)

func wireMessaging(w *wiring) {
	h, v := spaces.New(w.kernel), spaceview.New(w.models)
	w.models.Add(spaceview.Projection)
	w.tools.Add("messaging", tools.Messaging(w.kernel, h, v)...)
	w.methods.Add("messaging", operator.Spaces(h, w.objectives, v)...)
	gate.AcceptNames(w.gate, v.SpaceNamed)
}
