package e2e

import (
	"crypto/x509"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/domain/oauth"
)

// The clients of these tests name the server as a session does.
const (
	origin   = "http://localhost"
	callback = "http://127.0.0.1:4711/callback"
)

// applicant is an OAuth client in the middle of asking for access.
type applicant struct {
	client
	query    url.Values
	verifier string
}

func (n *node) applicant(t *testing.T, key, resource string) applicant {
	verifier := oauth2.GenerateVerifier()
	return applicant{n.client(t, "").with("Host", "localhost"), url.Values{
		"response_type": {"code"}, "client_id": {key}, "redirect_uri": {callback}, "state": {"a b"}, "resource": {origin + resource},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
	}, verifier}
}

// changed returns values with some replaced, given as name, value, name, value.
func changed(values url.Values, pairs ...string) string {
	values = maps.Clone(values)
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	return values.Encode()
}

func (a applicant) page(pairs ...string) string {
	return "/oauth/authorize?" + changed(a.query, pairs...)
}

// allowed returns the code that a person's consent gives.
func (a applicant) allowed(by client, workspace, agent string) string {
	a.t.Helper()
	answer := by.send(http.MethodPost, a.page(), fill(`{"allow": true, "workspace_id": $1, "agent_id": $2}`, workspace, agent)).Body
	to, query, _ := strings.Cut(answer.Get("redirect").Str, "?")
	given, err := url.ParseQuery(query)
	require.NoError(a.t, err)
	require.Equal(a.t, []string{callback, "a b", origin}, []string{to, given.Get("state"), given.Get("iss")}, answer.Raw)
	return given.Get("code")
}

func (a applicant) post(path string, pairs ...string) reply {
	a.t.Helper()
	form := changed(url.Values{"client_id": a.query["client_id"], "resource": a.query["resource"]}, pairs...)
	body := a.with("Content-Type", "application/x-www-form-urlencoded").send(http.MethodPost, path, form).Body
	return reply{Result: body, Text: body.Raw, Code: body.Get("error").Str}
}

func (a applicant) redeem(code string, pairs ...string) reply {
	a.t.Helper()
	return a.post("/oauth/token", append([]string{"grant_type", "authorization_code", "code", code, "code_verifier", a.verifier, "redirect_uri", callback}, pairs...)...)
}

func (a applicant) refresh(tokens reply, pairs ...string) reply {
	a.t.Helper()
	return a.post("/oauth/token", append([]string{"grant_type", "refresh_token", "refresh_token", tokens.S("refresh_token")}, pairs...)...)
}

func (a applicant) using(tokens reply) client {
	a.token = tokens.S("access_token")
	return a.client
}

func (a applicant) works(tokens reply) bool {
	return a.using(tokens).try("list_tickets", `{}`).Code == ""
}

// commandLine is the person's client after `wardroom login`.
func (m member) commandLine() client {
	m.t.Helper()
	a := m.node.applicant(m.t, oauth.CommandLine.ID, "/rpc")
	return a.using(a.redeem(a.allowed(m.client, "", "")))
}

func TestOAuthGivesAnAgentsTokenAndRefusesEveryMisuse(t *testing.T) {
	t.Parallel()
	var fetched atomic.Int64
	documents := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fetched.Add(1); r.URL.Path == "/moved.json" {
			http.Redirect(w, r, "/client.json", http.StatusFound)
		}
		fmt.Fprint(w, fill(`{"client_id": $1, "client_name": $2, "redirect_uris": ["http://127.0.0.1/callback"]}`, "https://"+r.Host+"/client.json", scriptText))
	}))
	t.Cleanup(documents.Close)
	clock, roots := newClock(), x509.NewCertPool()
	roots.AddCert(documents.Certificate())
	n := start(t, clock.use, func(c *app.Config) {
		c.Feeds.AllowPrivate, c.People.DocumentRoots, c.People.PublicURL = true, roots, "https://wardroom.example"
	})
	w, other := n.world(t), n.world(t)
	registered := n.client(t, "").send(http.MethodPost, "/oauth/register",
		`{"client_name": "Editor", "redirect_uris": ["editor://back", "http://127.0.0.1:1/callback"], "token_endpoint_auth_method": "client_secret_post"}`)
	require.Equal(t, http.StatusCreated, registered.Status)
	require.JSONEq(t, `[["http://127.0.0.1:1/callback"], "none"]`, registered.Body.Get("[redirect_uris,token_endpoint_auth_method,client_secret]").Raw)
	begin := func(t *testing.T) (applicant, member) {
		return n.applicant(t, registered.Body.Get("client_id").Str, "/mcp?toolsets=tickets"), n.invite(t, w.Workspace, "admin")
	}

	t.Run("a client finds its way from the URL", func(t *testing.T) {
		proxied := n.client(t, "").with("Host", "wardroom.example")
		const metadata = "/.well-known/oauth-protected-resource/mcp?toolsets=a,b"
		require.Contains(t, proxied.send(http.MethodPost, "/mcp?toolsets=a,b", listTools).Header.Get("WWW-Authenticate"), `resource_metadata="https://wardroom.example`+metadata+`"`)
		require.JSONEq(t, `["https://wardroom.example/mcp?toolsets=a,b", ["https://wardroom.example"]]`, proxied.send(http.MethodGet, metadata, "").Body.Get("[resource,authorization_servers]").Raw)
		require.NotContains(t, proxied.send(http.MethodGet, "/sse?token=wr_secret", "").Header.Get("WWW-Authenticate"), "wr_secret")
	})

	t.Run("the token is the agent's, on any node, until its owner goes", func(t *testing.T) {
		a, admin := begin(t)
		tokens, before := a.redeem(a.allowed(admin.client, w.Workspace, w.Ada)), n.head(t)
		a.using(tokens).on(n.join(t)).call("create_ticket", `{"title": "x"}`)
		by := n.await(t, before, "TicketCreated").Actor
		require.Equal(t, fmt.Sprint("agent ", w.Ada, " Editor ", admin.ID), fmt.Sprintf("%s %s %s %s", by.Role, by.Agent, by.Name, by.Person))

		require.Equal(t, http.StatusUnauthorized, a.using(tokens).send(http.MethodPost, "/rpc", listTools).Status, "another audience")
		require.Equal(t, http.StatusUnauthorized, a.using(tokens).with("Host", "wardroom.example").send(http.MethodPost, "/mcp", listTools).Status, "another audience")
		require.Equal(t, http.StatusUnauthorized, admin.commandLine().send(http.MethodPost, "/mcp", listTools).Status, "another audience")
		require.Equal(t, "unauthenticated", n.client(t, tokens.S("refresh_token")).try("list_tickets", `{}`).Code)

		w.rpc("person.remove", `{"id": $1}`, admin.ID)
		require.False(t, a.works(tokens))
		require.Equal(t, "invalid_grant", a.refresh(tokens).Code)
	})

	t.Run("only an admin of the workspace consents", func(t *testing.T) {
		a, admin := begin(t)
		allow := func(by client, workspace, agent string) int {
			return by.send(http.MethodPost, a.page(), fill(`{"allow": true, "workspace_id": $1, "agent_id": $2}`, workspace, agent)).Status
		}
		page := admin.send(http.MethodGet, a.page(), "").Body.Raw
		require.Contains(t, page, w.Ada)
		require.NotContains(t, page, other.Ada)
		require.Equal(t, http.StatusForbidden, allow(admin.client, other.Workspace, other.Ada))
		require.Equal(t, http.StatusBadRequest, allow(admin.client, w.Workspace, ""))
		require.Equal(t, http.StatusForbidden, allow(n.invite(t, w.Workspace, "approver").client, w.Workspace, w.Ada))
		require.Equal(t, http.StatusForbidden, allow(n.signedIn(t, `{"token": $1}`, n.operator(t).rpc("token.create", `{"role": "auditor"}`).S("token")), w.Workspace, w.Ada))
		require.Equal(t, http.StatusUnauthorized, allow(admin.with("X-Console-Key", ""), w.Workspace, w.Ada), "the cookie alone")
		require.Contains(t, admin.send(http.MethodPost, a.page(), `{"allow": false}`).Body.Get("redirect").Str, "error=access_denied")

		for _, agent := range []client{w.as(w.Ada, ""), a.using(a.redeem(a.allowed(admin.client, w.Workspace, w.Ada)))} {
			require.Contains(t, agent.send(http.MethodGet, a.page(), "").Body.Raw, `id="signin"`)
			require.Equal(t, http.StatusUnauthorized, allow(agent, w.Workspace, w.Ada))
			require.Contains(t, []int{http.StatusUnauthorized, http.StatusForbidden}, agent.send(http.MethodPost, "/signin", fill(`{"token": $1}`, agent.token)).Status)
		}
		for _, wrong := range [][]string{
			{"redirect_uri", "https://elsewhere.example/callback"}, {"redirect_uri", callback + "/more"}, {"client_id", "unknown"},
			{"code_challenge_method", "plain"}, {"code_challenge", ""}, {"response_type", "token"},
			{"resource", "https://elsewhere.example/mcp"}, {"resource", origin + "/rpc"},
		} {
			require.Equal(t, http.StatusBadRequest, admin.send(http.MethodGet, a.page(wrong...), "").Status, wrong)
			require.Equal(t, http.StatusBadRequest, admin.send(http.MethodPost, a.page(wrong...), `{"allow": false}`).Status, wrong)
		}
	})

	t.Run("a code works once, for its own client", func(t *testing.T) {
		a, admin := begin(t)
		code := a.allowed(admin.client, w.Workspace, w.Ada)
		for _, wrong := range [][]string{
			{"code_verifier", oauth2.GenerateVerifier()}, {"code_verifier", ""}, {"redirect_uri", "http://127.0.0.1:4712/callback"}, {"client_id", "another"},
			{"grant_type", "refresh_token", "refresh_token", code},
		} {
			require.Equal(t, "invalid_grant", a.redeem(code, wrong...).Code, wrong)
		}
		require.Equal(t, "invalid_target", a.redeem(code, "resource", "https://elsewhere.example/mcp").Code)
		require.Equal(t, "unsupported_grant_type", a.redeem(code, "grant_type", "password").Code)
		tokens := a.redeem(code)
		require.True(t, a.works(tokens))
		require.Equal(t, "invalid_grant", a.redeem(code).Code)
		require.False(t, a.works(tokens), "somebody else has the code")

		late := a.allowed(admin.client, w.Workspace, w.Ada)
		clock.advance(5 * time.Minute)
		require.Equal(t, "invalid_grant", a.redeem(late).Code)
	})

	t.Run("a client is known by its document, from where a feed may be", func(t *testing.T) {
		_, admin := begin(t)
		a := n.applicant(t, documents.URL+"/client.json", "/mcp")
		a.send(http.MethodGet, a.page(), "")
		require.Zero(t, fetched.Load(), "nothing is fetched for a stranger")
		page := admin.send(http.MethodGet, a.page(), "").Body.Raw
		require.Contains(t, page, "described by <b>"+documents.Listener.Addr().String())
		require.NotContains(t, page, "<img")
		require.True(t, a.works(a.redeem(a.allowed(admin.client, w.Workspace, w.Bo))))
		require.Contains(t, admin.send(http.MethodGet, a.page("client_id", documents.URL+"/other.json"), "").Body.Raw, "its own URL")
		require.Contains(t, admin.send(http.MethodGet, a.page("client_id", documents.URL+"/moved.json"), "").Body.Raw, "answered 302")

		n.config.Feeds.AllowPrivate = false
		strict, before := n.join(t), fetched.Load()
		require.Contains(t, admin.on(strict).send(http.MethodGet, a.page(), "").Body.Raw, "not public")
		require.Equal(t, before, fetched.Load())
	})

	t.Run("tokens expire, rotate and can be revoked", func(t *testing.T) {
		a, admin := begin(t)
		grant := func() reply { return a.redeem(a.allowed(admin.client, w.Workspace, w.Ada)) }
		first, revoked, idle := grant(), grant(), grant()
		require.Empty(t, a.post("/oauth/revoke", "token", revoked.S("refresh_token")).Code)
		require.False(t, a.works(revoked))
		require.Equal(t, "invalid_grant", a.refresh(revoked).Code)

		require.True(t, a.works(first))
		clock.advance(access.AccessLife)
		require.False(t, a.works(first))
		require.Equal(t, "invalid_grant", a.refresh(first, "client_id", "another").Code)
		var won []reply
		for _, tokens := range race(4, func(int) reply { return a.refresh(first) }) {
			if tokens.Code == "" {
				won = append(won, tokens)
			}
		}
		require.Len(t, won, 1)
		require.True(t, a.works(won[0]), "a client that races with itself keeps its access")
		clock.advance(access.RefreshRace + time.Second)
		require.Equal(t, "invalid_grant", a.refresh(first).Code)
		require.False(t, a.works(won[0]), "somebody else has the refresh token")
		require.Equal(t, "invalid_grant", a.refresh(won[0]).Code)

		clock.advance(access.RefreshLife)
		require.Equal(t, "invalid_grant", a.refresh(idle).Code)
	})
}
