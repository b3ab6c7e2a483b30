package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/backlog"
	"github.com/wardroom-mcp/wardroom/commands/changes"
	"github.com/wardroom-mcp/wardroom/commands/provenance"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/changeview"
)

type shownChange struct {
	change.Change
	CostCents float64 `json:"cost_cents"`
	// Ref names its head in the repo.
	Ref string `json:"ref,omitempty"`
}

// Delivery declares the methods for work and changes.
func Delivery(h *changes.Handlers, w *backlog.Handlers, p *provenance.Handlers, v *changeview.Queries) []mcpapi.Tool {
	show := func(ctx context.Context, by es.Caller, key id.Change) (shown shownChange, err error) {
		if shown.Change, err = h.Get(ctx, by, key); err != nil {
			return shown, err
		}
		if shown.Head != "" {
			shown.Ref = shown.Change.Ref("head")
		}
		summary, err := v.Summary(ctx, by, key)
		shown.CostCents = summary.CostCents
		return shown, err
	}
	return []mcpapi.Tool{
		mcpapi.Command(w.Start, mcpapi.Spec{Name: "work.start", Description: "Have agents take ready tickets and deliver them, until work is stopped. " +
			"While it runs, this changes the terms that it is given, and lets stalled changes try again."}),
		mcpapi.Query(w.Status, mcpapi.Spec{Name: "work.status", Role: mcpapi.Viewer, Description: "Show what has landed and failed, what it cost, and what waits for whom."}),
		mcpapi.Query(v.Digest, mcpapi.Spec{Name: "work.digest", Role: mcpapi.Viewer, Description: "Show what has landed and failed since a time, and what all runs have cost."}),
		mcpapi.Command(w.Stop, mcpapi.Spec{Name: "work.stop", Description: "Take no more tickets. The changes under way go on."}),

		mcpapi.Query(v.List, mcpapi.Spec{Name: "change.list", Role: mcpapi.Viewer, Description: "List the changes, newest first."}),
		mcpapi.Query(byID(show), mcpapi.Spec{Name: "change.show", Role: mcpapi.Viewer, Description: "Show a change with each attempt's checks, review and approval."}),
		mcpapi.Query(h.Diff, mcpapi.Spec{Name: "change.diff", Role: mcpapi.Viewer, Description: "Print what a change adds to its base, as a patch."}),
		mcpapi.Query(h.Commits, mcpapi.Spec{Name: "change.commits", Role: mcpapi.Viewer, Description: "Show the commits that came with one head of a change, with their patches."}),
		mcpapi.Query(byID(p.Account), mcpapi.Spec{Name: "change.provenance", Role: mcpapi.Viewer, Description: "Show a change's runs and their cost, and who checked and allowed it."}),
		mcpapi.Command(h.Land, mcpapi.Spec{Name: "change.land", Role: mcpapi.Approver, Description: "Approve the head that you saw. It lands once it has passed the check."}),
		mcpapi.Command(h.Reject, mcpapi.Spec{Name: "change.reject", Role: mcpapi.Approver, Description: "Abandon a change, or send it back to its author. Its commits stay."}),
		mcpapi.Command(h.Retry, mcpapi.Spec{Name: "change.retry", Role: mcpapi.Approver, Description: "Get a change going again: one that is stalled, was abandoned, is a draft, or lacks a whole review."}),
	}
}
