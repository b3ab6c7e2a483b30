package credential

import (
	"cmp"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
)

// MadeBy completes a grant that an admin makes for the person whom named finds, or with none for themselves.
func (g Grant) MadeBy(d person.Directory, admin id.Person, named string) (Grant, error) {
	maker, _ := d.Get(admin)
	owner, err := d.NamedFor(admin, cmp.Or(named, string(admin)))
	if err != nil {
		return g, err
	}
	if g.Owner, g.OwnerRole = owner.ID, owner.Roles.In(g.Workspace); owner.ID != admin {
		g.Maker = admin
	}
	switch {
	case g.Maker != "" && g.Role == es.RoleOperator:
		return g, es.ErrDenied.Withf("an operator's token acts in its owner's name, so it can only be your own; invite others with `wardroom person invite`")
	case g.Maker != "" && !maker.Roles.Server():
		return g, es.ErrDenied.Withf("what a token does is recorded as its owner's, so only an admin of the whole server names another owner; leave owner_id out")
	case g.OwnerRole == "":
		return g, es.ErrInvalid.Withf("%s has no role in %s, and so cannot own a token there", owner.Name, cmp.Or(g.Workspace, "all workspaces"))
	}
	// Events record a token's name where they do a person's. It is not refused, since programs choose their own.
	g.Name = strings.Join(strings.Fields(g.Name), " ")
	if namesake, unknown := d.Named(g.Name); unknown == nil && namesake.ID != admin {
		g.Name += " (token)"
	}
	return g, nil
}
