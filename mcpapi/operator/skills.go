package operator

import (
	"github.com/wardroom-mcp/wardroom/commands/skills"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// Skills declares the methods for skills.
func Skills(h *skills.Handlers) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Query(h.List, mcpapi.Spec{Name: "skill.list", Role: mcpapi.Viewer, Description: "List the skills on this node's disk."}),
		mcpapi.Query(h.Verify, mcpapi.Spec{Name: "skill.verify", Role: mcpapi.Viewer, Description: "Compare each pinned skill with its hash."}),
		mcpapi.Command(h.Remove, mcpapi.Spec{Name: "skill.remove", Description: "Delete a skill's folder and its pin."}),
	}
}
