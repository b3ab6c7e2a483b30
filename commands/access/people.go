package access

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
)

// People are the commands for accounts and roles.
type People struct {
	*Handlers
	// URL is where people reach the server.
	URL string
	// OnlyWorkspace returns the workspace that is meant when none is named.
	OnlyWorkspace func(context.Context) (id.Workspace, error)
}

// Invitation is the result of person.invite.
type Invitation struct {
	person.Person
	// Link has its secret in the fragment, which no proxy logs and no preview spends.
	Link      string    `json:"link"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Invite adds a person, or makes a new link for one.
func (h People) Invite(ctx context.Context, by es.Caller, c person.Invite) (_ Invitation, err error) {
	c.ID, c.Code, c.Now = es.NewID[id.Person](by), rand.Text(), h.kernel.Now()
	if err := h.place(ctx, by, &c.Place, c.Role != ""); err != nil {
		return Invitation{}, err
	}
	if _, err := h.people.Change(ctx, by.In(""), person.Key, c.Decide); err != nil {
		return Invitation{}, err
	}
	p, err := h.shown(ctx, by, strings.TrimSpace(c.Name))
	return Invitation{p, h.URL + "/signin#invitation=" + c.Code, p.Invitation.Until}, err
}

// Updated is the result of person.update.
type Updated struct {
	person.Person
	Warnings []string `json:"warnings,omitempty"`
}

// Update changes a person's role, name or address.
func (h People) Update(ctx context.Context, by es.Caller, c person.Update) (u Updated, err error) {
	if err := h.place(ctx, by, &c.Place, c.Role != ""); err != nil {
		return u, err
	}
	// The name may be what changes.
	p, err := h.Person(ctx, string(c.ID))
	if err != nil {
		return u, err
	}
	d, err := h.people.Upsert(ctx, by.In(""), person.Key, c.Decide)
	if err != nil {
		return u, err
	}
	p, _ = d.Get(p.ID)
	return Updated{seenBy(by, p), d.Lapsed(p)}, nil
}

// EndRoles takes away every role in a workspace.
func (h *Handlers) EndRoles(ctx context.Context, by es.Caller, in id.Workspace) error {
	_, err := h.people.Change(ctx, by.In(""), person.Key, person.EndRoles{Workspace: in}.Decide)
	return err
}

// Remove ends a person's roles, sessions and tokens.
func (h People) Remove(ctx context.Context, by es.Caller, c person.Remove) (commands.Removed, error) {
	c.By = by.Person
	events, err := h.people.Change(ctx, by.In(""), person.Key, c.Decide)
	if err != nil {
		return commands.Removed{}, err
	}
	return commands.Removal(events[0].(person.Removed).ID), nil
}

// List returns those who have a role in the caller's workspace, or with none everybody.
func (h People) List(ctx context.Context, by es.Caller) (all []person.Person, err error) {
	err = h.people.View(ctx, es.Caller{}, person.Key, func(d person.Directory) error {
		for _, p := range d.Present() {
			if by.Workspace == "" || p.Roles.In(by.Workspace) != "" {
				all = append(all, seenBy(by, p))
			}
		}
		return nil
	})
	return all, err
}

// Me returns the caller.
func (h People) Me(ctx context.Context, by es.Caller, _ struct{}) (person.Person, error) {
	return h.Person(ctx, string(by.Person))
}

func (h People) place(ctx context.Context, by es.Caller, at *person.Place, needed bool) (err error) {
	if at.By, at.Workspace = by.Person, by.Workspace; needed && at.Workspace == "" && !at.AllWorkspaces {
		at.Workspace, err = h.OnlyWorkspace(ctx)
	}
	return err
}

func (h People) shown(ctx context.Context, by es.Caller, name string) (person.Person, error) {
	p, err := h.Person(ctx, name)
	return seenBy(by, p), err
}

// seenBy leaves out the roles in workspaces that the caller cannot see.
func seenBy(by es.Caller, p person.Person) person.Person {
	roles := person.Roles{}
	for workspace, role := range p.Roles {
		if workspace == person.Everywhere || by.Sees(workspace) {
			roles[workspace] = role
		}
	}
	p.Roles = roles
	return p
}

// Person finds somebody by id, name or email address.
func (h *Handlers) Person(ctx context.Context, name string) (p person.Person, err error) {
	err = h.people.View(ctx, es.Caller{}, person.Key, func(d person.Directory) error {
		p, err = d.Named(name)
		return err
	})
	return p, err
}

// Accept spends an invitation, and returns a credential for the person's browser.
func (h *Handlers) Accept(ctx context.Context, code string) (id.Credential, error) {
	c := person.Accept{Code: code, Now: h.kernel.Now()}
	var p person.Person
	err := h.people.View(ctx, es.Caller{}, person.Key, func(d person.Directory) (err error) {
		p, err = c.Who(d)
		return err
	})
	if err != nil {
		return "", err
	}
	by := signingIn(p, "invitation")
	if _, err := h.people.Change(ctx, by, person.Key, c.Decide); err != nil {
		return "", err
	}
	return h.forBrowser(ctx, by)
}

// SignOn lets in the holder of an account at the provider, and returns a credential for the browser.
func (h *Handlers) SignOn(ctx context.Context, account person.Account, rule person.Rule) (id.Credential, error) {
	server := commands.System("sign_on")
	c := person.SignOn{Account: account, Rule: rule, ID: es.NewID[id.Person](server), Now: h.kernel.Now()}
	d, err := h.people.Upsert(ctx, server, person.Key, c.Decide)
	if err != nil {
		return "", err
	}
	p, _ := c.Who(d) // the decider has made sure
	return h.forBrowser(ctx, signingIn(p, "sign_on"))
}

func signingIn(p person.Person, way string) es.Caller {
	return es.Caller{Actor: es.Actor{Role: es.RolePerson, Person: p.ID, Name: p.Name}, Origin: commands.NewOrigin(way)}
}

// browserName names the credential behind a session that began without a token.
const browserName = "console"

// forBrowser issues a credential whose token nobody gets.
func (h *Handlers) forBrowser(ctx context.Context, by es.Caller) (id.Credential, error) {
	grant := credential.Grant{Role: es.RolePerson, Name: browserName, Owner: by.Person, ExpiresAt: h.kernel.Now().Add(SessionLife)}
	issued, err := h.Issue(ctx, by, credential.Issue{Grant: grant, Token: NewToken()})
	return issued.ID, err
}

// Leave revokes the credential behind a session that ends, if it was made for that session.
func (h *Handlers) Leave(ctx context.Context, who es.Actor) error {
	by := es.Caller{Actor: who, Origin: commands.NewOrigin("sign_out")}
	_, err := h.credentials.Change(ctx, by, who.Credential, func(c credential.Credential) ([]credential.Event, error) {
		if c.Role != es.RolePerson || c.Name != browserName {
			return nil, nil
		}
		return credential.Revoke{}.Decide(c)
	})
	return err
}
