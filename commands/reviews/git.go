package reviews

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/review"
)

const guideBytes = 8 << 10

// checkout is the folder of a registered repo. Git never runs in a working
// copy, where an agent could have planted a hook.
type checkout string

func (c checkout) git(ctx context.Context, args ...string) (string, error) {
	var complaint strings.Builder
	command := exec.CommandContext(ctx, "git", append([]string{"-c", "safe.directory=*", "-C", string(c)}, args...)...)
	command.Env, command.Stderr, command.WaitDelay = append(os.Environ(), "GIT_TERMINAL_PROMPT=0"), &complaint, 30*time.Second
	said, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %.500s", args[0], err, strings.ReplaceAll(strings.TrimSpace(complaint.String()), string(c), "the registered checkout"))
	}
	return string(said), nil
}

func (c checkout) commit(ctx context.Context, name string) (string, error) {
	hash, err := c.git(ctx, "rev-parse", "--verify", "--end-of-options", name+"^{commit}")
	if err != nil {
		return "", es.ErrNotFound.Withf("the repo has no commit %q (%v)", name, err)
	}
	return strings.TrimSpace(hash), nil
}

// fetch brings in the commits of a pull request that are missing. It moves no branch.
func (c checkout) fetch(ctx context.Context, b review.Brief) error {
	for _, side := range [][2]string{{"head", b.Head}, {"base", b.Base}} {
		if _, err := c.commit(ctx, side[1]); err == nil {
			continue
		}
		// By hash, since the pull request may have moved on. The ref keeps it from being collected.
		spec := fmt.Sprintf("+%s:refs/wardroom/pull/%d/%s", side[1], b.Number, side[0])
		if _, err := c.git(ctx, "fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", "origin", spec); err != nil {
			return err
		}
	}
	return nil
}

func (c checkout) changed(ctx context.Context, b review.Brief) ([]string, error) {
	names, err := c.git(ctx, "diff", "--name-only", "-z", "--find-renames", b.Base+"..."+b.Head, "--")
	return strings.FieldsFunc(names, func(c rune) bool { return c == 0 }), err
}

// guide reads REVIEW.md at the base, so that a change cannot write its own rules.
func (c checkout) guide(ctx context.Context, b review.Brief) string {
	text, _ := c.git(ctx, "cat-file", "blob", b.Base+":REVIEW.md") // most repos have none
	return clip(text, guideBytes)
}

func clip(text string, bytes int) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), bytes)], "\x00", ""), "")
}
