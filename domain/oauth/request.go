package oauth

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// The two audiences of a server, after its origin.
const (
	// MCP is an agent's, and covers /sse too.
	MCP = "/mcp"
	// RPC is a person's, and covers every other route that takes a token.
	RPC = "/rpc"
)

// Origin returns a scheme and a host in the one form in which they are compared.
func Origin(scheme, host string) string {
	scheme, host = strings.ToLower(scheme), strings.ToLower(host)
	return scheme + "://" + strings.TrimSuffix(host, map[string]string{"http": ":80", "https": ":443"}[scheme])
}

// AudienceOf returns the audience that a route belongs to.
func AudienceOf(origin, path string) string {
	if path == MCP || path == "/sse" {
		return origin + MCP
	}
	return origin + RPC
}

// Audience returns what a client gets a token for, and refuses a resource that is something else.
func Audience(origin, client, resource string) (string, error) {
	audience, paths := origin+MCP, []string{"", MCP, "/sse"}
	if client == CommandLine.ID {
		audience, paths = origin+RPC, []string{RPC}
	}
	if resource == "" {
		return audience, nil
	}
	u, err := url.Parse(resource)
	if err != nil || Origin(u.Scheme, u.Host) != origin || !plain(resource, u) || !slices.Contains(paths, strings.TrimSuffix(u.Path, "/")) {
		return "", ErrTarget.Withf("the resource must be %s, not %.200q; behind a proxy, serve with --public-url", audience, resource)
	}
	return audience, nil
}

// Request is a client's valid request for authorization.
type Request struct {
	Client                            Client
	Issuer, Audience, Redirect, State string
	// Challenge is the hash of the verifier that must come with the code.
	Challenge string
}

var (
	challengeShape = regexp.MustCompile(`^[\w-]{43}$`)
	verifierShape  = regexp.MustCompile(`^[\w.~-]{43,128}$`)
)

// Single refuses a parameter that is given twice.
func Single(parameters url.Values) error {
	for name, values := range parameters {
		if len(slices.Compact(slices.Clone(values))) > 1 {
			return ErrRequest.Withf("%.40q is given more than once", name)
		}
	}
	return nil
}

// Parse checks the query of a request for authorization. Scopes are ignored: the person chooses what the client gets.
func Parse(origin string, client Client, query url.Values) (r Request, err error) {
	if err := Single(query); err != nil {
		return r, err
	}
	r = Request{Client: client, Issuer: origin, State: query.Get("state"), Challenge: query.Get("code_challenge")}
	if r.Redirect, err = client.Redirect(query.Get("redirect_uri")); err != nil {
		return Request{}, err
	}
	switch {
	case query.Get("response_type") != "code":
		return Request{}, ErrRequest.Withf("response_type must be code")
	case query.Get("code_challenge_method") != "S256" || !challengeShape.MatchString(r.Challenge):
		return Request{}, ErrRequest.Withf("PKCE is required: send a code_challenge, with the code_challenge_method S256")
	}
	r.Audience, err = Audience(origin, client.ID, query.Get("resource"))
	return r, err
}

// Answer returns the address that gives the client a code, or for "" the person's refusal.
func (r Request) Answer(code string) string {
	answer := url.Values{"iss": {r.Issuer}, "code": {code}}
	if code == "" {
		answer = url.Values{"iss": {r.Issuer}, "error": {"access_denied"}}
	}
	if r.State != "" {
		answer.Set("state", r.State)
	}
	if strings.Contains(r.Redirect, "?") {
		return r.Redirect + "&" + answer.Encode()
	}
	return r.Redirect + "?" + answer.Encode()
}

// Verifies reports whether a verifier is the one behind a challenge.
func Verifies(verifier, challenge string) bool {
	sum := sha256.Sum256([]byte(verifier))
	return verifierShape.MatchString(verifier) && subtle.ConstantTimeCompare([]byte(base64.RawURLEncoding.EncodeToString(sum[:])), []byte(challenge)) == 1
}
