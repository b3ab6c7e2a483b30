package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
	"github.com/wardroom-mcp/wardroom/adapters/signon"
	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc"
	"github.com/wardroom-mcp/wardroom/domain/person"
)

// nodeProcess is a script of testdata/clients that goes on while the test talks to it.
type nodeProcess struct {
	*serverproc.Process
	t  *testing.T
	in io.Writer
}

func launchNode(t *testing.T, arguments ...string) nodeProcess {
	t.Helper()
	cmd := exec.Command("node", arguments...)
	cmd.Dir, cmd.Env = "testdata/clients", []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	p, err := serverproc.Launch(cmd)
	require.NoError(t, err)
	t.Cleanup(p.Kill)
	return nodeProcess{p, t, in}
}

// says returns the group of a pattern, once it has been printed.
func (p nodeProcess) says(pattern string) string {
	p.t.Helper()
	found, err := p.Output.Await(deadline(p.t), pattern)
	require.NoError(p.t, err)
	return found[1]
}

func TestPeopleSignOnAndConnectClientsInARealBrowser(t *testing.T) {
	t.Parallel()
	require.DirExists(t, "testdata/clients/node_modules/oidc-provider", "run `make test`, or `npm ci` in testdata/clients")
	provider := launchNode(t, "provider.js")
	issuer := provider.says(`Issuer (\S+)\n`)
	n := start(t, func(c *app.Config) {
		c.People.Provider = signon.Config{Issuer: issuer, ClientID: "wardroom", ClientSecret: "invented", Scopes: []string{"groups"}, GroupsClaim: "groups"}
		c.People.Rule = person.Rule{Domains: []string{"inside.example"}, Groups: []string{"staff"}}
	})
	fmt.Fprintln(provider.in, n.URL+"/signin/callback")
	provider.says(`(Ready)`)
	w, b := n.world(t), newTab(t)
	signOn := func(address, login string) {
		b.devtools("Network.clearBrowserCookies", webdriver.Object{})
		b.load(address)
		b.click("#signon")
		b.click("[name=login]")
		b.press(login, keyTab, "any password", keyEnter)
		b.click("[value=consent] ~ button")
	}
	consent := func(address string) {
		if address != "" {
			b.load(address)
		}
		b.click(fmt.Sprintf(`#consent option[value$="%s"]`, w.Ada))
		b.click("#consent .primary")
	}

	for _, refused := range []string{"stranger@outside.example", "unverified@inside.example"} {
		signOn(n.URL, refused)
		b.shows("main", "is not invited")
	}
	for _, admitted := range []string{"colleague@inside.example", "staff@outside.example"} {
		signOn(n.URL+"/w/default/tickets", admitted)
		b.shows("h1", "Tickets")
	}
	people := n.operator(t).rpc("person.list", `{"workspace_id": "default"}`)
	require.JSONEq(t, `[["colleague", {"default": "viewer"}], ["operator", {"*": "admin"}], ["staff", {"default": "viewer"}]]`, people.Get("items.#.[name,roles]").Raw)
	n.operator(t).rpc("person.remove", `{"id": "staff"}`)
	signOn(n.URL, "staff@outside.example")
	b.shows("main", "was removed")
	require.Equal(t, http.StatusUnauthorized, n.client(t, "").send(http.MethodGet, "/signin/callback?code=x&state=y", "").Status)

	b.load(w.rpc("person.invite", `{"name": "by link", "role": "approver"}`).S("link"))
	b.shows("h1", "Inbox")

	// One browser's whole way: from a client's address, through the provider and the consent page, back to the client.
	invited := w.rpc("person.invite", `{"name": "invited", "role": "admin", "email": "Invited@outside.example"}`)
	sdk, before := launchNode(t, "oauth.js", n.URL+"/mcp?toolsets=tickets"), n.head(t)
	signOn(sdk.says(`Open (\S+)\n`), "invited@outside.example")
	b.shows("h1", "Connect TypeScript SDK?")
	require.Empty(t, b.eval(pageFaults).Array())
	require.Empty(t, b.eval(faintText).Array())
	consent("")
	require.Equal(t, "From the SDK", w.call("get_ticket", `{"ticket_id": $1}`, gjson.Get(sdk.says(`Made (.*)\n`), "ticket_id").Str).S("title"))
	by := n.await(t, before, "TicketCreated").Actor
	require.Equal(t, []string{w.Ada, invited.S("id")}, []string{string(by.Agent), string(by.Person)})

	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	free.Close()
	shim, err := filepath.Abs("testdata/clients/old-node.js")
	require.NoError(t, err)
	client := n.client(t, "").send(http.MethodPost, "/oauth/register", `{"redirect_uris": ["http://127.0.0.1/callback"]}`).Body.Get("client_id").Str
	suite := launchNode(t, "--import", shim, nodeProgram(t, "conformance"), "authorization",
		"--url", n.URL, "--resource", n.URL+"/mcp", "--client-id", client, "--port", strconv.Itoa(free.Addr().(*net.TCPAddr).Port))
	consent(suite.says(`(http\S+/oauth/authorize\S+)\n`))
	require.NoError(t, suite.Wait(deadline(t)), suite.Output.String())
	require.Regexp(t, `metadata-endpoint: [1-9]\d* passed, 0 failed[^✗]*code-grant: [1-9]\d* passed, 0 failed`, suite.Output.String())
}
