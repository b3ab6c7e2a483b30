package app

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/wardroom-mcp/wardroom/adapters/fetch"
	"github.com/wardroom-mcp/wardroom/adapters/signon"
	"github.com/wardroom-mcp/wardroom/cmd/internal/console"
	"github.com/wardroom-mcp/wardroom/domain/oauth"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/domain/workspace"
	authorization "github.com/wardroom-mcp/wardroom/mcpapi/oauth"
)

// PeopleConfig is how people and their clients sign in.
type PeopleConfig struct {
	PublicURL         string
	NoClientDocuments bool
	// DocumentRoots replace the system's certificate authorities in tests.
	DocumentRoots *x509.CertPool

	Provider signon.Config
	Rule     person.Rule
}

func (c *PeopleConfig) flags(f *pflag.FlagSet) {
	f.StringVar(&c.PublicURL, "public-url", "", "where people reach the server, such as https://wardroom.example.com (default: --addr)")
	f.BoolVar(&c.NoClientDocuments, "no-client-documents", false, "have OAuth clients register, for a server that cannot fetch their metadata documents")
	f.StringVar(&c.Provider.Issuer, "oidc-issuer", "", "OpenID Connect provider for single sign-on")
	f.StringVar(&c.Provider.ClientID, "oidc-client-id", "", "this server's client at the provider")
	f.StringVar(&c.Provider.ClientSecret, "oidc-client-secret", "", "that client's secret, if it has one; prefer its variable")
	f.StringSliceVar(&c.Provider.Scopes, "oidc-scope", nil, "scope to ask for beside openid, email and profile, such as groups")
	f.BoolVar(&c.Provider.TrustEmail, "oidc-trust-email", false, "take an address as verified if the provider sends no email_verified")
	f.StringVar(&c.Provider.GroupsClaim, "oidc-groups-claim", "groups", "claim that lists somebody's groups")
	f.StringSliceVar(&c.Rule.Domains, "oidc-domain", nil, "email domain whose people need no invitation")
	f.StringSliceVar(&c.Rule.Groups, "oidc-group", nil, "group whose people need no invitation")
	f.StringVar((*string)(&c.Rule.Role), "oidc-role", string(person.Viewer), "role that those people get at first")
	f.StringVar((*string)(&c.Rule.Workspace), "oidc-workspace", string(workspace.Default), "id of the workspace in which they get it, or * for all")
}

func (c PeopleConfig) check() error {
	public, err := url.Parse(c.origin())
	p, rule := c.Provider, c.rule()
	switch {
	case c.PublicURL != "" && (err != nil || public.Host == "" || public.Scheme != "http" && public.Scheme != "https" || public.Scheme+"://"+public.Host != c.origin()):
		return fmt.Errorf("--public-url must be a scheme and a host, such as https://wardroom.example.com, not %q", c.PublicURL)
	case (p.Issuer == "") != (p.ClientID == ""), p.Issuer == "" && len(rule.Domains)+len(rule.Groups) > 0:
		return errors.New("single sign-on needs both --oidc-issuer and --oidc-client-id")
	case p.Issuer != "" && !oauth.Secure(p.Issuer):
		return fmt.Errorf("--oidc-issuer must be an https URL, or http on loopback, not %q", p.Issuer)
	case slices.ContainsFunc(rule.Domains, func(d string) bool { return d == "" || strings.ContainsAny(d, "@* /") }):
		return fmt.Errorf("--oidc-domain takes whole domains, such as example.com, not %q", rule.Domains)
	case !slices.Contains(rule.Role.Enum(), string(rule.Role)):
		return fmt.Errorf("--oidc-role must be admin, approver, viewer or auditor, not %q", rule.Role)
	case rule.Workspace != person.Everywhere && !workspace.ValidID(rule.Workspace):
		return fmt.Errorf("--oidc-workspace must be a workspace's id, or *, not %q", rule.Workspace)
	}
	return nil
}

func (c PeopleConfig) rule() person.Rule {
	c.Rule.Role, c.Rule.Workspace = cmp.Or(c.Rule.Role, person.Viewer), cmp.Or(c.Rule.Workspace, workspace.Default)
	return c.Rule
}

func (c PeopleConfig) signOn() console.SignOn {
	if c.Provider.Issuer == "" {
		return console.SignOn{}
	}
	if len(c.Rule.Groups) == 0 {
		c.Provider.GroupsClaim = ""
	}
	return console.SignOn{Provider: &signon.Provider{Config: c.Provider}, Rule: c.rule()}
}

func (c PeopleConfig) origin() string { return strings.ToLower(strings.TrimRight(c.PublicURL, "/")) }

// hosts adds the public URL's to those that a proxy may forward.
func (c PeopleConfig) hosts(allowed []string) []string {
	if u, err := url.Parse(c.origin()); err == nil && u.Host != "" {
		return append(slices.Clip(allowed), u.Hostname())
	}
	return allowed
}

func (s *infrastructure) publicURL() string { return cmp.Or(s.config.People.origin(), s.URL) }

func (s *services) authorizationServer() authorization.Server {
	server := authorization.Server{Gate: s.gate, Secrets: s.oauth}
	if c := s.config; !c.People.NoClientDocuments {
		server.Fetch = fetch.New(c.Feeds.AllowPrivate).Trusting(c.People.DocumentRoots).Document
	}
	return server
}
