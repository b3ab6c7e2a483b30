package tools

import (
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/codegraph"
)

// Code declares the tools that read the code graph.
func Code(x *codegraph.Index) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Query(x.Search, mcpapi.Spec{
			Name:        "search_code",
			Role:        mcpapi.Viewer,
			Description: "Find functions and types by words in their names, signatures and doc comments. If you know the name, use code_symbol.",
		}),
		mcpapi.Query(x.Named, mcpapi.Spec{
			Name:        "code_symbol",
			Role:        mcpapi.Viewer,
			Description: "Find where a name is defined in a repo. Gives the symbol ids that the other code tools take.",
		}),
		mcpapi.Query(x.Callers, mcpapi.Spec{
			Name:        "code_callers",
			Role:        mcpapi.Viewer,
			Description: "List what directly calls, extends or implements a symbol. For more than one hop, use code_impact.",
		}),
		mcpapi.Query(x.Callees, mcpapi.Spec{
			Name:        "code_callees",
			Role:        mcpapi.Viewer,
			Description: "List what a symbol directly calls, extends or implements, within its repo.",
		}),
		mcpapi.Query(x.Impact, mcpapi.Spec{
			Name:        "code_impact",
			Role:        mcpapi.Viewer,
			Description: "List what may break if a symbol changes: its callers and subtypes, then theirs, nearest first.",
		}),
	}
}
