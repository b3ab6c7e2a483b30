package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/workspaces"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/repo"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/codegraph"
	"github.com/wardroom-mcp/wardroom/projections/workspaceview"
)

type addRepo struct {
	repo.Add
	Wait bool `json:"wait,omitempty" jsonschema:"Return once its code graph is built."`
}

type addedRepo struct {
	repo.Repo
	// Index is set after a wait.
	Index *codegraph.Status `json:"index,omitempty"`
}

// Repos declares the methods for checkouts and their code graphs.
func Repos(h *workspaces.Handlers, v *workspaceview.Queries, x *codegraph.Index) []mcpapi.Tool {
	add := func(ctx context.Context, by es.Caller, c addRepo) (addedRepo, error) {
		added, err := h.AddRepo(ctx, by, c.Add)
		if err != nil {
			return addedRepo{}, err
		}
		status, err := x.Refresh(ctx, by, codegraph.Refresh{Which: codegraph.Which{ID: added.ID}, Wait: c.Wait})
		if !c.Wait {
			return addedRepo{Repo: added}, err
		}
		return addedRepo{added, &status}, err
	}
	remove := func(ctx context.Context, by es.Caller, c repo.Remove) (commands.Removed, error) {
		removed, err := h.RemoveRepo(ctx, by, c)
		if err == nil {
			err = x.Sweep(ctx)
		}
		return removed, err
	}
	return []mcpapi.Tool{
		mcpapi.Command(add, mcpapi.Spec{Name: "repo.add", ServerWide: true, Description: "Register a checkout, and index its code."}),
		mcpapi.Query(v.Repos, mcpapi.Spec{Name: "repo.list", Role: mcpapi.Viewer, Description: "List the registered checkouts."}),
		mcpapi.Query(byID(h.Repo), mcpapi.Spec{Name: "repo.show", Role: mcpapi.Viewer, Description: "Show a checkout with its base branch, check and way of landing."}),
		mcpapi.Command(h.ConfigureRepo, mcpapi.Spec{Name: "repo.update", HostArgs: []string{"tool_paths"}, Description: "Set a repo's base branch, setup, check and way of landing."}),
		mcpapi.Query(x.Status, mcpapi.Spec{Name: "repo.status", Role: mcpapi.Viewer, Description: "Show how far a checkout is indexed, and which files were skipped."}),
		mcpapi.Command(x.Refresh, mcpapi.Spec{Name: "repo.index", Description: "Index what has changed in a checkout now.", Unkeyed: true}),
		mcpapi.Command(remove, mcpapi.Spec{Name: "repo.remove", Description: "Forget a checkout and its index. Its files are not touched."}),
	}
}
