package tools

import (
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/discovery"
)

// Discovery declares the tools that find other tools.
func Discovery(q *discovery.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Query(q.Search, mcpapi.Spec{
			Name:        "search_tool_bm25",
			Description: "Find the right tool for a task by keywords. Each hit has its input schema and says whether you may call it.",
			Reach:       mcpapi.AnyWorkspace,
		}),
		mcpapi.Query(q.Mine, mcpapi.Spec{
			Name:        "list_my_tools",
			Description: "List the tools that you may call now, and why the others are restricted in your mode.",
			Reach:       mcpapi.AnyWorkspace,
		}),
	}
}
