package tools

import (
	"github.com/wardroom-mcp/wardroom/commands/governance"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/governanceview"
)

// Governance declares the tools for goals, board approvals, plan mode and liveness.
func Governance(h *governance.Handlers, v *governanceview.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Command(h.CreateGoal, mcpapi.Spec{
			Name:             "create_goal",
			Description:      "Set a new goal or objective for the company, a team or an agent. A parent's progress is the mean of its children. For a piece of work use create_ticket.",
			RequiresApproval: true,
			Additive:         true,
		}),
		mcpapi.Query(v.ListGoals, mcpapi.Spec{Name: "list_goals", Role: mcpapi.Viewer, Description: "List organisational goals with their progress and parent, oldest first."}),
		mcpapi.Command(h.ReportProgress, mcpapi.Spec{
			Name:             "update_goal_progress",
			Description:      "Report the progress of a goal without children, in percent. It rolls up to the root; 100 is achieved.",
			RequiresApproval: true,
			Idempotent:       true,
		}),

		mcpapi.Command(h.Request, mcpapi.Spec{
			Name:             "create_approval",
			Description:      "Ask the board for a recorded decision, such as a merge or a hire. Approval executes nothing. To leave plan mode use exit_plan_mode.",
			RequiresApproval: true,
			Additive:         true,
		}),
		mcpapi.Query(v.ListApprovals, mcpapi.Spec{Name: "list_approvals", Role: mcpapi.Viewer, Description: "List board approvals with their decisions and comments, newest first."}),
		mcpapi.WithHuman(mcpapi.Command(h.Decide, mcpapi.Spec{
			Name:             "decide_approval",
			Description:      "Decide somebody else's pending approval, or resubmit your own after a request for revision. A plan_exit is always put to a person.",
			RequiresApproval: true,
		}), h.WhyHuman),
		mcpapi.Command(h.Comment, mcpapi.Spec{
			Name:             "comment_approval",
			Description:      "Comment on a board approval without deciding it.",
			RequiresApproval: true,
			Additive:         true,
		}),
		mcpapi.Command(h.ExitPlanMode, mcpapi.Spec{
			Name:        "exit_plan_mode",
			Description: "Ask a person to let your space leave plan mode. Call it again once they have approved: that call switches the space to chat.",
		}),

		mcpapi.Command(h.Heartbeat, mcpapi.Spec{
			Name:        "agent_heartbeat",
			Description: "Report that you are alive, idle or stuck. You count as online for a minute. An omitted run_id or note is cleared.",
			Idempotent:  true,
		}),
		mcpapi.Query(v.Health, mcpapi.Spec{
			Name:        "list_runtime_health",
			Role:        mcpapi.Viewer,
			Description: "Show each agent's last heartbeat and its health: online, recentlyLost, offline or aboutToGc.",
		}),
		mcpapi.Query(v.Presence, mcpapi.Spec{
			Name:        "list_agent_presence",
			Role:        mcpapi.Viewer,
			Description: "Show each agent's availability, running and queued work, and capacity. Use it to choose who gets work.",
		}),
		mcpapi.Query(v.OrgChart, mcpapi.Spec{Name: "get_org_chart", Role: mcpapi.Viewer, Description: "Show who reports to whom, as a tree. For skills and teams use list_agents."}),
	}
}
