// Package oauth is the rules of OAuth 2.1 as MCP uses it: which clients there
// are, where they may be sent, and what they may ask for.
package oauth

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Refusals, whose codes are those of the RFCs.
var (
	ErrRequest   = es.Refusal("invalid_request", "the request is not valid")
	ErrClient    = es.Refusal("invalid_client", "the client is not known; register it again")
	ErrGrant     = es.Refusal("invalid_grant", "the code or token is unknown, used, expired or revoked; authorize again")
	ErrGrantType = es.Refusal("unsupported_grant_type", "grant_type must be authorization_code or refresh_token")
	ErrTarget    = es.Refusal("invalid_target", "the resource is not this server")
	ErrRedirect  = es.Refusal("invalid_redirect_uri", "a redirect URI must be https, or http on loopback, and have no fragment")
	ErrMetadata  = es.Refusal("invalid_client_metadata", "the client's metadata is not valid")
)

// Client is a program that asks for access. All are public: none has a secret, and PKCE protects the code.
type Client struct {
	ID string `json:"client_id,omitempty"`
	// Name is the client's own claim.
	Name      string   `json:"client_name,omitempty"`
	Redirects []string `json:"redirect_uris"`
}

// CommandLine is `wardroom login`, the one client that gets a person's own rights.
var CommandLine = Client{ID: "wardroom-cli", Name: "wardroom login", Redirects: []string{"http://127.0.0.1/callback"}}

const (
	registered = "wrc_"
	maxID      = 2000
	maxName    = 100
)

// Register returns the client with its id. The id holds the metadata, so that
// registering, which anybody may do, stores nothing. For the same reason it needs no signature.
func Register(c Client) (Client, error) {
	c, err := c.usable()
	if err != nil {
		return c, err
	}
	encoded, _ := json.Marshal(Client{Name: c.Name, Redirects: c.Redirects}) // strings always encode
	if c.ID = registered + base64.RawURLEncoding.EncodeToString(encoded); len(c.ID) > maxID {
		return Client{}, ErrMetadata.Withf("the redirect URIs are too many or too long")
	}
	return c, nil
}

// Registered returns the client that an id stands for, unless that is a document's URL.
func Registered(key string) (Client, error) {
	if key == CommandLine.ID {
		return CommandLine, nil
	}
	var c Client
	encoded, ours := strings.CutPrefix(key, registered)
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ours || len(key) > maxID || err != nil || json.Unmarshal(decoded, &c) != nil {
		return Client{}, ErrClient
	}
	c.ID = key
	return c.usable()
}

// IsDocument reports whether a client's id is the URL of its metadata document.
func IsDocument(key string) bool {
	u, err := url.Parse(key)
	dotted := func(segment string) bool { return segment == "." || segment == ".." }
	return err == nil && len(key) <= maxID && u.Scheme == "https" && plain(key, u) && len(u.Path) > 1 && !slices.ContainsFunc(strings.Split(u.Path, "/"), dotted)
}

// Described returns the client of the document that was found at its id.
func Described(key string, document []byte) (Client, error) {
	var c Client
	if json.Unmarshal(document, &c) != nil || c.ID != key {
		return Client{}, ErrClient.Withf("%.200s is not a JSON document that gives its own URL as client_id", key)
	}
	return c.usable()
}

// usable drops the redirects that MCP forbids, such as an application's own scheme beside a loopback one.
func (c Client) usable() (Client, error) {
	if c.Redirects = slices.DeleteFunc(slices.Clone(c.Redirects), func(uri string) bool { return !Secure(uri) }); len(c.Redirects) == 0 {
		return Client{}, ErrRedirect
	}
	name, _ := es.Line("client_name", es.Clip(strings.Join(strings.Fields(c.Name), " "), maxName)) // an unfit one is as good as none
	c.Name = cmp.Or(name, "An unnamed client")
	return c, nil
}

// Redirect returns where the answer goes. It must be registered exactly, but a program on loopback may take any port.
func (c Client) Redirect(asked string) (string, error) {
	if asked == "" && len(c.Redirects) == 1 {
		return c.Redirects[0], nil
	}
	if !Secure(asked) || !slices.ContainsFunc(c.Redirects, func(known string) bool { return portless(known) == portless(asked) }) {
		return "", ErrRequest.Withf("the client has not registered the redirect_uri %.200q", asked)
	}
	return asked, nil
}

func portless(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "http" || u.Port() == "" {
		return uri
	}
	return strings.Replace(uri, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
}

// Secure reports whether a secret may be sent to a URL: over HTTPS, or within one machine.
func Secure(uri string) bool {
	u, err := url.Parse(uri)
	return err == nil && len(uri) <= maxID && plain(uri, u) && (u.Scheme == "https" || u.Scheme == "http" && Local(u))
}

// plain refuses what a browser might read otherwise than we do, or what could pass for another host.
func plain(uri string, u *url.URL) bool {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || r == '#' || r == '\\' }
	return u.Hostname() != "" && u.User == nil && !strings.ContainsFunc(uri+u.Host, odd)
}

// Local reports whether a URL leads to the machine that follows it.
func Local(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || err == nil && address.IsLoopback()
}
