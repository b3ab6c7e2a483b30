package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/reviews"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/review"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/reviewview"
)

// Reviews declares the methods for reviews.
func Reviews(h *reviews.Handlers, v *reviewview.Queries) []mcpapi.Tool {
	finalize := func(ctx context.Context, by es.Caller, key id.Space) (reviews.Final, error) {
		return h.Finalize(ctx, by, review.Finalize{Space: key})
	}
	// Whether a verdict still stands is the decider's to say, so each is asked.
	list := func(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[reviewview.Item], error) {
		page, err := v.Reviews(ctx, by, w)
		for i, item := range page.Items {
			r, err := h.Get(ctx, by, item.ID)
			if err != nil {
				return page, err
			}
			page.Items[i].Describe(r)
		}
		return page, err
	}
	return []mcpapi.Tool{
		mcpapi.Command(h.Open, mcpapi.Spec{Name: "review.open", Description: "Review a range of a registered repo's commits, without GitHub."}),
		mcpapi.Query(list, mcpapi.Spec{Name: "review.list", Role: mcpapi.Viewer, Description: "List the reviews, the latest first."}),
		mcpapi.Query(byID(h.Get), mcpapi.Spec{Name: "review.show", Role: mcpapi.Viewer, Description: "Show a review with its cohorts, reviewers and findings."}),
		mcpapi.Query(byID(h.Excerpts), mcpapi.Spec{Name: "review.excerpts", Role: mcpapi.Viewer, Description: "Show the lines of code that each finding is about."}),
		mcpapi.Command(h.ResolveAsPerson, mcpapi.Spec{Name: "review.resolve", Role: mcpapi.Approver, Description: "Close a finding that has been dealt with."}),
		mcpapi.Command(h.DismissAsPerson, mcpapi.Spec{Name: "review.dismiss", Role: mcpapi.Approver, Description: "Close a finding that is wrong or unwanted, and tell later reviewers why."}),
		mcpapi.Command(byID(finalize), mcpapi.Spec{Name: "review.finalize", Role: mcpapi.Approver, Description: "Decide a review's verdict from its live findings."}),
		mcpapi.Query(h.Report, mcpapi.Spec{Name: "review.report", Role: mcpapi.Viewer, Description: "Print a finalized review as Markdown or SARIF."}),
	}
}
