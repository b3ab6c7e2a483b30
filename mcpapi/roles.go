package mcpapi

import (
	"cmp"

	"github.com/wardroom-mcp/wardroom/domain/person"
)

// The roles that a Spec can name. One that names none is for admins.
const (
	Auditor  = person.Auditor
	Viewer   = person.Viewer
	Approver = person.Approver
)

// Least is the lowest role with which a person may call the tool.
func (s Spec) Least() person.Role { return cmp.Or(s.Role, person.Admin) }

// ForServerAdmins reports whether being an admin of one workspace is not enough.
func (s Spec) ForServerAdmins() bool {
	return s.ServerWide || s.Reach == Global && s.Least() == person.Admin
}
