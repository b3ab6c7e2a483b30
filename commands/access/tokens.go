// Package access handles who may call and what they may do: people, tokens, rules and
// the autonomy dial.
package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/domain/space"
)

// Handlers are the family's commands.
type Handlers struct {
	kernel      *commands.Kernel
	credentials commands.Repository[id.Credential, credential.Credential]
	policies    commands.Repository[string, policy.Policies]
	spaces      commands.Reader[id.Space, space.Space]
	roster      commands.Roster
	people      commands.Repository[string, person.Directory]
	// used holds when this node last recorded each token's use.
	used *lru.Cache[id.Credential, time.Time]
}

// New wires the handlers.
func New(k *commands.Kernel) *Handlers {
	used, _ := lru.New[id.Credential, time.Time](trackedUses) // fails only for a size below 1
	return &Handlers{
		used:        used,
		people:      commands.Own[string](k, person.Events),
		kernel:      k,
		credentials: commands.Own[id.Credential](k, credential.Events),
		policies:    commands.Own[string](k, policy.Events),
		spaces:      commands.Read[id.Space](k, space.Events),
		roster:      commands.NewRoster(k),
	}
}

// NewToken returns a secret of 130 random bits.
func NewToken() string { return "wr_" + strings.ToLower(rand.Text()) }

// CreateToken is the input of token.create.
type CreateToken struct {
	Role      es.Role   `json:"role" enum:"operator,client,agent,auditor"`
	Name      string    `json:"name,omitempty" max:"200" jsonschema:"Who holds it. Every event that it causes records this."`
	AgentID   id.Agent  `json:"agent_id,omitempty" jsonschema:"The agent that an agent's token acts as."`
	SpaceID   id.Space  `json:"space_id,omitempty" jsonschema:"The space whose mode an agent's token works under."`
	OwnerID   id.Person `json:"owner_id,omitempty" jsonschema:"The person with whom it ends, by id, name or email address; you, if left out. Only an admin of the server names another."`
	ExpiresIn string    `json:"expires_in,omitempty" max:"20" jsonschema:"How long it works, as in 8h or 90d; for ever, if left out."`
}

// Token is a new credential, with the secret that is shown only this once.
type Token struct {
	credential.Credential
	Token string `json:"token"`
}

// CreateToken issues a token.
func (h *Handlers) CreateToken(ctx context.Context, by es.Caller, c CreateToken) (Token, error) {
	if err := h.checkTarget(ctx, by, c.AgentID, c.SpaceID); err != nil {
		return Token{}, err
	}
	grant := credential.Grant{Role: c.Role, Name: c.Name, Scope: credential.Scope{Workspace: by.Workspace, Agent: c.AgentID, Space: c.SpaceID}}
	err := h.people.View(ctx, es.Caller{}, person.Key, func(d person.Directory) (err error) {
		grant, err = grant.MadeBy(d, cmp.Or(by.Person, person.First), string(c.OwnerID))
		return err
	})
	if err != nil {
		return Token{}, err
	}
	if grant.ExpiresAt, err = expiry(h.kernel.Now(), c.ExpiresIn); err != nil {
		return Token{}, err
	}
	token := NewToken()
	issued, err := h.Issue(ctx, by, credential.Issue{Grant: grant, Token: token})
	return Token{issued, token}, err
}

// expiry reads a duration, which may also be a number of days.
func expiry(now time.Time, life string) (time.Time, error) {
	if life == "" {
		return time.Time{}, nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(life, "d"), 10, 16); err == nil && days > 0 && strings.HasSuffix(life, "d") {
		return now.AddDate(0, 0, int(days)), nil
	}
	d, err := time.ParseDuration(life)
	if err != nil || d <= 0 {
		return time.Time{}, es.ErrInvalid.Withf("expires_in must be a time such as 8h or 90d, not %q", life)
	}
	return now.Add(d), nil
}

// Issue makes a given token work, or returns the credential that it already has.
func (h *Handlers) Issue(ctx context.Context, by es.Caller, c credential.Issue) (credential.Credential, error) {
	// Each start issues the operator's token again, and must not wait for the log's writers.
	if known, err := h.credentials.Load(ctx, by.In(""), credential.IDOf(c.Token)); !errors.Is(err, es.ErrNotFound) {
		return known, err
	}
	return h.credentials.Create(ctx, by.In(""), credential.IDOf(c.Token), c.Decide)
}

// Revoke ends a token.
func (h *Handlers) Revoke(ctx context.Context, by es.Caller, c credential.Revoke) (credential.Credential, error) {
	return h.credentials.Update(ctx, by.In(""), c.ID, c.Decide)
}

// RevokeAs is Revoke for a person. The admin of a workspace ends only the tokens that are bound to it.
func (h *Handlers) RevokeAs(ctx context.Context, by es.Caller, c credential.Revoke) (credential.Credential, error) {
	admin, err := h.Person(ctx, string(by.Person))
	if err != nil {
		return credential.Credential{}, err
	}
	return h.credentials.Update(ctx, by.In(""), c.ID, func(held credential.Credential) ([]credential.Event, error) {
		if admin.Roles.In(held.Workspace) != person.Admin {
			return nil, es.NotFound("credential", c.ID)
		}
		return c.Decide(held)
	})
}

// checkTarget refuses an agent or space that is named but does not exist.
func (h *Handlers) checkTarget(ctx context.Context, by es.Caller, agent id.Agent, in id.Space) error {
	if agent != "" {
		if _, err := h.roster.Agent(ctx, by, agent); err != nil {
			return err
		}
	}
	if in == "" {
		return nil
	}
	_, err := h.spaces.Load(ctx, by, in)
	return err
}
