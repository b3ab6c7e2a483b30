// Package oauth serves what an MCP client needs to get a token with only the
// server's URL. The consent page is the console's.
package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/oauth"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/transport"
)

// The endpoints.
const (
	AuthorizePath = "/oauth/authorize"
	TokenPath     = "/oauth/token"
	RevokePath    = "/oauth/revoke"
	registerPath  = "/oauth/register"
	// MetadataPath is where a client finds the others.
	MetadataPath = "/.well-known/oauth-authorization-server"
)

const maxBody = 32 << 10

var (
	grantTypes    = []string{"authorization_code", "refresh_token"}
	responseTypes = []string{"code"}
)

const publicClient = "none"

// Server is the authorization server.
type Server struct {
	Gate    *gate.Gate
	Secrets *access.OAuth
	// Fetch gets a client's metadata document. If it is nil, clients must register.
	Fetch func(ctx context.Context, url string) ([]byte, error)
}

// Route adds the routes that take no session.
func (s Server) Route(e *echo.Echo, t *transport.Transport) {
	for _, resource := range []string{"", "/mcp", "/sse"} {
		e.GET(transport.ResourceMetadataPath+resource, endpoint(protectedResource(resource)), t.Limited)
	}
	e.GET(MetadataPath, endpoint(s.metadata), t.Limited)
	e.POST(registerPath, endpoint(register), t.Limited)
	e.POST(TokenPath, endpoint(s.token), t.Limited)
	e.POST(RevokePath, endpoint(s.revoke), t.Limited)
}

// issuer is the origin by which the client reached us, so that each of a server's names works.
func issuer(c echo.Context) (string, error) {
	origin := transport.Origin(c)
	if !oauth.Secure(origin) {
		return "", oauth.ErrRequest.Withf("OAuth needs HTTPS, except on loopback; serve with --tls-cert, or behind a proxy with --public-url")
	}
	return origin, nil
}

// endpoint answers a failure in the form of RFC 6749.
func endpoint(serve func(c echo.Context, origin string) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		origin, err := issuer(c)
		if err == nil {
			err = serve(c, origin)
		}
		if err == nil || c.Response().Committed {
			return nil
		}
		err = gate.Conceal(c.Request().Context(), c.Path(), err)
		status, code := transport.Status(err), es.CodeOf(err)
		if status >= http.StatusInternalServerError {
			code = "server_error"
		}
		return c.JSON(status, oauthex.ClientRegistrationError{ErrorCode: code, ErrorDescription: err.Error()})
	}
}

// protectedResource repeats the query, since some clients compare the resource with their whole URL.
func protectedResource(path string) func(echo.Context, string) error {
	return func(c echo.Context, origin string) error {
		return c.JSON(http.StatusOK, oauthex.ProtectedResourceMetadata{
			Resource: origin + path + transport.ResourceQuery(c), ResourceName: "Wardroom",
			AuthorizationServers: []string{origin}, BearerMethodsSupported: []string{"header"},
		})
	}
}

func (s Server) metadata(c echo.Context, origin string) error {
	return c.JSON(http.StatusOK, struct {
		oauthex.AuthServerMeta
		// Tokens are opaque. This hides the library's empty member, which clients refuse.
		NoKeys string `json:"jwks_uri,omitempty"`
	}{AuthServerMeta: oauthex.AuthServerMeta{
		Issuer: origin, AuthorizationEndpoint: origin + AuthorizePath, TokenEndpoint: origin + TokenPath,
		RegistrationEndpoint: origin + registerPath, RevocationEndpoint: origin + RevokePath,
		ResponseTypesSupported: responseTypes, ResponseModesSupported: []string{"query"}, GrantTypesSupported: grantTypes,
		TokenEndpointAuthMethodsSupported: []string{publicClient}, RevocationEndpointAuthMethodsSupported: []string{publicClient},
		CodeChallengeMethodsSupported:     []string{"S256"},
		ClientIDMetadataDocumentSupported: s.Fetch != nil, AuthorizationResponseIssParameterSupported: true,
	}})
}

// register makes every client a public one, whatever it asked for, as RFC 7591 allows.
func register(c echo.Context, _ string) error {
	var asked oauth.Client
	if body, err := transport.ReadAll(c, maxBody); err != nil || json.Unmarshal(body, &asked) != nil {
		return oauth.ErrMetadata.Withf("the body must be a JSON object of at most %d bytes, with a list of redirect_uris", maxBody)
	}
	client, err := oauth.Register(asked)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, &oauthex.ClientRegistrationResponse{ClientID: client.ID, ClientRegistrationMetadata: oauthex.ClientRegistrationMetadata{
		ClientName: client.Name, RedirectURIs: client.Redirects, TokenEndpointAuthMethod: publicClient, GrantTypes: grantTypes, ResponseTypes: responseTypes,
	}})
}

// Examine checks a request for authorization. It may fetch a document, so it is only for somebody who has signed in.
func (s Server) Examine(c echo.Context) (oauth.Request, error) {
	origin, err := issuer(c)
	if err != nil {
		return oauth.Request{}, err
	}
	client, err := s.client(c.Request().Context(), c.QueryParam("client_id"))
	if err != nil {
		return oauth.Request{}, err
	}
	return oauth.Parse(origin, client, c.QueryParams())
}

func (s Server) client(ctx context.Context, key string) (oauth.Client, error) {
	if s.Fetch == nil || !oauth.IsDocument(key) {
		return oauth.Registered(key)
	}
	document, err := s.Fetch(ctx, key)
	if err != nil {
		return oauth.Client{}, oauth.ErrClient.Withf("the client's metadata document cannot be fetched (%v); a server that cannot reach it needs --no-client-documents", err)
	}
	return oauth.Described(key, document)
}

func form(c echo.Context) (url.Values, error) {
	body, unread := transport.ReadAll(c, maxBody)
	values, err := url.ParseQuery(string(body))
	if cmp.Or(unread, err) != nil || !strings.HasPrefix(c.Request().Header.Get(echo.HeaderContentType), echo.MIMEApplicationForm) {
		return nil, oauth.ErrRequest.Withf("the body must be %s, of at most %d bytes", echo.MIMEApplicationForm, maxBody)
	}
	return values, oauth.Single(values)
}

func (s Server) token(c echo.Context, origin string) error {
	given, err := form(c)
	if err != nil {
		return err
	}
	// Some libraries send even a public client's id as a user name.
	user, _, _ := c.Request().BasicAuth()
	user, _ = url.QueryUnescape(user) // one that is not valid matches no client
	e := access.Exchange{Client: cmp.Or(given.Get("client_id"), user)}
	switch given.Get("grant_type") {
	case "authorization_code":
		e.Code, e.Verifier, e.Redirect = given.Get("code"), given.Get("code_verifier"), given.Get("redirect_uri")
	case "refresh_token":
		e.Refresh = given.Get("refresh_token")
	default:
		return oauth.ErrGrantType
	}
	if e.Client == "" || e.Code+e.Refresh == "" {
		return oauth.ErrRequest.Withf("client_id is required, and so is the code or the refresh_token")
	}
	if e.Audience, err = oauth.Audience(origin, e.Client, given.Get("resource")); err != nil {
		return err
	}
	ctx := c.Request().Context()
	tokens, err := s.Secrets.Exchange(ctx, e, func(key id.Credential) error {
		_, err := s.Gate.Resume(ctx, key)
		return err
	})
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, tokens)
}

func (s Server) revoke(c echo.Context, _ string) error {
	given, err := form(c)
	if err != nil {
		return err
	}
	if given.Get("token") == "" {
		return oauth.ErrRequest.Withf("token is required")
	}
	if err := s.Secrets.Revoke(c.Request().Context(), given.Get("token")); err != nil {
		return err
	}
	return c.NoContent(http.StatusOK)
}
