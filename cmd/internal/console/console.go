// Package console is the operator's web console. A page is a template that asks
// the gate for what it shows, and a form names the method that it calls, so the
// console can do nothing that the command line cannot.
package console

import (
	"context"
	"embed"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/mcpapi/audit"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/oauth"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/transport"
)

//go:embed static templates
var files embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Pages lie under /w/WORKSPACE/. Each has the template of its own name.
var Pages = []string{
	"inbox", "approvals/:id",
	"tickets", "tickets/:id", "projects", "projects/:id",
	"changes", "changes/:id",
	"spaces", "spaces/:id", "notes/:id",
	"agents", "agents/:id", "runs", "runs/:id",
	"products", "products/:id",
	"plans", "plans/:id", "orchestrations/:id", "pipelines", "pipelines/:id",
	"reviews", "reviews/:id",
	"memory", "memory/conflicts", "memory/facts/:id",
	"audit", "audit/events/:id", "audit/entity", "audit/seal", "audit/redact",
	"settings/people", "settings/tokens", "settings/rules", "settings/repos", "settings/repos/:id",
	"settings/skills", "settings/feeds", "settings/bridges",
	"settings/rigs", "settings/rigs/:id",
}

// Console serves the pages.
type Console struct {
	Kernel   *commands.Kernel
	Gate     *gate.Gate
	Access   *access.Handlers
	Sessions access.Sessions
	Trail    audit.Trail
	OAuth    oauth.Server
	SignOn   SignOn
	// Problems says what is wrong with the server.
	Problems func(context.Context) []operator.Problem
	// Redactions counts those that are complete in some workspaces.
	Redactions func(context.Context, func(id.Workspace) bool) (int, error)

	limits *transport.Transport
}

// Route adds the routes.
func (c Console) Route(e *echo.Echo, t *transport.Transport) {
	c.limits = t
	guards := []echo.MiddlewareFunc{confine, echo.WrapMiddleware(http.NewCrossOriginProtection().Handler)}
	get := func(path string, serve echo.HandlerFunc) { e.GET(path, serve, guards...) }

	get("/static/:file", static)
	get("/signin", t.Limited(func(request echo.Context) error { return c.visit(request).alone(http.StatusOK, "signin") }))
	e.POST("/signin", t.Limited(c.signIn), guards...)
	e.POST("/signout", t.Limited(c.signOut), guards...)
	get(signOnPath, t.Limited(c.signingOn((*visit).beginSignOn)))
	get(callbackPath, t.Limited(c.signingOn((*visit).finishSignOn)))
	get(oauth.AuthorizePath, c.page((*visit).askConsent))
	e.POST(oauth.AuthorizePath, c.api(asRequest, (*visit).giveConsent), guards...)

	get("/", c.page((*visit).home))
	get("/live", c.api(asStream, (*visit).live))
	const in = "/w/:workspace/"
	for _, name := range Pages {
		get(in+name, c.page(func(v *visit) error { return v.show(name) }))
	}
	get(in+"*", c.page(func(*visit) error { return errNoPage }))
	get(in+"runs/:id/output", c.api(asStream, (*visit).output))
	get(in+"settings/rigs/:id/picture", c.api(asRequest, (*visit).picture))
	get(in+"settings/rigs/:id/last-picture", c.api(asRequest, (*visit).lastPicture))
	e.POST(in+"call/:name", c.api(asRequest, (*visit).act), guards...)
}

func (c Console) visit(request echo.Context) *visit {
	return &visit{console: c, request: request, ctx: request.Request().Context(), Workspace: id.Workspace(request.Param("workspace"))}
}

func confine(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		h := c.Response().Header()
		h.Set(echo.HeaderContentSecurityPolicy, contentPolicy)
		h.Set(echo.HeaderXContentTypeOptions, "nosniff")
		h.Set(echo.HeaderReferrerPolicy, "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set(echo.HeaderCacheControl, "no-store")
		return next(c)
	}
}

// asset returns a static file's URL, which changes with its content.
func asset(name string) (string, error) {
	content, err := files.ReadFile("static/" + name)
	return "/static/" + name + "?" + strings.ToLower(id.Hash(string(content))[:8]), err
}

func static(c echo.Context) error {
	c.Response().Header().Set(echo.HeaderCacheControl, "max-age=31536000, immutable")
	http.ServeFileFS(c.Response(), c.Request(), files, "static/"+c.Param("file"))
	return nil
}
