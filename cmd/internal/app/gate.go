package app

import (
	"github.com/riverqueue/river"

	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/commands/confirmations"
	"github.com/wardroom-mcp/wardroom/mcpapi/discovery"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/tools"
	"github.com/wardroom-mcp/wardroom/projections/accessview"
	"github.com/wardroom-mcp/wardroom/projections/workspaceview"
)

func wireGate(w *wiring) {
	v := accessview.New(w.models)
	w.models.Add(accessview.Projection)
	w.confirmations = confirmations.New(w.kernel, v)
	w.reactors = append(w.reactors, w.confirmations.Reactor())
	river.AddWorker(w.workers, river.WorkFunc(w.confirmations.Expire))

	w.gate = gate.New(w.kernel, gate.Options{
		Tools:          w.tools,
		Methods:        w.methods,
		Confirmations:  w.confirmations,
		Confirm:        w.config.Confirm,
		ConfirmWait:    w.config.ConfirmWait,
		AllowAnonymous: w.config.AllowAnonymous,
		OnlyWorkspace:  workspaceview.New(w.models).OnlyWorkspace,
		Observe:        w.metrics.observe,
	})
	w.tools.Add("discovery", tools.Discovery(discovery.New(w.gate))...)
	w.methods.Add("access", operator.Access(access.New(w.kernel), v)...)
	w.methods.Add("access", operator.Confirmations(w.kernel, w.confirmations, v)...)
	w.methods.Add("server", operator.Server(w.gate, w.rebuild, w.status)...)
}
