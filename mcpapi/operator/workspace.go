// Package operator declares the operator's methods, one family a file. Each is
// a JSON-RPC method noun.verb and the command `wardroom noun verb`.
package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/workspaces"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/workspaceview"
)

// Workspace declares the methods for workspaces, agents, teams and projects.
func Workspace(h *workspaces.Handlers, r commands.Roster, v *workspaceview.Queries) []mcpapi.Tool {
	host := []string{"agent_md_path", "capabilities"}
	return []mcpapi.Tool{
		mcpapi.Command(h.Upsert, mcpapi.Spec{Name: "workspace.upsert", Description: "Create a workspace, or change or restore one.", Reach: mcpapi.Global}),
		mcpapi.Query(v.Workspaces, mcpapi.Spec{Name: "workspace.list", Role: mcpapi.Auditor, Description: "List the workspaces.", Reach: mcpapi.Global}),
		mcpapi.Query(byID(h.Get), mcpapi.Spec{Name: "workspace.show", Role: mcpapi.Auditor, Description: "Show a workspace and its settings.", Reach: mcpapi.Global}),
		mcpapi.Command(h.Delete, mcpapi.Spec{Name: "workspace.remove", Description: "Close a workspace, and end the roles in it. Its history stays, and an upsert by id restores it without those roles.", Reach: mcpapi.Global}),

		mcpapi.Command(h.Hire, mcpapi.Spec{Name: "agent.create", HostArgs: host, Description: "Hire an agent."}),
		mcpapi.Query(v.Agents, mcpapi.Spec{Name: "agent.list", Role: mcpapi.Viewer, Description: "List the agents."}),
		mcpapi.Query(byID(r.Agent), mcpapi.Spec{Name: "agent.show", Role: mcpapi.Viewer, Description: "Show an agent."}),
		mcpapi.Command(h.EditAgent, mcpapi.Spec{Name: "agent.update", HostArgs: host, Description: "Change, pause or archive an agent."}),
		mcpapi.Command(h.RemoveAgent, mcpapi.Spec{Name: "agent.remove", Description: "Remove an agent. Its tokens stop working."}),

		mcpapi.Command(h.FormTeam, mcpapi.Spec{Name: "team.create", Description: "Form a team."}),
		mcpapi.Query(v.Teams, mcpapi.Spec{Name: "team.list", Role: mcpapi.Viewer, Description: "List the teams."}),
		mcpapi.Query(byID(r.Team), mcpapi.Spec{Name: "team.show", Role: mcpapi.Viewer, Description: "Show a team."}),
		mcpapi.Command(h.EditTeam, mcpapi.Spec{Name: "team.update", Description: "Change a team."}),
		mcpapi.Command(h.DisbandTeam, mcpapi.Spec{Name: "team.remove", Description: "Disband a team."}),

		mcpapi.Command(h.CreateProject, mcpapi.Spec{Name: "project.create", Role: mcpapi.Approver, Description: "Start a project."}),
		mcpapi.Query(v.Projects, mcpapi.Spec{Name: "project.list", Role: mcpapi.Viewer, Description: "List the projects."}),
		mcpapi.Command(h.EditProject, mcpapi.Spec{Name: "project.update", Role: mcpapi.Approver, Description: "Change a project."}),
		mcpapi.Command(h.RemoveProject, mcpapi.Spec{Name: "project.remove", Role: mcpapi.Approver, Description: "Remove a project. Its tickets stay."}),
	}
}

// one is the input of a method that takes only an id.
type one[K id.Kind] struct {
	ID K `json:"id"`
}

// byID turns a lookup into a handler.
func byID[K id.Kind, O any](get func(context.Context, es.Caller, K) (O, error)) mcpapi.Handler[one[K], O] {
	return func(ctx context.Context, by es.Caller, in one[K]) (O, error) { return get(ctx, by, in.ID) }
}
