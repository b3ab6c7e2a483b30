package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
	"github.com/wardroom-mcp/wardroom/commands/backlog"
	"github.com/wardroom-mcp/wardroom/commands/provenance"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
)

// shop is a server that lands tickets in one repo.
type shop struct {
	t          *testing.T
	data, repo string
	server     *serverproc.Server
}

func newShop(t *testing.T, flags ...string) *shop {
	s := &shop{t: t, data: folder(t), repo: newRepository(t)}
	s.server = proctest.Serve(t, s.data, flags...)
	git(t, s.repo, "tag", "before")
	s.do("profile", "create", "--name", "script", "--command", "sh", "--fixed-args=-c", "--fixed-args", "cd repos/shop; touch $CC_TASK_ID; echo Done")
	s.do("agent", "create", "--name", "ada", "--role", "coder", "--runtime-profile", "script", "--max-concurrent-tasks", "4")
	s.do("repo", "add", s.repo)
	s.do("repo", "update", "shop", "--land", "auto", "--check", "test ! -e broken")
	return s
}

func (s *shop) do(words ...string) string { return succeeds(s.t, wardroom(s.t, s.data, words...)) }

// deliver lands some tickets, and returns the newest commit.
func (s *shop) deliver(tickets int, description string) string {
	s.do("work", "stop")
	for range tickets {
		s.do("call", "create_ticket", fmt.Sprintf(`{"title": "Add a file", "description": %q}`, description))
	}
	contains(s.t, s.do("work", "start", "--review=false"), fmt.Sprintf(": %d landed, 0 failed", tickets))
	return strings.TrimSpace(git(s.t, s.repo, "rev-parse", "main"))
}

func (s *shop) stop() { require.NoError(s.t, s.server.Stop(proctest.Context(s.t))) }

func (s *shop) clone() string {
	clone := filepath.Join(s.t.TempDir(), "clone")
	git(s.t, ".", "clone", "-q", s.repo, clone)
	return clone
}

func (s *shop) publicKeys() string {
	keys, err := os.ReadFile(filepath.Join(s.data, app.PublicKeyFile))
	require.NoError(s.t, err)
	return string(keys)
}

func verifyRepo(t *testing.T, repo, key string, flags ...string) *exec.Cmd {
	return wardroom(t, t.TempDir(), append([]string{"audit", "verify", "--repo", repo, "--key", key, "--range", "before..main"}, flags...)...)
}

func TestACloneProvesItsCommitsWithNoServerAndNamesEachForgery(t *testing.T) {
	t.Parallel()
	s := newShop(t, "--confirm", "none")
	newest, key := s.deliver(20, "A PRIVATE WORD"), s.publicKeys()
	account := parse[provenance.Account](t, s.do("audit", "commit", newest[:8], "--json"))
	require.Equal(t, []any{newest, "ada", "Add a file", true}, []any{account.Commit, account.Agent.Name, account.Ticket.Title, account.Proved})
	require.Contains(t, account.Runs[0].Prompt.Text, "A PRIVATE WORD")
	require.Equal(t, newest, account.Checks[len(account.Checks)-1].Commit)
	contains(t, s.do("audit", "commit", newest), account.Runs[0].Prompt.Event.ID, "had set land to auto")
	fails(t, wardroom(t, s.data, "audit", "commit", strings.TrimSpace(git(t, s.repo, "rev-parse", "before"))), "no change has landed as")
	s.stop()

	contains(t, succeeds(t, verifyRepo(t, s.clone(), key)), "sound proof: 20,")
	statement := parse[struct{ Payload []byte }](t, git(t, s.repo, "notes", "--ref", "wardroom", "show", newest)).Payload
	require.NotRegexp(t, `PRIVATE|Add a file|broken|"ada"`, string(statement))

	other := newShop(t)
	other.stop()
	fails(t, verifyRepo(t, s.clone(), other.publicKeys()), newest+": its proof was signed with another key", "failed for 20 of")

	for why, forge := range map[string][][]string{
		"it has Wardroom's trailers but no proof":            {{"commit", "-q", "--amend", "--no-edit"}},
		"it has Wardroom's trailers but no proof: it was ch": {{"commit", "-q", "--allow-empty", "--reuse-message", "HEAD", "--reset-author"}},
		"its note is the proof of another commit":            {{"notes", "--ref", "wardroom", "copy", "-f", "HEAD~1", "HEAD"}},
		"its note is not a proof":                            {{"notes", "--ref", "wardroom", "append", "-m", "more", "HEAD"}},
	} {
		clone := s.clone()
		git(t, clone, "fetch", "-q", "origin", "refs/notes/wardroom:refs/notes/wardroom")
		for _, words := range forge {
			git(t, clone, words...)
		}
		fails(t, verifyRepo(t, clone, key, "--allow-author", "*"), strings.TrimSpace(git(t, clone, "rev-parse", "HEAD"))+": "+why, "failed for 1 of")
	}

	clone, sshKey, signers := s.clone(), filepath.Join(t.TempDir(), "key"), filepath.Join(t.TempDir(), "signers")
	succeeds(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", sshKey))
	public, err := os.ReadFile(sshKey + ".pub")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(signers, append([]byte("t@example.com "), public...), 0o600))
	git(t, clone, "-c", "gpg.format=ssh", "commit", "-q", "--allow-empty", "-m", "By a person", "-S"+sshKey)
	fails(t, verifyRepo(t, clone, key, "--allow-author", "*@elsewhere.example"), "no rule allows its author, t@example.com")
	fails(t, verifyRepo(t, clone, key, "--allow-signers", os.DevNull), "no rule allows")
	contains(t, succeeds(t, verifyRepo(t, clone, key, "--allow-author", "*@example.com")), "Allowed by a rule: 1.")
	contains(t, succeeds(t, verifyRepo(t, clone, key, "--allow-signers", signers)), "Allowed by a rule: 1.")
}

func TestASecondChangeWithTheSameEditLeavesTheFirstOnesProof(t *testing.T) {
	t.Parallel()
	s := newShop(t, "--confirm", "none")
	s.do("profile", "update", "script", "--fixed-args=-c", "--fixed-args", "touch repos/shop/same; echo Done")
	s.do("repo", "update", "shop", "--land", "ask")
	for range 2 {
		s.do("call", "create_ticket", `{"title": "Add the file"}`)
	}
	land := regexp.MustCompile(`change land (chg_\w+) (\w+)`).FindStringSubmatch(s.do("work", "start", "--review=false"))
	s.do("work", "stop")
	s.do("change", "land", land[1], land[2])
	until(t, "the other is on the base too, or has landed after it", func() bool {
		ready := parse[struct{ Items []change.Summary }](t, s.do("change", "list", "--status", "ready", "--json")).Items
		for _, c := range ready {
			s.do("change", "land", string(c.ID), c.Head)
		}
		return len(ready) == 0 && parse[backlog.Status](t, s.do("work", "status", "--json")).Idle
	})
	require.Equal(t, 2, parse[backlog.Status](t, s.do("work", "status", "--json")).Counts[change.HasLanded])
	contains(t, succeeds(t, verifyRepo(t, s.repo, s.publicKeys())), "sound proof: 1,")
	inRepo := wardroom(t, s.data, "audit", "commit", "main")
	inRepo.Dir = s.repo
	contains(t, succeeds(t, inRepo), land[1])

	redact := wardroom(t, s.data, "secret", "redact", "A key", "--dry-run")
	redact.Stdin = strings.NewReader("Add the file")
	contains(t, succeeds(t, redact), "the message of the commit "+strings.TrimSpace(git(t, s.repo, "rev-parse", "main")))
}

func TestProofsOutliveARedactionARotationARestoreAndALostKey(t *testing.T) {
	t.Parallel()
	s := newShop(t, "--confirm", "none")
	first, key := s.deliver(1, "To be forgotten"), s.publicKeys()
	checkpoint := filepath.Join(t.TempDir(), "checkpoint")
	require.NoError(t, os.WriteFile(checkpoint, []byte(s.do("audit", "checkpoint")), 0o600))
	created := parse[provenance.Account](t, s.do("audit", "commit", first, "--json")).Ticket.Event.ID
	s.do("event", "redact", created, "description", "Asked for")
	require.NotContains(t, s.do("audit", "commit", first, "--prompts"), "To be forgotten")

	fails(t, wardroom(t, s.data, "key", "rotate", "--lost"), "is not lost")
	second := parse[provenance.Rotated](t, s.do("key", "rotate", "--json")).PublicKey
	contains(t, s.do("key", "list", "--json"), strings.TrimSpace(key), second, "BEGIN PUBLIC KEY")
	require.Equal(t, key, s.publicKeys())
	contains(t, parse[es.Record](t, s.do("audit", "log", "--type", "SigningKeyRotated", "--json")).Tool, "key.rotate")
	landed := s.deliver(1, "")
	contains(t, s.do("audit", "verify", "--key", key, "--checkpoint", checkpoint), "Nothing was cut off")
	proof := filepath.Join(t.TempDir(), "proof")
	event := parse[provenance.Account](t, s.do("audit", "commit", landed, "--json")).Landed.ID
	require.NoError(t, os.WriteFile(proof, []byte(s.do("audit", "prove", event)), 0o600))
	contains(t, s.do("audit", "verify", "--key", key, "--proof", proof), "ChangeLanded")
	fails(t, verifyRepo(t, s.clone(), second), first+": its proof was signed with another key", "failed for 1 of")

	backup, old := filepath.Join(t.TempDir(), "backup.zip"), s.data
	s.do("backup", backup)
	s.stop()
	s.data = folder(t)
	s.do("restore", backup)
	require.NoError(t, os.Rename(filepath.Join(old, app.SigningKeyFile), filepath.Join(s.data, app.SigningKeyFile)))
	s.server = proctest.Serve(t, s.data, "--confirm", "none")
	s.deliver(1, "")
	contains(t, succeeds(t, verifyRepo(t, s.clone(), key)), "sound proof: 3,")

	// What lands while the key is lost gets its proof once there is a new one.
	s.stop()
	require.NoError(t, os.Remove(filepath.Join(s.data, app.SigningKeyFile)))
	s.server = proctest.Serve(t, s.data, "--confirm", "none")
	unproved := s.deliver(1, "")
	fails(t, wardroom(t, s.data, "key", "rotate"), "--lost")
	s.do("key", "rotate", "--lost")
	s.stop()
	s.server = proctest.Serve(t, s.data, "--confirm", "none")
	until(t, "the commit has its proof", func() bool { return parse[provenance.Account](t, s.do("audit", "commit", unproved, "--json")).Proved })
	fails(t, verifyRepo(t, s.clone(), key), unproved+": its proof was signed with another key")
	contains(t, succeeds(t, verifyRepo(t, s.clone(), s.publicKeys())), "sound proof: 4,")
	contains(t, s.do("audit", "verify", "--checkpoint", checkpoint), "Nothing was cut off")
}

func TestAReplacedKeyProvesNothingMore(t *testing.T) {
	t.Parallel()
	s := newShop(t, "--confirm", "none")
	s.deliver(1, "")
	key, backup := s.publicKeys(), filepath.Join(t.TempDir(), "backup.zip")
	s.do("backup", backup)
	stolen, err := os.ReadFile(filepath.Join(s.data, app.SigningKeyFile))
	require.NoError(t, err)
	s.do("key", "rotate")
	s.deliver(1, "")
	s.stop()

	// The thief runs a server of their own, first with the old key and then with one that it vouches for.
	s.data = folder(t)
	s.do("restore", backup)
	require.NoError(t, os.WriteFile(filepath.Join(s.data, app.SigningKeyFile), stolen, 0o600))
	s.server = proctest.Serve(t, s.data, "--confirm", "none")
	first := s.deliver(1, "")
	s.do("key", "rotate")
	second := s.deliver(1, "")
	const why = ": its proof was signed with a key that had been replaced"
	fails(t, verifyRepo(t, s.clone(), key), first+why, second+why, "failed for 2 of")
	fails(t, verifyRepo(t, s.clone(), key, "--range", first+"..main"), second+why, "failed for 1 of")
}
