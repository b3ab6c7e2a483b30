// Package signon asks an OpenID Connect provider who somebody is.
package signon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
)

// Config is a provider, and our client at it.
type Config struct {
	Issuer, ClientID, ClientSecret string
	// Scopes are asked for beside openid, email and profile.
	Scopes      []string
	GroupsClaim string
	// TrustEmail takes an address as verified unless the provider says that it is not.
	TrustEmail bool
}

// Provider is asked for its endpoints on first use, so that the server starts without it.
type Provider struct {
	Config
	found atomic.Pointer[oidc.Provider]
}

var client = &http.Client{Timeout: 20 * time.Second}

// Attempt is one browser's sign-on. Its state, nonce and verifier all follow from the secret that the browser keeps.
type Attempt struct{ Secret, Callback string }

// State is what the provider must send back.
func (a Attempt) State() string    { return id.Hash("state", a.Secret) }
func (a Attempt) nonce() string    { return id.Hash("nonce", a.Secret) }
func (a Attempt) verifier() string { return id.Hash("verifier", a.Secret) + id.Hash(a.Secret) }

func (p *Provider) discover(ctx context.Context, a Attempt) (_ *oidc.Provider, _ oauth2.Config, err error) {
	found := p.found.Load()
	if found == nil {
		if found, err = oidc.NewProvider(ctx, p.Issuer); err != nil {
			return nil, oauth2.Config{}, err
		}
		p.found.Store(found)
	}
	return found, oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: found.Endpoint(), RedirectURL: a.Callback,
		Scopes: append([]string{oidc.ScopeOpenID, "email", "profile"}, p.Scopes...),
	}, nil
}

// Begin returns where to send the browser.
func (p *Provider) Begin(ctx context.Context, a Attempt) (string, error) {
	_, config, err := p.discover(oidc.ClientContext(ctx, client), a)
	if err != nil {
		return "", err
	}
	return config.AuthCodeURL(a.State(), oidc.Nonce(a.nonce()), oauth2.S256ChallengeOption(a.verifier())), nil
}

// Finish returns the account that the provider's code stands for.
func (p *Provider) Finish(ctx context.Context, a Attempt, code string) (person.Account, error) {
	ctx = oidc.ClientContext(ctx, client)
	provider, config, err := p.discover(ctx, a)
	if err != nil {
		return person.Account{}, err
	}
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(a.verifier()))
	if err != nil {
		return person.Account{}, err
	}
	raw, _ := tokens.Extra("id_token").(string) // the verifier refuses a missing one
	token, err := provider.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil {
		return person.Account{}, err
	}
	if token.Nonce != a.nonce() || token.Subject == "" {
		return person.Account{}, errors.New("the ID token is not for this sign-on")
	}
	var signed, asked claims
	if err := token.Claims(&signed); err != nil {
		return person.Account{}, err
	}
	// Providers differ in which claims they put in the token.
	if provider.UserInfoEndpoint() != "" && (!signed["email"].Exists() || p.GroupsClaim != "" && !signed[p.GroupsClaim].Exists()) {
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err == nil && info.Subject != token.Subject {
			err = errors.New("it is about somebody else")
		}
		if err == nil {
			err = info.Claims(&asked)
		}
		if err != nil {
			return person.Account{}, fmt.Errorf("the user's info: %w", err)
		}
	}
	return p.account(token, signed, asked), nil
}

type claims map[string]gjson.Result

func (c *claims) UnmarshalJSON(data []byte) error {
	*c = gjson.ParseBytes(data).Map()
	return nil
}

func (p *Provider) account(token *oidc.IDToken, signed, asked claims) person.Account {
	a := person.Account{Issuer: token.Issuer, Subject: token.Subject, Name: cmp.Or(signed["name"].Str, asked["name"].Str)}
	for _, from := range []claims{signed, asked} {
		if verified := from["email_verified"]; a.Email == "" && (verified.Bool() || p.TrustEmail && !verified.Exists()) {
			a.Email = strings.TrimSpace(from["email"].Str)
		}
		for _, group := range from[p.GroupsClaim].Array() {
			a.Groups = append(a.Groups, group.String())
		}
	}
	return a
}
