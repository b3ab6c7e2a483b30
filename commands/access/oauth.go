package access

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/oauth"
)

// secretKind is also how such a secret begins.
type secretKind string

const (
	codeSecret    secretKind = "wrg_"
	accessSecret  secretKind = "wra_"
	refreshSecret secretKind = "wrr_"
)

const (
	codeLife = 5 * time.Minute
	// AccessLife is how long an access token works.
	AccessLife = time.Hour
	// RefreshLife is how long a client may stay away.
	RefreshLife = 30 * 24 * time.Hour
	// RefreshRace is how soon after its use a refresh token is taken for a second
	// process of the same client, and only refused. Later it is taken for stolen.
	RefreshRace = 10 * time.Second
)

// IsAccessToken tells OAuth's tokens from those of token.create.
func IsAccessToken(token string) bool { return strings.HasPrefix(token, string(accessSecret)) }

// OAuth keeps the secrets that stand for a credential to which a person has consented. The
// credential stays the same through every refresh, and revoking it ends them all.
type OAuth struct {
	h *Handlers
	// known holds access tokens, which never change.
	known *lru.Cache[string, secret]
}

// NewOAuth wires it.
func NewOAuth(h *Handlers) *OAuth {
	known, _ := lru.New[string, secret](trackedUses) // fails only for a size below 1
	return &OAuth{h, known}
}

// secret is a row of wardroom.oauth_secrets.
type secret struct {
	Hash                   string
	Kind                   secretKind
	CredentialID           id.Credential
	ClientID, Audience     string
	RedirectURI, Challenge string
	ExpiresAt              time.Time
	SpentAt                *time.Time
}

// Tokens are what a client gets for a code or a refresh token.
type Tokens struct {
	Access    string `json:"access_token"`
	Type      string `json:"token_type"`
	ExpiresIn int    `json:"expires_in"`
	Refresh   string `json:"refresh_token"`
}

// Code returns the one-time code for a request that a person has allowed.
func (o *OAuth) Code(ctx context.Context, r oauth.Request, granted id.Credential) (code string, err error) {
	s := secret{CredentialID: granted, ClientID: r.Client.ID, Audience: r.Audience, RedirectURI: r.Redirect, Challenge: r.Challenge}
	var batch pgx.Batch
	code = o.queue(&batch, s, codeSecret, codeLife)
	return code, o.h.kernel.DB.SendBatch(ctx, &batch).Close()
}

// Exchange is a request to the token endpoint.
type Exchange struct {
	// Code comes with Verifier and Redirect. Without it, Refresh is spent.
	Code, Verifier, Redirect string
	Refresh                  string
	Client, Audience         string
}

// Exchange spends a code or a refresh token. works refuses a credential that has ended.
func (o *OAuth) Exchange(ctx context.Context, e Exchange, works func(id.Credential) error) (Tokens, error) {
	kind, given := codeSecret, e.Code
	if e.Code == "" {
		kind, given = refreshSecret, e.Refresh
	}
	s, err := o.find(ctx, given)
	switch {
	case err != nil:
		return Tokens{}, err
	case s.Kind != kind || s.ClientID != e.Client:
		return Tokens{}, oauth.ErrGrant
	case s.Audience != e.Audience:
		return Tokens{}, oauth.ErrGrant.Withf("it was given for %s; authorize again", s.Audience)
	case kind == codeSecret && !oauth.Verifies(e.Verifier, s.Challenge):
		return Tokens{}, oauth.ErrGrant.Withf("the code_verifier does not match the code_challenge")
	case kind == codeSecret && e.Redirect != "" && e.Redirect != s.RedirectURI:
		return Tokens{}, oauth.ErrGrant.Withf("the redirect_uri is not the one that the code was sent to")
	case s.SpentAt != nil && (kind == codeSecret || o.h.kernel.Now().Sub(*s.SpentAt) > RefreshRace):
		// Two parties hold it, and nothing says which is the client.
		if err := o.revoke(ctx, s, "oauth_reuse"); err != nil {
			return Tokens{}, err
		}
		return Tokens{}, oauth.ErrGrant.Withf("it has been used before, so all that it gave is revoked; authorize again")
	}
	if err := works(s.CredentialID); errors.Is(err, credential.ErrUnauthenticated) {
		return Tokens{}, oauth.ErrGrant
	} else if err != nil {
		return Tokens{}, err
	}
	return o.rotate(ctx, s)
}

func (o *OAuth) rotate(ctx context.Context, s secret) (t Tokens, err error) {
	err = pgx.BeginFunc(ctx, o.h.kernel.DB, func(tx pgx.Tx) error {
		spent, err := tx.Exec(ctx, `UPDATE wardroom.oauth_secrets SET spent_at = $2 WHERE hash = $1 AND spent_at IS NULL`, s.Hash, o.h.kernel.Now())
		if err != nil {
			return err
		}
		if spent.RowsAffected() == 0 {
			return oauth.ErrGrant
		}
		var batch pgx.Batch
		next := secret{CredentialID: s.CredentialID, ClientID: s.ClientID, Audience: s.Audience}
		t = Tokens{o.queue(&batch, next, accessSecret, AccessLife), "Bearer", int(AccessLife.Seconds()), o.queue(&batch, next, refreshSecret, RefreshLife)}
		return tx.SendBatch(ctx, &batch).Close()
	})
	return t, err
}

// Holder returns the credential behind an access token that is shown to an audience.
func (o *OAuth) Holder(ctx context.Context, token, audience string) (_ id.Credential, err error) {
	s, cached := o.known.Get(id.Hash(token))
	if !cached {
		if s, err = o.find(ctx, token); err == nil {
			o.known.Add(s.Hash, s)
		} else if !errors.Is(err, oauth.ErrGrant) {
			return "", err
		}
	}
	switch {
	case s.Kind != accessSecret || !o.h.kernel.Now().Before(s.ExpiresAt):
		return "", credential.ErrUnauthenticated.Withf("the access token is unknown or has expired; refresh it")
	case s.Audience != audience:
		return "", credential.ErrUnauthenticated.Withf("the access token is for %s, not %.200s", s.Audience, audience)
	}
	return s.CredentialID, nil
}

// Revoke ends the credential behind a token. One that is not known has ended already.
func (o *OAuth) Revoke(ctx context.Context, token string) error {
	s, err := o.find(ctx, token)
	if errors.Is(err, oauth.ErrGrant) || s.Kind == codeSecret {
		return nil
	} else if err != nil {
		return err
	}
	return o.revoke(ctx, s, "oauth_revocation")
}

func (o *OAuth) revoke(ctx context.Context, s secret, why string) error {
	_, err := o.h.Revoke(ctx, commands.System(why), credential.Revoke{ID: s.CredentialID})
	return err
}

// ForCommandLine issues the credential of a person's `wardroom login`.
func (o *OAuth) ForCommandLine(ctx context.Context, by es.Actor) (id.Credential, error) {
	grant := credential.Grant{Role: es.RolePerson, Name: oauth.CommandLine.Name, Owner: by.Person}
	issued, err := o.h.Issue(ctx, es.Caller{Actor: by, Origin: commands.NewOrigin("login")}, credential.Issue{Grant: grant, Token: NewToken()})
	return issued.ID, err
}

func (o *OAuth) find(ctx context.Context, given string) (secret, error) {
	rows, _ := o.h.kernel.DB.Query(ctx, `SELECT * FROM wardroom.oauth_secrets WHERE hash = $1 AND expires_at > $2`, id.Hash(given), o.h.kernel.Now())
	s, err := pgx.CollectOneRow(rows, pgx.RowToStructByName[secret])
	if errors.Is(err, pgx.ErrNoRows) {
		err = oauth.ErrGrant
	}
	return s, err
}

// queue makes a secret, and sweeps out those that have expired.
func (o *OAuth) queue(batch *pgx.Batch, s secret, kind secretKind, life time.Duration) string {
	made, now := string(kind)+strings.ToLower(rand.Text()), o.h.kernel.Now()
	batch.Queue(`
		WITH swept AS (DELETE FROM wardroom.oauth_secrets WHERE hash IN (SELECT hash FROM wardroom.oauth_secrets WHERE expires_at < $9 FOR UPDATE SKIP LOCKED))
		INSERT INTO wardroom.oauth_secrets VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		id.Hash(made), kind, s.CredentialID, s.ClientID, s.Audience, s.RedirectURI, s.Challenge, now.Add(life), now)
	return made
}
