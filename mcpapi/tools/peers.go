package tools

import (
	"github.com/wardroom-mcp/wardroom/commands/objectives"
	"github.com/wardroom-mcp/wardroom/commands/peers"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// Peers declares the tools by which agents put work on each other.
func Peers(h *peers.Handlers) []mcpapi.Tool {
	waking := []policy.Action{policy.WorkspaceMutation, policy.ProcessSpawn}
	return []mcpapi.Tool{
		mcpapi.Command(h.Send, mcpapi.Spec{
			Name:        "send_to_agent",
			Description: "Send another agent a direct message that wakes it, and carry on. To wait for an answer, use ask_agent.",
			Actions:     waking,
			Additive:    true,
		}),
		mcpapi.Command(h.Ask, mcpapi.Spec{
			Name:        "ask_agent",
			Description: "Ask another agent a question and wait for its answer. If the call is cut off, repeat it to go on waiting.",
			Actions:     waking,
			Additive:    true,
		}),
		mcpapi.Command(h.Delegate, mcpapi.Spec{
			Name:        "delegate_task",
			Description: "Hand work to another agent as a ticket with acceptance criteria. It wakes nobody; follow with send_to_agent.",
			Actions:     []policy.Action{policy.VendorSyncWrite},
			Additive:    true,
		}),
		mcpapi.Command(h.Consult, mcpapi.Spec{
			Name:        "consult_agent",
			Description: "Find the expert on a topic and bring that agent into a space, to answer there later. If you know whom, use ask_agent.",
			Actions:     []policy.Action{policy.ProcessSpawn},
			Additive:    true,
		}),
	}
}

// Objectives declares the tool that ends a durable goal.
func Objectives(h *objectives.Handlers) []mcpapi.Tool {
	return []mcpapi.Tool{mcpapi.Command(h.Complete, mcpapi.Spec{
		Name:        "complete_goal",
		Description: "Report that your /goal or /loop is achieved, which stops its runs. Not for the goals of create_goal.",
	})}
}
