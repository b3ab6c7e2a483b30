package console

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/mcpapi/audit"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

const keyHeader = "X-Console-Key"

// signIn takes a link's code, an invitation or a token, and answers with the session's key.
func (c Console) signIn(request echo.Context) error {
	v := c.visit(request)
	holder, err := v.claimant()
	if err != nil {
		return audit.Fail(request, err)
	}
	session, err := c.Sessions.Begin(v.ctx, holder)
	if err != nil {
		return audit.Fail(request, err)
	}
	v.setCookie(session.Cookie, int(access.SessionLife.Seconds()))
	return request.JSON(http.StatusOK, struct {
		Key string `json:"key"`
	}{session.Key})
}

type claim struct {
	Code       string `json:"code,omitempty" max:"200"`
	Token      string `json:"token,omitempty" max:"200"`
	Invitation string `json:"invitation,omitempty" max:"200"`
}

func (v *visit) claimant() (id.Credential, error) {
	given, err := decodeBody[claim](v)
	if err != nil {
		return "", err
	}
	if given.Code != "" {
		return v.console.Sessions.Redeem(v.ctx, given.Code)
	}
	if given.Invitation != "" {
		return v.console.Access.Accept(v.ctx, given.Invitation)
	}
	who, err := v.console.Gate.Authenticate(v.ctx, strings.TrimSpace(given.Token), credential.Scope{})
	switch {
	case es.CodeOf(err) == credential.ErrUnauthenticated.Code:
		err = credential.ErrUnauthenticated.Withf("this token is unknown, revoked or expired")
	case err == nil && !who.IsPerson() && who.Role != es.RoleAuditor:
		err = es.ErrDenied.Withf("the console is for people and auditors, and this token's role is %s", who.Role)
	}
	return who.Credential, err
}

func (c Console) signOut(request echo.Context) error {
	v := c.visit(request)
	if who, err := v.identify(); err == nil {
		if err := c.Access.Leave(v.ctx, who.Actor()); err != nil {
			return audit.Fail(request, err)
		}
	}
	if err := c.Sessions.End(v.ctx, v.session()); err != nil {
		return audit.Fail(request, err)
	}
	v.setCookie("", -1)
	return request.JSON(http.StatusOK, struct{}{})
}

func (v *visit) session() access.Session {
	return access.Session{Cookie: v.cookie(), Key: v.request.Request().Header.Get(keyHeader)}
}

// Pass goes in the addresses of the page's pictures and streams.
func (v *visit) Pass() string { return v.session().Pass() }

// identify finds who is visiting. Only a picture or a stream may show a pass instead of the key.
func (v *visit) identify() (gate.Identity, error) {
	pass := v.Pass()
	if v.embedded {
		pass = cmp.Or(v.Query("pass"), pass)
	}
	holder, err := v.console.Sessions.Holder(v.ctx, v.cookie(), pass)
	if err != nil {
		return gate.Identity{}, gate.Conceal(v.ctx, v.request.Path(), err)
	}
	return v.console.Gate.Resume(v.ctx, holder)
}

// signedIn reports whether a stream may go on.
func (v *visit) signedIn() bool {
	_, err := v.identify()
	return err == nil
}

// cookieName keeps two servers on one host from signing each other's users out.
func (v *visit) cookieName() string {
	return "wardroom" + (&url.URL{Host: v.request.Request().Host}).Port()
}

func (v *visit) cookie() string {
	cookie, err := v.request.Cookie(v.cookieName())
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (v *visit) setCookie(value string, seconds int) {
	v.request.SetCookie(v.newCookie(value, seconds))
}

func (v *visit) newCookie(value string, seconds int) *http.Cookie {
	return &http.Cookie{
		Name: v.cookieName(), Value: value, Path: "/", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.request.Scheme() == "https",
	}
}
