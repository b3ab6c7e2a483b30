// Package person is the people who use a server, and their roles in its workspaces.
package person

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Events is the catalog of the Directory. Its one stream is global.
var Events = es.NewCatalog[Directory]("people", Added{}, Edited{}, RoleSet{}, Invited{}, Joined{}, Removed{}, RolesEnded{})

// Event is an event of the Directory.
type Event = es.Event[Directory]

// Key names the one stream.
const Key = "all"

// First is whoever set the server up. That person holds operator.token and needs no event to exist.
const First id.Person = "per_000000000000"

// FirstName is that person's name until it is changed.
const FirstName = "operator"

// Person is somebody with an account.
type Person struct {
	ID    id.Person `json:"id"`
	Name  string    `json:"name"`
	Email string    `json:"email"`
	// Roles is replaced and never changed, so that a copy of a Person can be kept.
	Roles   Roles `json:"roles"`
	Joined  bool  `json:"joined"`
	Removed bool  `json:"-"`
	// Invitation is the one that is open, if any is.
	Invitation Invitation `json:"-"`
	// Subject is the hash of the account at the sign-on provider, from its first use.
	Subject string `json:"-"`
	// ByRule says that a domain or a group let the person in, and no invitation.
	ByRule bool `json:"-"`
	// EmailBy is who set the address, unless the provider gave it.
	EmailBy id.Person `json:"-"`
	// Sponsors made a link, or set an address, by which the person came in. Like Roles, it is only replaced.
	Sponsors []id.Person `json:"-"`
}

// IsFirst reports whether this is the first operator, who cannot be removed or given another role.
func (p Person) IsFirst() bool { return p.ID == First }

// Invitation is a one-time link. Its code is never stored.
type Invitation struct {
	Hash  string    `json:"hash" audit:"keep"`
	Until time.Time `json:"until"`
	By    id.Person `json:"by"`
}

// Directory is everybody, removed people too.
type Directory struct{ People map[id.Person]Person }

// Get returns a person, who may have been removed.
func (d Directory) Get(key id.Person) (Person, bool) {
	p, known := d.People[key]
	if !known && key == First {
		return Person{ID: First, Name: FirstName, Roles: Roles{Everywhere: Admin}, Joined: true}, true
	}
	return p, known
}

// Present lists those who have not been removed, in no order.
func (d Directory) Present() []Person {
	first, _ := d.Get(First)
	all := []Person{first}
	for _, p := range d.People {
		if p.ID != First && !p.Removed {
			all = append(all, p)
		}
	}
	return all
}

// Named finds a present person by id, name or email address.
func (d Directory) Named(name string) (Person, error) {
	if p, known := d.Get(id.Person(name)); known && !p.Removed {
		return p, nil
	}
	if p, found := d.find(func(p Person) bool { return same(p.Name, name) || same(p.Email, name) }); found {
		return p, nil
	}
	return Person{}, notFound(name)
}

func notFound(name string) error {
	return es.ErrNotFound.Withf("there is no person %.80q; `wardroom person list` gives them", name)
}

func (d Directory) find(match func(Person) bool) (Person, bool) {
	for _, p := range d.Present() {
		if match(p) {
			return p, true
		}
	}
	return Person{}, false
}

// same never matches a text that is absent, or was redacted.
func same(a, b string) bool { return a != "" && strings.EqualFold(a, b) }

// sameEmail folds only ASCII, since a look-alike letter may be another's mailbox.
func sameEmail(a, b string) bool { return len(a) == len(b) && same(a, b) }

func (d *Directory) change(key id.Person, edit func(*Person)) {
	p, _ := d.Get(key)
	p.ID = key
	if edit(&p); d.People == nil {
		d.People = map[id.Person]Person{}
	}
	d.People[key] = p
}

// Events of the Directory.
type (
	Added struct {
		ID      id.Person `json:"id"`
		Name    string    `json:"name"`
		Email   string    `json:"email,omitempty"`
		EmailBy id.Person `json:"email_by,omitempty"`
		ByRule  bool      `json:"by_rule,omitempty"`
	}
	Edited struct {
		ID      id.Person `json:"id"`
		Name    string    `json:"name"`
		Email   string    `json:"email,omitempty"`
		EmailBy id.Person `json:"email_by,omitempty"`
	}
	// RoleSet takes the role away if it names none.
	RoleSet struct {
		ID        id.Person    `json:"id"`
		Workspace id.Workspace `json:"workspace_id"`
		Role      Role         `json:"role,omitempty"`
		// Vouched says that the role is beyond that of somebody who let the person in, and that its giver knew.
		Vouched bool `json:"vouched,omitempty"`
	}
	// RolesEnded takes everybody's role in a workspace away.
	RolesEnded struct {
		Workspace id.Workspace `json:"workspace_id"`
	}
	// Invited replaces any earlier invitation.
	Invited struct {
		ID id.Person `json:"id"`
		Invitation
	}
	// Joined spends the invitation, or is the first use of an account at the sign-on provider.
	Joined struct {
		ID      id.Person `json:"id"`
		Subject string    `json:"subject,omitempty" audit:"keep"`
	}
	Removed struct {
		ID id.Person `json:"id"`
	}
)

func (Added) EventType() string { return "PersonAdded" }
func (e Added) Apply(d *Directory, _ es.Meta) {
	d.change(e.ID, func(p *Person) {
		p.Name, p.Email, p.EmailBy, p.ByRule, p.Roles = e.Name, e.Email, e.EmailBy, e.ByRule, Roles{}
	})
}

func (Edited) EventType() string { return "PersonEdited" }
func (e Edited) Apply(d *Directory, _ es.Meta) {
	d.change(e.ID, func(p *Person) {
		if !sameEmail(p.Email, e.Email) {
			p.Subject = ""
		}
		p.Name, p.Email, p.EmailBy = e.Name, e.Email, e.EmailBy
	})
}

func (RoleSet) EventType() string { return "PersonRoleSet" }
func (e RoleSet) Apply(d *Directory, _ es.Meta) {
	d.change(e.ID, func(p *Person) {
		roles := Roles{}
		maps.Copy(roles, p.Roles)
		if roles[e.Workspace] = e.Role; e.Role == "" {
			delete(roles, e.Workspace)
		}
		p.Roles = roles
	})
}

func (RolesEnded) EventType() string { return "PersonRolesEnded" }
func (e RolesEnded) Apply(d *Directory, m es.Meta) {
	for key, p := range d.People {
		if p.Roles[e.Workspace] != "" {
			RoleSet{ID: key, Workspace: e.Workspace}.Apply(d, m)
		}
	}
}

func (Invited) EventType() string { return "PersonInvited" }
func (e Invited) Apply(d *Directory, _ es.Meta) {
	d.change(e.ID, func(p *Person) { p.Invitation, p.ByRule = e.Invitation, false })
}

func (Joined) EventType() string { return "PersonJoined" }
func (e Joined) Apply(d *Directory, _ es.Meta) {
	d.change(e.ID, func(p *Person) {
		sponsor := p.Invitation.By
		if p.Joined, p.Invitation = true, (Invitation{}); e.Subject != "" {
			p.Subject, sponsor = e.Subject, p.EmailBy
		}
		if sponsor != "" && !slices.Contains(p.Sponsors, sponsor) {
			p.Sponsors = append(slices.Clip(p.Sponsors), sponsor)
		}
	})
}

func (Removed) EventType() string { return "PersonRemoved" }
func (e Removed) Apply(d *Directory, _ es.Meta) {
	d.change(e.ID, func(p *Person) { p.Removed, p.Roles, p.Invitation = true, Roles{}, Invitation{} })
}
