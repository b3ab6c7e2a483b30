package app

import (
	"github.com/wardroom-mcp/wardroom/commands/governance"
	"github.com/wardroom-mcp/wardroom/commands/products"
	"github.com/wardroom-mcp/wardroom/commands/profiles"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/tools"
	"github.com/wardroom-mcp/wardroom/projections/governanceview"
	"github.com/wardroom-mcp/wardroom/projections/productview"
	"github.com/wardroom-mcp/wardroom/projections/profileview"
	"github.com/wardroom-mcp/wardroom/projections/runview"
)

func wireProfiles(w *wiring) {
	h, v := profiles.New(w.kernel), profileview.New(w.models)
	w.models.Add(profileview.Projection)
	w.tools.Add("governance", tools.Profiles(h, v)...)
	w.methods.Add("governance", operator.Profiles(h, v)...)
	gate.AcceptNames(w.gate, v.Named)
}

func wireGovernance(w *wiring) {
	h, v := governance.New(w.kernel), governanceview.New(w.models, w.kernel.Now, runview.New(w.models).Running)
	w.models.Add(governanceview.Projection)
	w.tools.Add("governance", tools.Governance(h, v)...)
	w.methods.Add("governance", operator.Governance(h, v)...)
}

func wireProducts(w *wiring) {
	h, v := products.New(w.kernel), productview.New(w.models)
	w.models.Add(productview.Projection)
	w.tools.Add("governance", tools.Products(h, v)...)
	w.tools.Add("artifacts", tools.Artifacts(h, v)...)
	w.methods.Add("governance", operator.Products(h, v)...)
}
