// Package tools declares the MCP tools, one family a file.
package tools

import (
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/workspaceview"
)

// Workspace declares the tools that show what the operator has set up.
func Workspace(v *workspaceview.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Query(v.ListWorkspaces, mcpapi.Spec{
			Name:        "list_workspaces",
			Role:        mcpapi.Viewer,
			Description: "List the workspaces you can reach, to find a workspace id. If your token is bound to one, leave workspace_id out of every call.",
			Reach:       mcpapi.Global,
		}),
		mcpapi.Query(v.ListAgents, mcpapi.Spec{
			Name:        "list_agents",
			Role:        mcpapi.Viewer,
			Description: "List who is on the team: each agent's id, skills, manager and teams. Use it to find an agent or team id.",
		}),
		mcpapi.Query(v.ListRepos, mcpapi.Spec{
			Name:        "list_repos",
			Role:        mcpapi.Viewer,
			Description: "List the workspace's git repositories, with the local path of the copy that you may work in.",
		}),
	}
}
