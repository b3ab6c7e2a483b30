package tools

import (
	"github.com/wardroom-mcp/wardroom/commands/orchestrations"
	"github.com/wardroom-mcp/wardroom/commands/pipelines"
	"github.com/wardroom-mcp/wardroom/commands/tickets"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// Plans declares the tools that propose work for the operator to approve.
func Plans(h *orchestrations.Handlers) []mcpapi.Tool {
	blocksTicket := []policy.Action{policy.VendorSyncWrite}
	return []mcpapi.Tool{
		mcpapi.Command(h.SubmitPlan, mcpapi.Spec{
			Name:        "submit_plan",
			Description: "Hand in your implementation plan, as a graph of steps that you will do yourself once the operator approves. It replaces your last one.",
			OneRun:      true,
		}),
		mcpapi.Command(h.Propose, mcpapi.Spec{
			Name:        "propose_orchestration",
			Description: "Propose how several agents, new hires too, split a big ticket into sub-tickets. Nothing runs before the operator approves.",
			Actions:     blocksTicket,
		}),
		mcpapi.Command(h.CreatePlaybook, mcpapi.Spec{
			Name:        "create_playbook",
			Description: "Save an orchestration as a reusable workflow with parameters. Saving a name again makes a new version.",
			Additive:    true,
		}),
		mcpapi.Command(h.RunPlaybook, mcpapi.Spec{
			Name:        "run_playbook",
			Description: "Start a saved workflow for a ticket: fills in the playbook's parameters and proposes it to the operator.",
			Actions:     blocksTicket,
		}),
	}
}

// Pipelines declares the tools for pipeline steps, triggers and team leaders.
func Pipelines(h *pipelines.Handlers, t *tickets.Handlers) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Command(h.Submit, mcpapi.Spec{
			Name:        "submit_output",
			Description: "Return the structured result of the pipeline step that you are running, in the schema that your prompt gives.",
		}),
		mcpapi.Query(h.Preview, mcpapi.Spec{
			Name:        "preview_trigger",
			Description: "See which pipelines an event would start, and why others would not. Starts nothing.",
		}),
		mcpapi.Command(t.RecordActivity, mcpapi.Spec{
			Name:        "record_team_activity",
			Description: "As a team's leader, record what you did with its ticket. no_action says that you are finished, and stops your wake-ups.",
			Additive:    true,
		}),
	}
}
