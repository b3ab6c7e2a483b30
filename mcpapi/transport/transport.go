// Package transport serves the gate over HTTP: MCP at /mcp and /sse, and the
// operator's JSON-RPC at /rpc.
package transport

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/labstack/echo/v4"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wardroom-mcp/wardroom/mcpapi/bridge"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

// Transport holds what the routes share.
type Transport struct {
	gate    *gate.Gate
	bridges *bridge.Bridges
	version string
	limits  *admission
	// closing ends every open stream, so that shutdown need not wait for them.
	closing context.Context

	server     *mcp.Server
	serverInfo []byte
	// Only a stateful handler can reach back to older clients, and only a
	// stateless one speaks the newest protocol. One endpoint serves both.
	stateful, stateless http.Handler

	sessions     sync.Map // session id -> *session, for /mcp
	streams      sync.Map // session id -> *legacyStream, for /sse
	sessionCount atomic.Int64
	visits       sync.Map // visit id -> visit
}

// New builds the transport. Its streams end with closing.
func New(closing context.Context, g *gate.Gate, bridges *bridge.Bridges, version string, limits Limits) *Transport {
	t := &Transport{gate: g, bridges: bridges, version: version, closing: closing, limits: newAdmission(limits)}
	t.server = t.newServer()
	handler := func(options mcp.StreamableHTTPOptions) http.Handler {
		options.DisableLocalhostProtection = true // Guard does it, and knows the allowed hosts
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return t.server }, &options)
	}
	t.stateful = handler(mcp.StreamableHTTPOptions{})
	t.stateless = handler(mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	return t
}

// Route adds the routes.
func (t *Transport) Route(e *echo.Echo) {
	e.POST("/mcp", t.Authenticated(t.selecting(t.postMCP)))
	e.Match([]string{http.MethodGet, http.MethodDelete}, "/mcp", t.Authenticated(t.sessionMCP))
	e.GET("/sse", t.Authenticated(t.selecting(t.openLegacy)))
	e.POST("/sse", t.postLegacy)
	e.POST("/rpc", t.Authenticated(t.postRPC))
}

// selecting limits a request to the toolsets and the timeout that its URL names.
func (t *Transport) selecting(next func(echo.Context, gate.Identity) error) func(echo.Context, gate.Identity) error {
	return func(c echo.Context, who gate.Identity) error {
		if r := c.Request(); r.URL.RawQuery != "" {
			ctx, err := t.gate.Tools.Select(r.Context(), c.QueryParams()["toolsets"]...)
			if err == nil {
				ctx, err = withTimeout(ctx, c.QueryParam("timeout"))
			}
			if err != nil {
				return Refuse(c, err)
			}
			c.SetRequest(r.WithContext(ctx))
		}
		return next(c, who)
	}
}

// Close ends the sessions that are left after the HTTP server has stopped.
func (t *Transport) Close() {
	for session := range t.server.Sessions() {
		session.Close()
	}
}

// UntilClosing returns the request with a context that also ends at shutdown.
func (t *Transport) UntilClosing(r *http.Request) (*http.Request, context.CancelFunc) {
	ctx, cancel := context.WithCancel(r.Context())
	stop := context.AfterFunc(t.closing, cancel)
	return r.WithContext(ctx), func() { stop(); cancel() }
}
