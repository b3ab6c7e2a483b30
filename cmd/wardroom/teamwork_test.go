package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
)

func TestTeamworkCommands(t *testing.T) {
	t.Parallel()
	server := proctest.Serve(t, folder(t))

	t.Run("a bad row fails an import, and the others land", func(t *testing.T) {
		fails(t, wardroom(t, server.Data, "import", "../internal/transfer/testdata/beads.jsonl"), "beads.jsonl:5: bad row", "Added tickets: 4")
		contains(t, succeeds(t, wardroom(t, server.Data, "export", "--format", "csv")), "\ufeff\"Key\"", `"bd-3","'=Second"`, "\r\n")
	})

	t.Run("the hook stops a commit to another agent's files", func(t *testing.T) {
		ada, bo := connect(t, server.Data, "--agent", "ada"), connect(t, server.Data, "--agent", "bo")
		ada.Toolsets = "teamwork"
		wantCode(t, ada.Tool(t.Context(), "reserve_files", map[string]string{"patterns": `["*.md"]`, "reason": "rewriting"}, nil), "")

		repo := t.TempDir()
		git := func(variable string, words ...string) *exec.Cmd {
			cmd := exec.Command("git", append([]string{"-C", repo, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, words...)...)
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "WARDROOM_DATA=" + server.Data, variable}
			return cmd
		}
		succeeds(t, git("", "init"))
		hook := "#!/bin/sh\nexec " + terminal.Shell(proctest.Binary(t), "reservation", "check") + "\n"
		require.NoError(t, os.WriteFile(filepath.Join(repo, ".git", "hooks", "pre-commit"), []byte(hook), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(repo, "read mé.md"), []byte("text"), 0o600))
		succeeds(t, git("", "add", "."))
		for _, other := range []string{"WARDROOM_AGENT=bo", "WARDROOM_TOKEN=" + bo.Token} {
			fails(t, git(other, "commit", "-m", "Add"), "read mé.md", "by ada", `"rewriting"`)
		}
		succeeds(t, git("WARDROOM_TOKEN="+ada.Token, "commit", "-m", "Add"))
		succeeds(t, git("", "mv", "read mé.md", "free.txt"))
		fails(t, git("WARDROOM_AGENT=bo", "commit", "-m", "Move"), "read mé.md")
		succeeds(t, git("WARDROOM_AGENT=ada", "commit", "-m", "Move"))
	})
}
