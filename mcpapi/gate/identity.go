package gate

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/space"
)

// Identity is an authenticated credential, narrowed by the request's headers.
type Identity struct {
	// Credential is empty for an anonymous client.
	Credential id.Credential
	credential.Grant
	token string
	// cause is the request of the run that the token belongs to.
	cause es.Cause
}

func (who Identity) actor() es.Actor {
	return es.Actor{Role: who.Role, Credential: who.Credential, Name: who.Name, Agent: who.Agent, Run: who.Run}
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
func (g *Gate) Authenticate(ctx context.Context, token string, claim credential.Scope) (Identity, error) {
	who := Identity{Grant: credential.Grant{Role: es.RoleClient}, token: token}
	if token != "" || !g.AllowAnonymous {
		who.Credential = credential.IDOf(token)
		err := g.credentials.Recent(ctx, es.Caller{}, who.Credential, func(c credential.Credential) error {
			who.Grant = c.Grant
			return c.Verify(token)
		})
		if err == nil {
			err = g.checkRun(ctx, &who)
		}
		if err != nil {
			return Identity{}, conceal(ctx, "authenticate", err)
		}
	}
	narrowed, err := who.Narrow(claim)
	if err != nil {
		g.refusals.Record(ctx, es.Caller{Actor: who.actor(), Workspace: who.Workspace, Origin: commands.NewOrigin("")}, err)
		return Identity{}, err
	}
	who.Grant = narrowed
	return who, nil
}

// Resume returns the identity of a credential that proved itself earlier, as a
// console session has, unless it has been revoked since.
func (g *Gate) Resume(ctx context.Context, key id.Credential) (Identity, error) {
	who := Identity{Credential: key}
	err := g.credentials.Recent(ctx, es.Caller{}, key, func(c credential.Credential) error {
		if who.Grant = c.Grant; c.ID == "" || c.Revoked {
			return credential.ErrUnauthenticated
		}
		return nil
	})
	if err != nil {
		return Identity{}, conceal(ctx, "authenticate", err)
	}
	return who, nil
}

// Recheck refuses an identity whose token has been revoked since it was authenticated.
func (g *Gate) Recheck(ctx context.Context, who Identity) error {
	if who.token == "" {
		return nil
	}
	_, err := g.Authenticate(ctx, who.token, credential.Scope{})
	return err
}
