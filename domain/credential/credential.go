// Package credential is who may call, and within which bounds.
package credential

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
)

// Events is the catalog of a Credential. Its stream is global, because a token
// is looked up before its workspace is known.
var Events = es.NewCatalog[Credential]("credential", Issued{}, Revoked{})

// Event is an event of a Credential.
type Event = es.Event[Credential]

// Credential is what a token stands for. The token itself is never stored.
type Credential struct {
	ID id.Credential `json:"id"`
	Grant
	Hash    string `json:"-"`
	Revoked bool   `json:"revoked"`
}

// Grant is a role and the scope that it is bound to.
type Grant struct {
	Role es.Role `json:"role"`
	Name string  `json:"name,omitempty"`
	Scope
	Run id.Run `json:"run_id,omitempty"`
	// Owner is empty for the first operator's, and for a run's.
	Owner id.Person `json:"owner_id,omitempty"`
	// OwnerRole is the role that the owner of a program's token had, and must keep.
	OwnerRole person.Role `json:"owner_role,omitempty"`
	// Maker is who made it for another owner, and so has seen it too.
	Maker     id.Person `json:"maker_id,omitempty"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// OwnedBy returns whose token it is.
func (g Grant) OwnedBy() id.Person { return cmp.Or(g.Owner, person.First) }

// CheckPeople refuses a token whose owner or maker is gone, or could no longer have it.
func (g Grant) CheckPeople(d person.Directory) error {
	owner, _ := d.Get(g.OwnedBy())
	maker, _ := d.Get(g.Maker)
	switch {
	case owner.ID == "" || owner.Removed:
		return ErrUnauthenticated.Withf("the token has ended, because its owner was removed")
	case g.OwnerRole != "" && !owner.Roles.In(g.Workspace).AtLeast(g.OwnerRole):
		return ErrUnauthenticated.Withf("the token does not work while its owner's role is lower than %s", g.OwnerRole)
	case maker.Removed:
		return ErrUnauthenticated.Withf("the token has ended, because whoever made it was removed")
	case g.Maker != "" && !maker.Roles.Server():
		return ErrUnauthenticated.Withf("the token does not work while whoever made it for its owner is not an admin of the server")
	}
	return nil
}

// ActsUnder returns the name that events record for a person's own token. The first operator's
// further tokens keep their labels, since they may be in the hands of people without an account.
func (g Grant) ActsUnder(owner person.Person) string {
	if g.Role == es.RoleOperator && owner.IsFirst() && g.Name != "" && g.Name != person.FirstName {
		return g.Name
	}
	return owner.Name
}

// Scope is where, and as whom, a caller works. An empty part is not bound.
type Scope struct {
	Workspace    id.Workspace    `json:"workspace_id,omitempty"`
	Agent        id.Agent        `json:"agent_id,omitempty"`
	Space        id.Space        `json:"space_id,omitempty"`
	Conversation id.Conversation `json:"conversation_id,omitempty"`
}

// Refusals of a Credential.
var (
	ErrUnauthenticated = es.Refusal("unauthenticated", "the token is missing, unknown or revoked; "+
		"the operator makes one with `wardroom token create` or `wardroom connect`, and it is sent as Authorization: Bearer <token>")
	ErrScope = es.Refusal("scope_mismatch", "the call contradicts what its credential is bound to")
)

// IDOf returns the credential that a token belongs to, if it belongs to any.
func IDOf(token string) id.Credential { return id.Derive[id.Credential]("credential", token) }

func hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Verify refuses a token that is not this credential's, or no longer works.
func (c Credential) Verify(token string) error {
	if c.Revoked || subtle.ConstantTimeCompare([]byte(c.Hash), []byte(hash(token))) != 1 {
		return ErrUnauthenticated
	}
	return nil
}

// Check refuses a credential that does not exist, or has ended.
func (c Credential) Check(now time.Time) error {
	switch {
	case c.ID == "" || c.Revoked:
		return ErrUnauthenticated
	case !c.ExpiresAt.IsZero() && !now.Before(c.ExpiresAt):
		return ErrUnauthenticated.Withf("the token expired at %s; `wardroom token create` makes another", c.ExpiresAt.Format(time.RFC3339))
	}
	return nil
}

// Narrow adds the parts of a scope that a request's headers claim. A claim
// never loosens or contradicts the grant, and an agent's adds nothing: it could
// otherwise choose its own mode.
func (g Grant) Narrow(claim Scope) (Grant, error) {
	for _, err := range []error{
		narrow(g.Role, "workspace", &g.Workspace, claim.Workspace),
		narrow(g.Role, "agent", &g.Agent, claim.Agent),
		narrow(g.Role, "space", &g.Space, claim.Space),
		narrow(g.Role, "conversation", &g.Conversation, claim.Conversation),
	} {
		if err != nil {
			return g, err
		}
	}
	return g, nil
}

func narrow[K ~string](role es.Role, part string, bound *K, claim K) error {
	switch {
	case claim == "" || claim == *bound:
	case *bound != "":
		return ErrScope.Withf("the %s header says %.80q, but the token is bound to %s; remove the header", part, claim, *bound)
	case role.Bound():
		return ErrScope.Withf("an agent's token cannot choose its %s by header; remove the header, or use a token bound to it", part)
	default:
		*bound = claim
	}
	return nil
}

// Events of a Credential.
type (
	Issued struct {
		Grant
		// Hash is the token's SHA-256.
		Hash string `json:"hash" audit:"keep"`
	}
	Revoked struct{}
)

func (Issued) EventType() string { return "CredentialIssued" }
func (e Issued) Apply(c *Credential, m es.Meta) {
	*c = Credential{ID: id.Credential(m.AggregateID()), Grant: e.Grant, Hash: e.Hash}
}

func (Revoked) EventType() string              { return "CredentialRevoked" }
func (Revoked) Apply(c *Credential, _ es.Meta) { c.Revoked = true }

// Issue binds a new token to a grant.
type Issue struct {
	Grant
	Token string
}

func (c Issue) Decide(Credential) ([]Event, error) {
	switch {
	case c.Role == es.RoleOperator && c.Scope != Scope{}:
		return nil, es.ErrInvalid.Withf("an operator's token is bound to nothing; leave out the workspace, agent and space")
	case c.Role == es.RolePerson && (c.Scope != Scope{} || c.Owner == ""):
		return nil, es.ErrInvalid.Withf("a person's token has an owner, and is bound to nothing")
	case c.Role.Bound() && (c.Workspace == "" || c.Agent == ""):
		return nil, es.ErrInvalid.Withf("an agent's token needs agent_id")
	case !c.Role.Bound() && c.Scope != Scope{Workspace: c.Workspace}:
		return nil, es.ErrInvalid.Withf("only role agent is bound to an agent or space; a %s is bound to a workspace at most", c.Role)
	}
	c.Name = strings.Join(strings.Fields(c.Name), " ")
	return []Event{Issued{c.Grant, hash(c.Token)}}, nil
}

// Revoke ends a token for good.
type Revoke struct {
	ID id.Credential `json:"id"`
}

func (Revoke) Decide(c Credential) ([]Event, error) {
	if c.Revoked {
		return nil, nil
	}
	return []Event{Revoked{}}, nil
}
