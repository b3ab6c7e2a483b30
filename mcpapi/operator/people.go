package operator

import (
	"context"
	"strings"

	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections"
)

// People declares the methods for accounts and roles.
func People(h access.People) []mcpapi.Tool {
	list := func(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[person.Person], error) {
		all, err := h.List(ctx, by)
		if err != nil {
			return projections.Items[person.Person]{}, err
		}
		byName := func(p person.Person) string { return strings.ToLower(p.Name) + " " + string(p.ID) }
		return projections.Cut(all, projections.Keyset[person.Person, string]{Paging: w.Paging, Limit: w.Limit, Key: byName})
	}
	return []mcpapi.Tool{
		mcpapi.Command(h.Invite, mcpapi.Spec{Name: "person.invite", Description: "Add a person, with a link that signs them in once. For a name that is known, it makes a new link.", Reach: mcpapi.AnyWorkspace, Unkeyed: true}),
		mcpapi.Query(list, mcpapi.Spec{Name: "person.list", Description: "List the people and their roles. The workspace * is all of them.", Reach: mcpapi.AnyWorkspace}),
		mcpapi.Query(h.Me, mcpapi.Spec{Name: "person.me", Role: mcpapi.Auditor, Description: "Show who you are, and your roles.", Reach: mcpapi.Global}),
		mcpapi.Command(h.Update, mcpapi.Spec{Name: "person.update", Description: "Change a person's role in a workspace, name or email address.", Reach: mcpapi.AnyWorkspace}),
		mcpapi.Command(h.Remove, mcpapi.Spec{Name: "person.remove", Description: "Remove a person. Their sessions and tokens end.", Reach: mcpapi.AnyWorkspace}),
	}
}
