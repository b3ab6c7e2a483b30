package person

import (
	"cmp"
	"net/mail"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

const (
	// InvitationLife is how long a link waits to be used.
	InvitationLife = 7 * 24 * time.Hour
	maxPeople      = 10_000
)

var (
	errFirst      = es.ErrDenied.Withf("the first operator holds operator.token, and stays an admin of the server")
	errServerOnly = es.ErrDenied.Withf("only an admin of the whole server can do that for somebody who has joined, or has a role in a workspace that is not yours")
)

// Place is the part of a command that says who gives a role, and where. The handler fills in the first two.
type Place struct {
	By            id.Person    `json:"-"`
	Workspace     id.Workspace `json:"-"`
	AllWorkspaces bool         `json:"all_workspaces,omitempty" jsonschema:"The role holds in every workspace, later ones too. Such an admin is the server's."`
}

func (at Place) give(d Directory, p Person, role Role, vouch bool) ([]Event, error) {
	where := at.Workspace
	if at.AllWorkspaces {
		where = Everywhere
	}
	by, _ := d.Get(at.By)
	switch {
	case by.Roles.In(where) != Admin:
		return nil, es.ErrDenied.Withf("only an admin of the whole server gives a role in all workspaces")
	case p.ID == First && role != Admin:
		return nil, errFirst
	case where != Everywhere && higher(role, p.Roles[Everywhere]) != role:
		return nil, es.ErrInvalid.Withf("%s is %s in all workspaces, which one workspace cannot lower; change that with all_workspaces", p.Name, p.Roles[Everywhere])
	case p.Roles[where] == role:
		return nil, nil
	}
	set := RoleSet{ID: p.ID, Workspace: where, Role: role}
	if raised := role != "" && !p.Roles.In(where).AtLeast(role); raised {
		doubt := d.checkSponsors(p, where)
		if doubt != nil && !vouch {
			return nil, doubt
		}
		set.Vouched = doubt != nil
	}
	return []Event{set}, nil
}

func (d Directory) checkNames(key id.Person, name, email string) (_, _ string, err error) {
	if name, err = es.Line("name", name); err != nil {
		return "", "", err
	}
	if email = strings.TrimSpace(email); email != "" {
		if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email {
			return "", "", es.ErrInvalid.Withf("email must be an address such as name@example.com, not %.80q", email)
		}
	}
	for _, taken := range []string{name, email} {
		if other, err := d.Named(taken); err == nil && other.ID != key {
			return "", "", es.ErrInvalid.Withf("%.80q is another person's already; choose another, or have an admin of the server give that person the role with `wardroom person update`", taken)
		}
	}
	return name, email, nil
}

// add makes a person for an admin, or with none for a sign-on rule.
func (d Directory) add(key id.Person, name, email string, by id.Person) (_ Added, err error) {
	if len(d.People) >= maxPeople {
		return Added{}, es.ErrTooLarge.Withf("a server knows at most %d people", maxPeople)
	}
	name, email, err = d.checkNames(key, name, email)
	return Added{ID: key, Name: name, Email: email, EmailBy: by, ByRule: by == ""}, err
}

// Invite adds a person. For one who has the name already, it makes a new link.
type Invite struct {
	Name  string `json:"name" max:"200" jsonschema:"Recorded, for good, with all that the person does."`
	Role  Role   `json:"role,omitempty" jsonschema:"Needed for a new person."`
	Email string `json:"email,omitempty" max:"254" jsonschema:"The address by which single sign-on knows the person."`
	Place

	ID   id.Person `json:"-"`
	Code string    `json:"-"`
	Now  time.Time `json:"-"`
}

func (c Invite) Decide(d Directory) (events []Event, err error) {
	by, _ := d.Get(c.By)
	p, unknown := d.NamedFor(c.By, strings.TrimSpace(c.Name))
	switch {
	case unknown != nil && c.Role == "":
		return nil, es.ErrInvalid.Withf("role is required for a new person: admin, approver, viewer or auditor")
	case unknown != nil:
		added, err := d.add(c.ID, c.Name, c.Email, c.By)
		if err != nil {
			return nil, err
		}
		p, events = Person{ID: c.ID}, []Event{added}
	case c.Email != "" && !sameEmail(p.Email, strings.TrimSpace(c.Email)):
		return nil, es.ErrInvalid.Withf("there is a %s already, with another email address; choose another name, or use `wardroom person update`", p.Name)
	case c.Role != "" && p.Joined && p.Roles.In(c.Workspace) != c.Role:
		// The link would sign a namesake in as the one who is here.
		return nil, es.ErrInvalid.Withf("there is a %s already; choose another name, or give that person the role with `wardroom person update`", p.Name)
	default:
		if err := mayStandIn(by, p); err != nil {
			return nil, err
		}
		if c.Email != "" && p.EmailBy != c.By {
			events = []Event{Edited{p.ID, p.Name, p.Email, c.By}}
		}
	}
	if c.Role != "" && !p.Joined {
		given, err := c.give(d, p, c.Role, false)
		if err != nil {
			return nil, err
		}
		events = append(events, given...)
	}
	return append(events, Invited{p.ID, Invitation{id.Hash(c.Code), c.Now.Add(InvitationLife), c.By}}), nil
}

// Update changes what it supplies.
type Update struct {
	ID    id.Person `json:"id" jsonschema:"An id, a name or an email address."`
	Role  string    `json:"role,omitempty" enum:"admin,approver,viewer,auditor,none" jsonschema:"The role in the workspace."`
	Name  string    `json:"name,omitempty" max:"200"`
	Email *string   `json:"email,omitempty" max:"254"`
	Vouch bool      `json:"vouch,omitempty" jsonschema:"You know that the account is not held by whoever invited the person. Needed for a role beyond that admin's."`
	Place
}

func (c Update) Decide(d Directory) (events []Event, err error) {
	p, err := d.NamedFor(c.By, string(c.ID))
	if err != nil {
		return nil, err
	}
	if c.Role != "" {
		if events, err = c.give(d, p, Role(strings.TrimPrefix(c.Role, "none")), c.Vouch); err != nil {
			return nil, err
		}
	}
	by, _ := d.Get(c.By)
	denied := mayStandIn(by, p)
	edited := Edited{p.ID, cmp.Or(c.Name, p.Name), p.Email, p.EmailBy}
	if es.Patch(&edited.Email, c.Email); c.Email != nil && denied == nil {
		edited.EmailBy = c.By // also for the same address, which renews it
	}
	if edited == (Edited{p.ID, p.Name, p.Email, p.EmailBy}) {
		return events, nil
	}
	if denied != nil {
		return nil, denied
	}
	if edited.Name, edited.Email, err = d.checkNames(p.ID, edited.Name, edited.Email); err != nil {
		return nil, err
	}
	return append(events, edited), nil
}

// Remove ends a person's roles, sessions and tokens for good.
type Remove struct {
	ID id.Person `json:"id" jsonschema:"An id, a name or an email address."`
	By id.Person `json:"-"`
}

func (c Remove) Decide(d Directory) ([]Event, error) {
	p, err := d.NamedFor(c.By, string(c.ID))
	by, _ := d.Get(c.By)
	switch {
	case err != nil:
		return nil, err
	case p.ID == First:
		return nil, errFirst
	case !governs(by, p):
		return nil, es.ErrDenied.Withf("%s is not only in your workspaces; take the role in yours away with `wardroom person update --role none`", p.Name)
	}
	return []Event{Removed{p.ID}}, nil
}

// EndRoles takes away every role in a workspace that is removed.
type EndRoles struct{ Workspace id.Workspace }

func (c EndRoles) Decide(d Directory) ([]Event, error) {
	if _, held := d.find(func(p Person) bool { return p.Roles[c.Workspace] != "" }); !held {
		return nil, nil
	}
	return []Event{RolesEnded(c)}, nil
}
