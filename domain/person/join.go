package person

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// ErrInvitation refuses a link that does not work.
var ErrInvitation = es.Refusal("unauthenticated", "this invitation has been used, replaced or withdrawn, or is more than seven days old; ask an admin for another")

// Accept spends an invitation.
type Accept struct {
	Code string
	Now  time.Time
}

// Who returns the person whom the invitation is for.
func (c Accept) Who(d Directory) (Person, error) {
	hash := id.Hash(c.Code)
	p, found := d.find(func(p Person) bool { return p.Invitation.Hash == hash && c.Now.Before(p.Invitation.Until) })
	if !found || !d.linkHolds(p) {
		return Person{}, ErrInvitation
	}
	return p, nil
}

func (c Accept) Decide(d Directory) ([]Event, error) {
	p, err := c.Who(d)
	if err != nil {
		return nil, err
	}
	return []Event{Joined{ID: p.ID}}, nil
}

// Account is what a sign-on provider says of somebody.
type Account struct {
	Issuer, Subject, Name string
	// Email is empty unless the provider vouches for it.
	Email  string
	Groups []string
}

// Rule lets people in without an invitation.
type Rule struct {
	Domains, Groups []string
	// Role is what they get in Workspace.
	Role      Role
	Workspace id.Workspace
}

func (r Rule) admits(a Account) bool {
	at := strings.LastIndexByte(a.Email, '@')
	return at > 0 && slices.ContainsFunc(r.Domains, func(domain string) bool { return sameEmail(domain, a.Email[at+1:]) }) ||
		slices.ContainsFunc(r.Groups, func(group string) bool { return slices.Contains(a.Groups, group) })
}

// SignOn lets in the holder of an account at the provider.
type SignOn struct {
	Account Account
	Rule    Rule
	// ID is for a person who is new.
	ID  id.Person
	Now time.Time
}

func (c SignOn) subject() string { return id.Hash(c.Account.Issuer, c.Account.Subject) }

// Who returns the person whose account it is. An address counts only until an account has used it, since it can pass to somebody else.
func (c SignOn) Who(d Directory) (Person, bool) {
	subject := c.subject()
	if p, found := d.find(func(p Person) bool { return p.Subject == subject }); found {
		return p, true
	}
	return d.find(func(p Person) bool { return p.Subject == "" && sameEmail(p.Email, c.Account.Email) })
}

func (c SignOn) Decide(d Directory) ([]Event, error) {
	a, subject := c.Account, c.subject()
	shown, admitted := cmp.Or(a.Email, "an account without a verified email address"), c.Rule.admits(a)
	p, known := c.Who(d)
	switch {
	case !admitted && (!known || p.ByRule):
		return nil, es.ErrDenied.Withf("%.100s is not invited; ask an admin to run `wardroom person invite`", shown)
	case known && !p.Joined && !admitted && !c.Now.Before(p.Invitation.Until):
		return nil, ErrInvitation
	case known && p.Subject == subject:
		return nil, nil
	case known && !d.addressHolds(p):
		return nil, es.ErrDenied.Withf("whoever gave the address %.100s is not an admin of all that person's workspaces; "+
			"an admin of the server can give it again with `wardroom person update --email`", shown)
	case known:
		return []Event{Joined{p.ID, subject}}, nil
	}
	for _, gone := range d.People {
		if gone.Removed && (gone.Subject == subject || sameEmail(gone.Email, a.Email)) {
			return nil, es.ErrDenied.Withf("%.100s was removed from this server, and needs a new invitation", shown)
		}
	}
	// Anybody can choose a name at the provider, so one that is taken or unfit gives way.
	var refusal error
	for _, name := range []string{a.Name, a.Email, string(c.ID)} {
		added, err := d.add(c.ID, es.Clip(name, 200), a.Email, "")
		if refusal = err; err == nil && (name == a.Email || !strings.Contains(name, "@")) {
			return []Event{added, RoleSet{ID: c.ID, Workspace: c.Rule.Workspace, Role: c.Rule.Role}, Joined{c.ID, subject}}, nil
		}
	}
	return nil, refusal
}
