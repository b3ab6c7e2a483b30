package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/console/crawl"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
)

func TestLoginActsAsThePersonOnAnotherMachineUntilLogout(t *testing.T) {
	t.Parallel()
	data, home := folder(t), t.TempDir()
	server := proctest.Serve(t, data)
	link := gjson.Get(succeeds(t, wardroom(t, data, "person", "invite", "colleague", "--role", "approver", "--json")), "link").Str
	browser, err := crawl.Accept(t.Context(), link)
	require.NoError(t, err)
	elsewhere := func(words ...string) *exec.Cmd {
		cmd := serverproc.Command(proctest.Binary(t), words...)
		cmd.Env = []string{"HOME=" + home}
		return cmd
	}
	for _, pasted := range []bool{false, true} {
		cmd := elsewhere("login", server.URL+"/")
		keyboard, err := cmd.StdinPipe()
		require.NoError(t, err)
		login := launch(t, cmd)
		answer, err := browser.Post(t.Context(), proctest.Await(t, login.Output, `(/oauth/authorize\S+)\n`)[1], `{"allow": true}`)
		require.NoError(t, err)
		if back := gjson.Get(answer, "redirect").Str; pasted {
			fmt.Fprintln(keyboard, back)
		} else {
			response, err := http.Get(back)
			require.NoError(t, err)
			response.Body.Close()
		}
		require.NoError(t, login.Wait(proctest.Context(t)), login.Output.String())
		contains(t, login.Output.String(), "as colleague.")
	}

	var file string
	require.NoError(t, filepath.WalkDir(home, func(path string, _ os.DirEntry, err error) error {
		if strings.HasSuffix(path, "login.json") {
			file = path
		}
		return err
	}))
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())
	saved, err := os.ReadFile(file)
	require.NoError(t, err)
	expired, err := sjson.SetBytes(saved, "token.expiry", "2020-01-01T00:00:00Z")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, expired, 0o600))
	// Both need a new token, and only one may refresh.
	beside := launch(t, elsewhere("ticket", "list"))
	succeeds(t, elsewhere("call", "create_ticket", `{"title": "From afar"}`))
	require.NoError(t, beside.Wait(proctest.Context(t)), beside.Output.String())
	contains(t, succeeds(t, elsewhere("audit", "log", "--type", "TicketCreated")), "by colleague")
	fails(t, elsewhere("token", "list"), "needs the role admin")

	contains(t, succeeds(t, elsewhere("logout")), server.URL)
	fails(t, elsewhere("ticket", "list"), "no server answers")
	logins := gjson.Get(succeeds(t, wardroom(t, data, "token", "list", "--json")), `items.#(name=="wardroom login")#.revoked_at`).Array()
	require.Len(t, logins, 2)
	require.True(t, logins[0].Str != "" && logins[1].Str != "", "a new login ends the old one, and logout the last")
	fails(t, elsewhere("login", "http://wardroom.example"), "https://")
}
