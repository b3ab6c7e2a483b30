package person

import (
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Role is what a person may do in a workspace. Each includes those before it.
type Role string

// The roles. The zero value is none.
const (
	// Auditor reads the log.
	Auditor Role = "auditor"
	// Viewer also reads tickets, spaces and the rest.
	Viewer Role = "viewer"
	// Approver also answers, lands and edits tickets.
	Approver Role = "approver"
	// Admin also manages people, tokens, rules and what is run.
	Admin Role = "admin"
)

var ladder = []Role{Auditor, Viewer, Approver, Admin}

func (Role) Enum() []string { return []string{"admin", "approver", "viewer", "auditor"} }

// AtLeast reports whether r includes another role. Having none includes nothing.
func (r Role) AtLeast(least Role) bool {
	rank := slices.Index(ladder, r)
	return rank >= 0 && rank >= slices.Index(ladder, least)
}

// Acting is how an event's actor records the role. An admin is the operator of the workspace.
func (r Role) Acting() es.Role {
	if r == Admin {
		return es.RoleOperator
	}
	return es.Role(r)
}

// Everywhere stands for every workspace, later ones too. Its admins are the server's.
const Everywhere id.Workspace = "*"

// Roles are a person's, by workspace.
type Roles map[id.Workspace]Role

// In returns the role in a workspace, or for "" the one that holds in all.
func (r Roles) In(workspace id.Workspace) Role { return higher(r[workspace], r[Everywhere]) }

// Highest returns the highest role in any workspace.
func (r Roles) Highest() (top Role) {
	for _, role := range r {
		top = higher(top, role)
	}
	return top
}

// Server reports whether these are the roles of an admin of the whole server.
func (r Roles) Server() bool { return r[Everywhere] == Admin }

// Where lists the workspaces in which the role is at least least. It is [""] if that is so in all.
func (r Roles) Where(least Role) []id.Workspace {
	if r[Everywhere].AtLeast(least) {
		return []id.Workspace{""}
	}
	all := []id.Workspace{}
	for workspace, role := range r {
		if role.AtLeast(least) {
			all = append(all, workspace)
		}
	}
	slices.Sort(all)
	return all
}

func higher(a, b Role) Role {
	if a.AtLeast(b) {
		return a
	}
	return b
}
