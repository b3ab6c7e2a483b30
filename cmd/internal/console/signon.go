package console

import (
	"crypto/rand"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/adapters/signon"
	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/mcpapi/transport"
)

const (
	signOnPath   = "/signin/provider"
	callbackPath = "/signin/callback"
	// attemptSeconds is how long somebody may take at the provider.
	attemptSeconds = 15 * 60
)

// SignOn is single sign-on. It is off without a Provider.
type SignOn struct {
	Provider *signon.Provider
	Rule     person.Rule
}

// SignOnPath is where the sign-in page's button leads, if there is a provider.
func (v *visit) SignOnPath() string {
	if v.console.SignOn.Provider == nil {
		return ""
	}
	return signOnPath + nextQuery(v.Query("next"))
}

// nextQuery carries on the page to which the sign-in page's script goes afterwards.
func nextQuery(next string) string {
	if next == "" || next == "/" {
		return ""
	}
	return "?" + url.Values{"next": {next}}.Encode()
}

// signingOn serves a step of sign-on, and shows what stops it.
func (c Console) signingOn(step func(*visit) error) echo.HandlerFunc {
	return func(request echo.Context) error {
		v, err := c.visit(request), error(errNoPage)
		if c.SignOn.Provider != nil {
			err = step(v)
		}
		if err == nil {
			return nil
		}
		v.Problem = v.shown(err)
		return v.alone(transport.Status(v.Problem), "problem")
	}
}

func (v *visit) attempt(secret string) signon.Attempt {
	return signon.Attempt{Secret: secret, Callback: transport.Origin(v.request) + callbackPath}
}

func (v *visit) attemptCookie(value string, seconds int) *http.Cookie {
	cookie := v.newCookie(value, seconds)
	cookie.Name, cookie.Path = cookie.Name+"-signon", callbackPath
	return cookie
}

func (v *visit) beginSignOn() error {
	a := v.attempt(rand.Text())
	address, err := v.console.SignOn.Provider.Begin(v.ctx, a)
	if err != nil {
		return v.providerFailed(err)
	}
	v.request.SetCookie(v.attemptCookie(a.Secret+nextQuery(v.Query("next")), attemptSeconds))
	return v.request.Redirect(http.StatusSeeOther, address)
}

// finishSignOn ends in a one-time link, since only the sign-in page's script can keep a session's key.
func (v *visit) finishSignOn() error {
	spent := v.attemptCookie("", -1)
	kept, err := v.request.Cookie(spent.Name)
	if err != nil {
		kept = spent
	}
	secret, query, _ := strings.Cut(kept.Value, "?")
	a := v.attempt(secret)
	if secret == "" || v.Query("state") != a.State() {
		return credential.ErrUnauthenticated.Withf("this sign-on began in another browser, or too long ago; begin again")
	}
	v.request.SetCookie(spent)
	if refusal := v.Query("error"); refusal != "" {
		return es.ErrDenied.Withf("the provider answered %.100q: %.300s", refusal, v.Query("error_description"))
	}
	account, err := v.console.SignOn.Provider.Finish(v.ctx, a, v.Query("code"))
	if err != nil {
		return v.providerFailed(err)
	}
	holder, err := v.console.Access.SignOn(v.ctx, account, v.console.SignOn.Rule)
	if err != nil {
		return err
	}
	link, err := v.console.Sessions.Link(v.ctx, es.Caller{Actor: es.Actor{Credential: holder}}, struct{}{})
	if err != nil {
		return err
	}
	carried, _ := url.ParseQuery(query) // without it, the start page will do
	return v.request.Redirect(http.StatusSeeOther, strings.Replace(link.Path, "#", nextQuery(carried.Get("next"))+"#", 1))
}

// providerFailed keeps the cause, which may quote the provider, from a visitor who has not signed in.
func (v *visit) providerFailed(err error) error {
	slog.WarnContext(v.ctx, "a sign-on failed", "issuer", v.console.SignOn.Provider.Issuer, "error", err)
	return es.ErrUnavailable.Withf("the sign-on provider cannot be reached, or did not confirm who you are; the server's log has the cause")
}
