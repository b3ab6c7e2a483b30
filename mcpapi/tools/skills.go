package tools

import (
	"github.com/wardroom-mcp/wardroom/commands/skills"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// Skills declares the tools for skills.
func Skills(h *skills.Handlers) []mcpapi.Tool {
	writes, installs := []policy.Action{policy.FileWriteOutsideWorktree}, []policy.Action{policy.PackageInstall, policy.NetworkEgress}
	return []mcpapi.Tool{
		mcpapi.Query(h.List, mcpapi.Spec{Name: "list_skills", Role: mcpapi.Viewer, Description: "List the workspace's skills, pinned or not."}),
		mcpapi.Inspected(mcpapi.Command, h.Draft, h.Create, mcpapi.Spec{
			Name: "create_skill", Description: "Scan and write a skill's SKILL.md, replacing any that is there. It does not pin.", Actions: writes,
		}),
		mcpapi.Inspected(mcpapi.Command, h.Fetch, h.Install("installed"), mcpapi.Spec{
			Name: "install_skill", Description: "Scan a skill's folder from GitHub, and install it pinned to a commit.",
			Actions: installs, RequiresApproval: true, OpenWorld: true,
		}),
		mcpapi.Inspected(mcpapi.Command, h.Refetch, h.Install("updated"), mcpapi.Spec{
			Name: "update_skill", Description: "Move an installed skill to another ref. Any failure keeps the old version.",
			Actions: installs, RequiresApproval: true, OpenWorld: true,
		}),
		mcpapi.Inspected(mcpapi.Query, h.Sources, h.Updates, mcpapi.Spec{
			Name: "list_skill_updates", Description: "Check which installed skills are outdated: those that have changed on their default branch on GitHub.", OpenWorld: true,
		}),
		mcpapi.Query(h.Verify, mcpapi.Spec{Name: "verify_skills", Role: mcpapi.Viewer, Description: "Compare each pinned skill's folder with its hash, without the network."}),
		mcpapi.Command(h.Pin, mcpapi.Spec{
			Name: "pin_skill", Description: "Scan a skill's folder and record its present hash. It lifts no quarantine.", Actions: writes, Idempotent: true,
		}),
	}
}
