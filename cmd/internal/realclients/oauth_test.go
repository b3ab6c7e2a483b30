//go:build realclients

package realclients

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
	"github.com/wardroom-mcp/wardroom/cmd/internal/scriptedmodel"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
)

// browser is a real Chromium.
type browser struct{ webdriver.Client }

func newBrowser(t *testing.T) browser {
	driver, err := serverproc.Launch(serverproc.Command("chromedriver", "--port=0"))
	require.NoError(t, err)
	t.Cleanup(driver.Kill)
	b := browser{webdriver.Client{HTTP: http.DefaultClient, URL: "http://127.0.0.1:" + proctest.Await(t, driver.Output, `successfully on port (\d+)\.`)[1]}}
	flags := []string{"--headless", "--disable-gpu", "--disable-dev-shm-usage"}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	require.NoError(t, b.Open(proctest.Context(t), webdriver.Object{"goog:chromeOptions": webdriver.Object{"args": flags}}))
	t.Cleanup(func() {
		quit, _ := http.NewRequestWithContext(context.Background(), http.MethodDelete, b.URL, nil)
		if response, err := http.DefaultClient.Do(quit); err == nil {
			response.Body.Close()
		}
	})
	return b
}

// visit opens an address and clicks on some elements, each once it is there.
func (b browser) visit(t *testing.T, address string, selectors ...string) {
	ctx := proctest.Context(t)
	var found json.RawMessage
	require.NoError(t, b.Post(ctx, "/url", webdriver.Object{"url": address}, &found))
	for _, selector := range selectors {
		for b.Post(ctx, "/element", webdriver.Object{"using": "css selector", "value": selector}, &found) != nil {
			require.NoError(t, ctx.Err(), "the page never had %s", selector)
			time.Sleep(50 * time.Millisecond)
		}
		require.NoError(t, b.Post(ctx, "/element/"+gjson.GetBytes(found, "*").Str+"/click", nil, &found))
	}
}

// onTerminal starts a command as a person would.
func onTerminal(t *testing.T, cmd *exec.Cmd) *serverproc.Transcript {
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 2000})
	require.NoError(t, err)
	t.Cleanup(func() { terminal.Close() })
	screen := serverproc.NewTranscript()
	go func() {
		defer screen.Close()
		_, _ = terminal.WriteTo(screen) // it ends with an error when the command does
	}()
	return screen
}

func TestRealClientsConnectWithOnlyTheURLAndCallATool(t *testing.T) {
	// Their metadata documents are on their makers' sites, which this test cannot reach.
	m := newMachine(t, map[string]string{"README": ""}, "--confirm", "none", "--no-client-documents")
	b, address := newBrowser(t), m.server.URL+"/mcp"
	invited, agent := m.rpc("person.invite", "name", "colleague", "role", "admin"), m.rpc("agent.create", "name", "connected").Get("id").Str
	b.visit(t, invited.Get("link").Str, "#main")
	for _, c := range []struct{ name, connect, work string }{
		{"claude", "claude mcp add -t http -s user wardroom " + address + " && claude mcp login wardroom", "claude -p work --allowedTools mcp__wardroom"},
		{"codex", "codex mcp add wardroom --url " + address, `codex exec --skip-git-repo-check -m gpt-5.4 -c mcp_servers.wardroom.required=true ` +
			`-c 'mcp_servers.wardroom.default_tools_approval_mode="approve"' -c 'model_provider="m"' ` +
			`-c "model_providers.m={name='m',base_url='$OPENAI_BASE_URL',env_key='OPENAI_API_KEY',wire_api='responses'}" work`},
	} {
		t.Run(c.name, func(t *testing.T) {
			m.t = t
			u := user{t, t.TempDir(), "export BROWSER=true"}
			connecting := u.shell(c.connect)
			screen := onTerminal(t, connecting)
			b.visit(t, proctest.Await(t, screen, `(http[^\s\a\x1b]+/oauth/authorize[^\s\a\x1b]+)[\s\a\x1b]`)[1], `#consent option[value$="`+agent+`"]`, "#consent .primary")
			require.NoError(t, connecting.Wait(), screen.String())

			for name, value := range m.model.Env("invented") {
				u.pasted += fmt.Sprintf(" %s=%s", name, value)
			}
			m.answer(scriptedmodel.Steps(reply{Tool: "create_ticket", Arguments: `{"title": "From ` + c.name + `"}`}, reply{Text: "Done"}))
			said := u.run(c.work)
			made := gjson.Get(m.events("TicketCreated"), `..#(data.title=="From `+c.name+`").actor`)
			require.Equal(t, fmt.Sprintf(`["agent",%q,%q]`, agent, invited.Get("id").Str), made.Get("[role,agent_id,person_id]").Raw, said)
		})
	}
}
