package app

import (
	"github.com/wardroom-mcp/wardroom/commands/profiles"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/tools"
	"github.com/wardroom-mcp/wardroom/projections/profileview"
)

func wireProfiles(w *wiring) {
	h, v := profiles.New(w.kernel), profileview.New(w.models)
	w.models.Add(profileview.Projection)
	w.tools.Add("governance", tools.Profiles(h, v)...)
	w.methods.Add("governance", operator.Profiles(h, v)...)
	gate.AcceptNames(w.gate, v.Named)
}
