package transport

import (
	"errors"
	"math"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/oauth"
	"github.com/wardroom-mcp/wardroom/internal/tracing"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

// Guard keeps web pages from using a server on their visitor's machine. A
// browser's request must come from our own pages or an allowed origin, and one
// that arrives on loopback must name loopback or an allowed host, which defeats
// DNS rebinding. Over TLS the certificate does that.
func Guard(origins, hosts []string) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			r := c.Request()
			host := (&url.URL{Host: r.Host}).Hostname()
			local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
			if r.TLS == nil && local != nil && local.IP.IsLoopback() && !Loopback(host) && !containsFold(hosts, host) {
				return Refuse(c, es.ErrDenied.Withf("the host %.100q is not allowed; use 127.0.0.1, or serve with --allow-host", host))
			}
			origin := r.Header.Get(echo.HeaderOrigin)
			if _, from, _ := strings.Cut(origin, "://"); origin != "" && from != r.Host && !containsFold(origins, origin) {
				return Refuse(c, es.ErrDenied.Withf("the origin %.100q is not allowed; serve with --allow-origin", origin))
			}
			return next(c)
		}
	}
}

// Loopback reports whether a host name or address means this machine.
func Loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func containsFold(all []string, wanted string) bool {
	return slices.ContainsFunc(all, func(s string) bool { return strings.EqualFold(s, wanted) })
}

// Authenticated gives a route the identity behind the request's token, and
// applies the limits. A GET that accepts events counts as a stream.
func (t *Transport) Authenticated(next func(echo.Context, gate.Identity) error) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		header := r.Header.Get(echo.HeaderAuthorization)
		scheme, token, _ := strings.Cut(header, " ")
		if token = strings.TrimSpace(token); header != "" && (token == "" || !strings.EqualFold(scheme, "Bearer")) {
			return Refuse(c, credential.ErrUnauthenticated)
		}
		if token == "" && c.Path() == "/sse" {
			token = c.QueryParam("token") // a browser's EventSource cannot set headers
		}
		stream := r.Method == http.MethodGet && (c.Path() == "/sse" || strings.Contains(r.Header.Get(echo.HeaderAccept), eventStream))
		who, leave, err := t.Admit(r, stream, func() (gate.Identity, error) {
			return t.gate.AuthenticateFor(r.Context(), func() string { return oauth.AudienceOf(Origin(c), c.Path()) }, token, credential.Scope{
				Workspace:    id.Workspace(r.Header.Get("X-Cc-Workspace-Id")),
				Agent:        id.Agent(r.Header.Get("X-Cc-Agent-Id")),
				Space:        id.Space(r.Header.Get("X-Cc-Space-Id")),
				Conversation: id.Conversation(r.Header.Get("X-Cc-Conversation-Id")),
			})
		})
		if err != nil {
			return Refuse(c, err)
		}
		defer leave()
		if who.Role == es.RolePerson && isMCP(c.Path()) {
			return Refuse(c, es.ErrDenied.Withf("this is a person's token, and MCP is for agents; connect the client with the URL alone, or with `wardroom connect`"))
		}
		c.Set(leaveKey, leave)
		if parent := r.Header.Get("Traceparent"); parent != "" {
			c.SetRequest(r.WithContext(tracing.Join(r.Context(), parent, r.Header.Get("Tracestate"))))
		}
		return next(c, who)
	}
}

func isMCP(path string) bool { return path == "/mcp" || path == "/sse" }

// Admit finds who sent a request, and gives it a place among that token's requests or streams.
func (t *Transport) Admit(r *http.Request, stream bool, identify func() (gate.Identity, error)) (who gate.Identity, leave func(), err error) {
	checked, err := t.limits.arrivals.enter("", 1)
	if err != nil {
		return gate.Identity{}, nil, err
	}
	defer checked()
	who, err = identify()
	if checked(); err != nil {
		return gate.Identity{}, nil, err
	}
	if leave, err = t.limits.admit(r.Context(), who, stream, placesFor(r)); err != nil {
		return gate.Identity{}, nil, err
	}
	return who, leave, nil
}

// Limited bounds the open requests of routes that take no token.
func (t *Transport) Limited(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		leave, err := t.limits.public.enter("", placesFor(c.Request()))
		if err != nil {
			return Refuse(c, err)
		}
		defer leave()
		return next(c)
	}
}

// leaveKey holds the function that gives back a request's places.
const leaveKey = "wardroom.leave"

// becomeStream moves a request that turns out to stay open among the streams.
func (t *Transport) becomeStream(c echo.Context, who gate.Identity) (leave func(), err error) {
	c.Get(leaveKey).(func())()
	return t.limits.room(who, true).enter(who.Credential, 1)
}

// Refuse answers with a JSON error and the HTTP status that fits it. The error
// must be fit to show.
func Refuse(c echo.Context, err error) error {
	status := Status(err)
	switch status {
	case http.StatusUnauthorized:
		c.Response().Header().Set(echo.HeaderWWWAuthenticate, challenge(c))
	case http.StatusServiceUnavailable:
		c.Response().Header().Set(echo.HeaderRetryAfter, "1")
	case http.StatusTooManyRequests:
		later, _ := errors.AsType[retryLater](err)
		c.Response().Header().Set(echo.HeaderRetryAfter, strconv.Itoa(max(int(math.Ceil(later.after.Seconds())), 1)))
	}
	return replyError(c, status, nil, wireError(err))
}

// Status returns the HTTP status that fits an error.
func Status(err error) int {
	switch {
	case errors.Is(err, credential.ErrUnauthenticated):
		return http.StatusUnauthorized
	case errors.Is(err, credential.ErrScope), errors.Is(err, es.ErrDenied):
		return http.StatusForbidden
	case errors.Is(err, es.ErrUnavailable):
		return http.StatusServiceUnavailable
	case errors.Is(err, errRateLimited):
		return http.StatusTooManyRequests
	case errors.Is(err, es.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, es.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case es.CodeOf(err) != "":
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}
