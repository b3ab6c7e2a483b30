package tools

import (
	"github.com/wardroom-mcp/wardroom/commands/memories"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/memoryview"
)

// Memory declares the tools for shared facts and policies, and for an agent's own memory.
func Memory(h *memories.Handlers, v *memoryview.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Query(v.Search, mcpapi.Spec{
			Name:        "search_memory",
			Role:        mcpapi.Viewer,
			Description: "Recall what the team knows: search its shared facts by words or meaning, and get the policies in force. Use it before starting work.",
		}),
		mcpapi.Command(h.Propose, mcpapi.Spec{
			Name:        "propose_fact",
			Description: "Share a lasting fact with the team. To correct one, pass its id as supersedes. For a rule, use propose_policy.",
		}),
		mcpapi.Command(h.Supersede, mcpapi.Spec{
			Name:        "supersede_fact",
			Description: "Retire an outdated fact in favour of another. It stays on record. Propose the replacement first.",
			Idempotent:  true,
		}),
		mcpapi.Command(h.ProposePolicy, mcpapi.Spec{
			Name:        "propose_policy",
			Description: "Set a rule that every agent sees in its prompt and searches. For what is merely true, use propose_fact.",
			Additive:    true, Idempotent: true,
		}),
		mcpapi.Command(h.SupersedePolicy, mcpapi.Spec{
			Name:        "supersede_policy",
			Description: "Retire a policy. It stays on record.",
			Idempotent:  true,
		}),
		mcpapi.Query(v.Policies, mcpapi.Spec{
			Name:        "list_policies",
			Role:        mcpapi.Viewer,
			Description: "List the active policies, with their ids.",
		}),
		mcpapi.Query(v.Domains, mcpapi.Spec{
			Name:        "list_memory_domains",
			Role:        mcpapi.Viewer,
			Description: "List memory's domains, to reuse one instead of making a similar one.",
		}),
		mcpapi.Command(h.Observe, mcpapi.Spec{
			Name:        "record_observation",
			Description: "Add a line to your private notes. To tell the team, use propose_fact.",
			Additive:    true,
		}),
		mcpapi.Query(h.Notes, mcpapi.Spec{
			Name:        "get_my_notes",
			Role:        mcpapi.Viewer,
			Description: "Read your private notes, which last across sessions.",
		}),
		mcpapi.Command(h.ReplaceNotes, mcpapi.Spec{
			Name:        "update_my_notes",
			Description: "Replace your private notes whole. To add a line, use record_observation.",
			Idempotent:  true,
		}),
		mcpapi.Command(h.Remember, mcpapi.Spec{
			Name:        "remember",
			Description: "Jot down a short-term item. Nobody finds it until consolidate_memory makes it a fact; to share now, use propose_fact.",
		}),
		mcpapi.Command(h.Consolidate, mcpapi.Spec{
			Name:        "consolidate_memory",
			Description: "Turn the lasting items from remember into shared facts, drop expired ones, and keep 50 of the rest.",
		}),
		mcpapi.Command(h.Harmonize, mcpapi.Spec{
			Name:        "harmonize_memory",
			Description: "Compare agents' facts topic by topic, and flag contradictions for list_memory_conflicts. It retires nothing.",
			Idempotent:  true,
		}),
		mcpapi.Query(v.Conflicts, mcpapi.Spec{
			Name:        "list_memory_conflicts",
			Role:        mcpapi.Viewer,
			Description: "List conflicting or contradicting facts, newest first. Close an open conflict with supersede_fact.",
		}),
	}
}
