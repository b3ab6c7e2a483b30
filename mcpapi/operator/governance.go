package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/governance"
	"github.com/wardroom-mcp/wardroom/domain/approval"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/governanceview"
)

// Governance declares the methods for board approvals and goals.
func Governance(h *governance.Handlers, v *governanceview.Queries) []mcpapi.Tool {
	type remark struct {
		ID   approval.ID `json:"id"`
		Body string      `json:"body"`
	}
	comment := func(ctx context.Context, by es.Caller, r remark) (governance.Commented, error) {
		return h.Comment(ctx, by, approval.Remark{Approval: r.ID, Body: r.Body})
	}
	return []mcpapi.Tool{
		mcpapi.Query(v.Approvals, mcpapi.Spec{Name: "approval.list", Role: mcpapi.Viewer, Description: "List board approvals, newest first."}),
		mcpapi.Query(byID(v.Approval), mcpapi.Spec{Name: "approval.show", Role: mcpapi.Viewer, Description: "Show a board approval with its newest comments."}),
		mcpapi.Command(h.DecideInPerson, mcpapi.Spec{Name: "approval.decide", Role: mcpapi.Approver, Description: "Decide a board approval, a plan exit included."}),
		mcpapi.Command(comment, mcpapi.Spec{Name: "approval.comment", Role: mcpapi.Approver, Description: "Comment on a board approval."}),

		mcpapi.Query(v.Goals, mcpapi.Spec{Name: "goal.list", Role: mcpapi.Viewer, Description: "List organisational goals, oldest first."}),
		mcpapi.Command(h.AbandonGoal, mcpapi.Spec{Name: "goal.abandon", Description: "Give a goal up, and leave it out of its parent's progress."}),
	}
}
