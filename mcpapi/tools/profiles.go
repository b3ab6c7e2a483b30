package tools

import (
	"github.com/wardroom-mcp/wardroom/commands/profiles"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/profileview"
)

// Profiles declares the tools for runtime profiles.
func Profiles(h *profiles.Handlers, v *profileview.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Command(h.Draft, mcpapi.Spec{
			Name:             "create_runtime_profile",
			Description:      "Store a recipe for launching an agent's runs. Nothing runs from it until the operator gives it to an agent.",
			RequiresApproval: true,
			Additive:         true,
		}),
		mcpapi.Query(v.Recipes, mcpapi.Spec{Name: "list_runtime_profiles", Description: "List the stored launch recipes, by name."}),
	}
}
