package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

func TestTheCommandsInTheREADMEWork(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile("../../README.md")
	require.NoError(t, err)
	clients, err := filepath.Abs("../internal/e2e/testdata/clients/node_modules")
	require.NoError(t, err)
	require.DirExists(t, clients, "`make test` installs the Inspector")

	home := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(home, "bin"), 0o700))
	require.NoError(t, os.Symlink(proctest.Binary(t), filepath.Join(home, "bin", "wardroom")))
	require.NoError(t, os.Symlink(clients, filepath.Join(home, "node_modules")))
	server := proctest.Serve(t, filepath.Join(home, "wardroom"), "--confirm", "none")

	var printed string
	for _, block := range shellBlock.FindAllStringSubmatch(string(readme), -1) {
		script := strings.ReplaceAll(block[1], "http://127.0.0.1:9030", server.URL)
		var cmd *exec.Cmd
		if strings.HasPrefix(script, "make ") { // these run this test, or take the default port
			cmd = serverproc.Command("sh", "-ec", `make() { command make --dry-run -C ../.. "$@"; }`+"\n"+script)
		} else {
			cmd = serverproc.Command("sh", "-ec", script)
			cmd.Dir, cmd.Env = home, append(cmd.Env, "HOME="+home, "XDG_DATA_HOME="+home, "XDG_CACHE_HOME="+home, "npm_config_offline=true")
		}
		printed += succeeds(t, cmd)
	}
	contains(t, printed, "wardroom serve", "Try Wardroom", "claude mcp add", server.URL+"/signin#")
	contains(t, succeeds(t, wardroom(t, server.Data, "call", "list_tickets", "--workspace", "default")), "Try Wardroom", "Hello")
}
