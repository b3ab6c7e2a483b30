package gate

import (
	"cmp"
	"context"
	"maps"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/domain/space"
)

// Identity is an authenticated credential, narrowed by the request's headers.
// A person's own has the role operator if they are an admin of the whole server, and else person.
type Identity struct {
	// Credential is empty for an anonymous client.
	Credential id.Credential
	credential.Grant
	// Roles are those of a person, or of an auditor's token. A program has none.
	Roles person.Roles
	token string
	// cause is the request of the run that the token belongs to.
	cause es.Cause
}

// Actor is how events record the identity.
func (who Identity) Actor() es.Actor {
	return es.Actor{Role: who.Role, Credential: who.Credential, Name: who.Name, Person: who.Owner, Agent: who.Agent, Run: who.Run}
}

func (who Identity) space() id.Space {
	if who.Space == "" && who.Conversation != "" {
		return space.Of(who.Conversation)
	}
	return who.Space
}

// Authenticate finds who holds a token, which is empty if none was sent. It
// fails with credential.ErrUnauthenticated or credential.ErrScope, or because
// the log cannot be read.
func (g *Gate) Authenticate(ctx context.Context, token string, claim credential.Scope) (who Identity, err error) {
	if token == "" && g.AllowAnonymous {
		return g.narrow(ctx, Identity{Grant: credential.Grant{Role: es.RoleClient}}, claim)
	}
	if who, err = g.identify(ctx, credential.IDOf(token), func(c credential.Credential) error { return c.Verify(token) }); err != nil {
		return Identity{}, err
	}
	who.token = token
	return g.narrow(ctx, who, claim)
}

// AuthenticateFor is Authenticate for a route, which also takes the access tokens of its audience.
func (g *Gate) AuthenticateFor(ctx context.Context, audience func() string, token string, claim credential.Scope) (Identity, error) {
	if !access.IsAccessToken(token) {
		return g.Authenticate(ctx, token, claim)
	}
	key, err := g.OAuth.Holder(ctx, token, audience())
	if err != nil {
		return Identity{}, conceal(ctx, "authenticate", err)
	}
	who, err := g.Resume(ctx, key)
	if err != nil {
		return Identity{}, err
	}
	return g.narrow(ctx, who, claim)
}

// narrow applies the scope that a request's headers claim.
func (g *Gate) narrow(ctx context.Context, who Identity, claim credential.Scope) (Identity, error) {
	narrowed, err := who.Narrow(claim)
	if err != nil {
		g.refusals.Record(ctx, es.Caller{Actor: who.Actor(), Workspace: who.Workspace, Origin: commands.NewOrigin("")}, err)
		return Identity{}, err
	}
	who.Grant = narrowed
	return who, nil
}

// Resume returns the identity of a credential that proved itself in another
// way, as by a console session, unless it has ended since.
func (g *Gate) Resume(ctx context.Context, key id.Credential) (Identity, error) {
	return g.identify(ctx, key, func(credential.Credential) error { return nil })
}

func (g *Gate) identify(ctx context.Context, key id.Credential, verify func(credential.Credential) error) (Identity, error) {
	who := Identity{Credential: key}
	err := g.credentials.Recent(ctx, es.Caller{}, key, func(c credential.Credential) error {
		who.Grant = c.Grant
		return cmp.Or(verify(c), c.Check(g.kernel.Now()))
	})
	switch {
	case err != nil:
	case who.Role == es.RoleRun:
		err = g.checkRun(ctx, &who)
	default:
		if err = g.checkOwner(ctx, &who); err == nil && g.Used != nil {
			g.Used(ctx, key)
		}
	}
	if err != nil {
		return Identity{}, conceal(ctx, "authenticate", err)
	}
	return who, nil
}

// checkOwner refuses a token that its owner no longer stands behind, and gives a person's own token their roles and name.
func (g *Gate) checkOwner(ctx context.Context, who *Identity) error {
	var owner person.Person
	err := g.people.Recent(ctx, es.Caller{}, person.Key, func(d person.Directory) error {
		owner, _ = d.Get(who.OwnedBy())
		return who.CheckPeople(d)
	})
	if err != nil {
		return err
	}
	switch who.Owner = owner.ID; {
	case who.IsPerson():
		who.Name, who.Role, who.Roles = who.ActsUnder(owner), es.RolePerson, owner.Roles
		if owner.Roles.Server() {
			who.Role = es.RoleOperator
		}
	case who.Role == es.RoleAuditor:
		who.Roles = person.Roles{cmp.Or(who.Workspace, person.Everywhere): person.Auditor}
	}
	return nil
}

// Recheck refuses an identity whose token has ended, or whose roles have changed, since it was authenticated.
func (g *Gate) Recheck(ctx context.Context, who Identity) error {
	if who.Credential == "" {
		return nil
	}
	now, err := g.Resume(ctx, who.Credential)
	if err == nil && !maps.Equal(now.Roles, who.Roles) {
		return credential.ErrUnauthenticated.Withf("your roles have changed; repeat the call")
	}
	return err
}
