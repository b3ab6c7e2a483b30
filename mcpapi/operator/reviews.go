package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/reviews"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/review"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/reviewview"
)

// Reviews declares the methods for reviews.
func Reviews(h *reviews.Handlers, v *reviewview.Queries) []mcpapi.Tool {
	finalize := func(ctx context.Context, by es.Caller, key id.Space) (reviews.Final, error) {
		return h.Finalize(ctx, by, review.Finalize{Space: key})
	}
	return []mcpapi.Tool{
		mcpapi.Command(h.Open, mcpapi.Spec{Name: "review.open", Description: "Review a range of a registered repo's commits, without GitHub."}),
		mcpapi.Query(v.Reviews, mcpapi.Spec{Name: "review.list", Role: mcpapi.Viewer, Description: "List the reviews, the latest first."}),
		mcpapi.Query(byID(h.Get), mcpapi.Spec{Name: "review.show", Role: mcpapi.Viewer, Description: "Show a review with its cohorts, reviewers and findings."}),
		mcpapi.Command(byID(finalize), mcpapi.Spec{Name: "review.finalize", Description: "Decide a review's verdict from its live findings."}),
		mcpapi.Query(h.Report, mcpapi.Spec{Name: "review.report", Role: mcpapi.Viewer, Description: "Print a finalized review as Markdown or SARIF."}),
	}
}
