package operator

import (
	"github.com/wardroom-mcp/wardroom/commands/profiles"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/profileview"
)

// Profiles declares the methods for runtime profiles.
func Profiles(h *profiles.Handlers, v *profileview.Queries) []mcpapi.Tool {
	access := []string{"read_paths", "write_paths", "env_names"}
	return []mcpapi.Tool{
		mcpapi.Command(h.Create, mcpapi.Spec{Name: "profile.create", HostArgs: access, Description: "Store a runtime profile: how runs are launched, and what they may see."}),
		mcpapi.Query(v.Profiles, mcpapi.Spec{Name: "profile.list", Role: mcpapi.Viewer, Description: "List the runtime profiles."}),
		mcpapi.Query(byID(h.Get), mcpapi.Spec{Name: "profile.show", Description: "Show a runtime profile."}),
		mcpapi.Command(h.Edit, mcpapi.Spec{Name: "profile.update", HostArgs: access, Description: "Change a runtime profile. A list that is given replaces the old one."}),
	}
}
