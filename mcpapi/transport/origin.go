package transport

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/domain/oauth"
)

// ResourceMetadataPath, with a route after it, tells a client where to get a token for that route.
const ResourceMetadataPath = "/.well-known/oauth-protected-resource"

// Origin is the scheme and host by which a request reached the server.
func Origin(c echo.Context) string { return oauth.Origin(c.Scheme(), c.Request().Host) }

// Behind takes a request for the host of an https URL as sent over HTTPS, whether or not the proxy says so.
func Behind(publicURL string) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		host, secure := strings.CutPrefix(publicURL, "https://")
		if !secure {
			return next
		}
		return func(c echo.Context) error {
			if r := c.Request(); oauth.Origin("https", r.Host) == oauth.Origin("https", host) {
				r.Header.Set(echo.HeaderXForwardedProto, "https")
			}
			return next(c)
		}
	}
}

var plainQuery = regexp.MustCompile(`^[\w=&,.%+-]{1,500}$`)

// ResourceQuery returns the request's query with its question mark, if it is fit to repeat.
func ResourceQuery(c echo.Context) string {
	if query := c.QueryString(); plainQuery.MatchString(query) && !c.QueryParams().Has("token") {
		return "?" + query
	}
	return ""
}

// challenge is the WWW-Authenticate of a request that has no good token.
func challenge(c echo.Context) string {
	text := `Bearer realm="wardroom"`
	if c.Request().Header.Get(echo.HeaderAuthorization) != "" {
		text += `, error="invalid_token"`
	}
	if origin := Origin(c); isMCP(c.Path()) && oauth.Secure(origin) {
		text += fmt.Sprintf(`, resource_metadata=%q`, origin+ResourceMetadataPath+c.Path()+ResourceQuery(c))
	}
	return text
}
