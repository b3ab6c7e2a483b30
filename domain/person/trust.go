package person

import (
	"fmt"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Whoever makes a person's link, or sets their address, can sign in as them.
// The rules here keep that from giving anybody a role beyond their own.

// ErrVouch refuses a role that somebody else could gain through the person's account.
var ErrVouch = es.Refusal("vouch_needed", "somebody without that role may hold this person's account")

// sees reports whether by can list p.
func sees(by, p Person) bool {
	for workspace, role := range by.Roles {
		if role == Admin && (workspace == Everywhere || p.Roles.In(workspace) != "") {
			return true
		}
	}
	return false
}

// NamedFor is Named among those whom an admin can list. Anybody else is not found, in the same words.
func (d Directory) NamedFor(admin id.Person, name string) (Person, error) {
	by, _ := d.Get(admin)
	if p, err := d.Named(name); err == nil && sees(by, p) {
		return p, nil
	}
	return Person{}, notFound(name)
}

// governs reports whether by is an admin wherever p has a role.
func governs(by, p Person) bool {
	for workspace := range p.Roles {
		if by.Roles.In(workspace) != Admin {
			return false
		}
	}
	return len(p.Roles) > 0 || by.Roles.Server()
}

// mayStandIn refuses what would let by sign in as p, and so gain p's name or roles.
func mayStandIn(by, p Person) error {
	if by.Roles.Server() || !p.Joined && governs(by, p) {
		return nil
	}
	return errServerOnly
}

// linkHolds reports whether the maker of p's link could still make it.
func (d Directory) linkHolds(p Person) bool {
	maker, _ := d.Get(p.Invitation.By)
	return maker.ID == p.ID || mayStandIn(maker, p) == nil
}

// addressHolds reports whether p's address may lead an account at the provider to p.
func (d Directory) addressHolds(p Person) bool {
	setter, _ := d.Get(p.EmailBy)
	return p.EmailBy == "" || setter.ID == p.ID || governs(setter, p)
}

// Lapsed says which of a person's unused ways in do not work, and what renews each.
func (d Directory) Lapsed(p Person) (all []string) {
	if len(p.Roles) == 0 {
		return nil
	}
	if maker, _ := d.Get(p.Invitation.By); p.Invitation.Hash != "" && !d.linkHolds(p) {
		all = append(all, fmt.Sprintf("the link that %s made for %s no longer works; `wardroom person invite` makes another", maker.Name, p.Name))
	}
	if setter, _ := d.Get(p.EmailBy); p.Email != "" && p.Subject == "" && !d.addressHolds(p) {
		all = append(all, fmt.Sprintf("%s set the address %s, which does not sign %s on until an admin of the server gives it again with `wardroom person update --email`",
			setter.Name, p.Email, p.Name))
	}
	return all
}

// Sponsored reports whether the person was let in by somebody other than admin and the first operator, so that a role may need vouching.
func (p Person) Sponsored(admin id.Person) bool {
	return slices.ContainsFunc(p.Sponsors, func(key id.Person) bool { return key != admin && key != First && key != p.ID })
}

// checkSponsors refuses a role in a workspace of which somebody who let p in is no admin.
// Nothing shows whether that admin passed the link on, or used it.
func (d Directory) checkSponsors(p Person, where id.Workspace) error {
	for _, key := range p.Sponsors {
		sponsor, _ := d.Get(key)
		if key == p.ID || sponsor.Roles.In(where) == Admin {
			continue
		}
		account := p.Name
		if p.Subject != "" {
			account += ", who signs on as " + p.Email + ","
		}
		return ErrVouch.Withf("%s came in by a link or an address from %s, who may hold the account and would gain this role. "+
			"If you know that only %s holds it, repeat this with vouch; if not, remove the person and invite them yourself", account, sponsor.Name, p.Name)
	}
	return nil
}
