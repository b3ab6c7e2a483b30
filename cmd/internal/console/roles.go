package console

import (
	"cmp"

	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
)

// pageRoles holds the least role that may open each page. One that is not here is for admins.
var pageRoles = byPage(map[person.Role][]string{
	person.Auditor: {"audit", "audit/events/:id", "audit/entity", "audit/seal"},
	person.Viewer: {
		"inbox", "approvals/:id",
		"tickets", "tickets/:id", "projects", "projects/:id",
		"changes", "changes/:id",
		"spaces", "spaces/:id", "notes/:id",
		"agents", "agents/:id", "runs", "runs/:id",
		"products", "products/:id",
		"plans", "plans/:id", "orchestrations/:id", "pipelines", "pipelines/:id",
		"reviews", "reviews/:id",
		"memory", "memory/conflicts", "memory/facts/:id",
	},
})

func byPage(pages map[person.Role][]string) map[string]person.Role {
	roles := map[string]person.Role{}
	for role, names := range pages {
		for _, name := range names {
			roles[name] = role
		}
	}
	return roles
}

func leastFor(page string) person.Role { return cmp.Or(pageRoles[page], person.Admin) }

// Is reports whether the visitor has at least a role in the page's workspace.
func (v *visit) Is(least person.Role) bool { return v.Me.Roles.In(v.Workspace).AtLeast(least) }

// Operator reports whether the visitor sees more than the audit pages.
func (v *visit) Operator() bool { return v.Is(person.Viewer) }

// Opens reports whether the visitor may open a page, such as "settings/rules".
func (v *visit) Opens(page string) bool { return v.Is(leastFor(page)) }

// May reports whether the visitor may call a method or a tool, so that a page offers only that.
func (v *visit) May(name string) (bool, error) { return v.MayIn(v.Workspace, name) }

// MayIn is May for another workspace than the page's.
func (v *visit) MayIn(workspace id.Workspace, name string) (bool, error) {
	declared, err := v.declared(name)
	return err == nil && v.Me.May(declared, workspace), err
}

// Across is the workspace_id of a list that shows an admin of the server every workspace, and others this one.
func (v *visit) Across() id.Workspace {
	if v.Me.Roles.Server() {
		return ""
	}
	return v.Workspace
}
