package oauth_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/oauth"
)

var client = oauth.Client{Redirects: []string{"https://app.example/back?a=1", "http://localhost/back", "http://[::1]:1/back"}}

var redirects = map[string]bool{
	"https://app.example/back?a=1": true, "http://localhost:5000/back": true, "http://[::1]:2/back": true,
	"": false, "https://app.example:444/back?a=1": false, "https://app.example/back": false, "http://app.example/back?a=1": false,
	"http://127.0.0.1/back": false, "http://localhost:1/back#x": false, "http://localhost:1@app.example/back": false,
	"http://localhost:1/back/../x": false, `http://localhost\.app.example/back`: false, "javascript://localhost/back": false,
}

func TestOnlyALoopbackRedirectMayDifferAndOnlyInItsPort(t *testing.T) {
	for uri, allowed := range redirects {
		_, err := client.Redirect(uri)
		require.Equal(t, allowed, err == nil, uri)
	}
}

func TestAResourceMustBeThisServersAndTheClientsKind(t *testing.T) {
	const origin = "https://w.example"
	for resource, allowed := range map[string]bool{
		"": true, origin + "/": true, "HTTPS://W.example:443/mcp?toolsets=code": true, origin + "/sse": true,
		origin + "/rpc": false, origin + ".other/mcp": false, "http://w.example/mcp": false, origin + "/mcp#x": false, "/mcp": false,
	} {
		audience, err := oauth.Audience(origin, "any", resource)
		require.Equal(t, allowed, err == nil && audience == origin+"/mcp", resource)
	}
}

func FuzzAClientIsNeverSentAnywhereInsecure(f *testing.F) {
	for uri := range redirects {
		f.Add("name", uri, uri)
	}
	f.Fuzz(func(t *testing.T, name, registered, asked string) {
		made, err := oauth.Register(oauth.Client{Name: name, Redirects: []string{registered}})
		if err != nil {
			return
		}
		found, err := oauth.Registered(made.ID)
		require.NoError(t, err)
		require.Equal(t, made.Redirects, found.Redirects)
		if to, err := found.Redirect(asked); err == nil {
			got, _ := url.Parse(to)
			want, _ := url.Parse(registered)
			require.Equal(t, want.Hostname(), got.Hostname())
			require.True(t, got.Scheme == "https" || oauth.Local(got))
		}
	})
}
