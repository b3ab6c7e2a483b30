package app

import (
	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/workspaces"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/tools"
	"github.com/wardroom-mcp/wardroom/projections/workspaceview"
)

func wireWorkspace(w *wiring) {
	v := workspaceview.New(w.models)
	v.CopyOf = w.folders.CopyOf
	w.models.Add(workspaceview.Projection)
	w.tools.Add("workspace", tools.Workspace(v)...)
	w.methods.Add("workspace", operator.Workspace(workspaces.New(w.kernel, v), commands.NewRoster(w.kernel), v)...)
	gate.AcceptNames(w.gate, v.WorkspaceNamed)
	gate.AcceptNames(w.gate, v.AgentNamed)
	gate.AcceptNames(w.gate, v.TeamNamed)
	gate.AcceptNames(w.gate, v.ProjectNamed)
	gate.AcceptNames(w.gate, v.RepoNamed)
}
