package git

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/commands/changes"
	"github.com/wardroom-mcp/wardroom/domain/repo"
)

// merge returns the tree of two commits merged, or the files in which they conflict.
func (s Store) merge(ctx context.Context, onto, head string) (tree string, conflicts []string, _ error) {
	fields, err := names(s.run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", onto, head))
	switch {
	case exitCode(err) == 1 && len(fields) > 0:
		return "", append([]string{}, fields[1:]...), nil
	case exitCode(err) == 129:
		return "", nil, ErrFailed.Withf("changes need git 2.38 or newer on the server")
	case err != nil:
		return "", nil, err
	}
	return fields[0], nil, nil
}

// commit makes the same commit each time from the same parts.
func (s Store) commit(ctx context.Context, tree string, by changes.Signature, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	date := fmt.Sprintf("@%d +0000", by.At.Unix())
	return line(s.exec(ctx, command{args: args, stdin: strings.NewReader(message), env: slices.Concat(storeEnv, []string{
		"GIT_AUTHOR_NAME=" + by.Name, "GIT_AUTHOR_EMAIL=" + by.Email, "GIT_AUTHOR_DATE=" + date,
		"GIT_COMMITTER_NAME=Wardroom", "GIT_COMMITTER_EMAIL=server@wardroom.invalid", "GIT_COMMITTER_DATE=" + date,
	})}))
}

// Resume returns where more work on head starts: head with base merged in, or just base if they conflict.
func (s Store) Resume(ctx context.Context, base, head string) (string, error) {
	if s.Holds(ctx, head, base) {
		return head, nil
	}
	tree, conflicts, err := s.merge(ctx, base, head)
	if err != nil || conflicts != nil {
		return base, err
	}
	return s.commit(ctx, tree, changes.Signature{Name: "Wardroom", Email: "server@wardroom.invalid", At: time.Now()}, "Merge the newest base\n", head, base)
}

// entry is a changed file, as it was and as it is.
type entry struct{ oldMode, newMode, oldBlob, path string }

func (s Store) changed(ctx context.Context, from, to string) (all []entry, _ error) {
	fields, err := names(s.run(ctx, "diff-tree", "-r", "-z", "--no-renames", from, to))
	for pair := range slices.Chunk(fields, 2) {
		raw := strings.Fields(pair[0][1:])
		all = append(all, entry{raw[0], raw[1], raw[2], pair[1]})
	}
	return all, err
}

// Squash makes the one commit that puts head's work onto another. Hidden files stay as they are there.
func (s Store) Squash(ctx context.Context, q changes.Squash, hidden repo.Globs) (result changes.Squashed, err error) {
	tree, conflicts, err := s.merge(ctx, q.Onto, q.Head)
	if result.Conflicts = conflicts; err != nil || conflicts != nil {
		return result, err
	}
	all, err := s.changed(ctx, q.Onto, tree)
	if err != nil {
		return result, err
	}
	var restore strings.Builder
	for _, e := range all {
		if hidden.Match(e.path) || q.Except.Match(e.path) {
			fmt.Fprintf(&restore, "%s %s\t%s\x00", e.oldMode, e.oldBlob, e.path) // the mode 0 deletes
			continue
		}
		switch {
		case e.oldMode == "000000":
			result.Added = append(result.Added, e.path)
		case e.newMode == "000000":
			result.Deleted = append(result.Deleted, e.path)
		}
		if result.Files = append(result.Files, e.path); e.newMode == "160000" {
			result.Submodules = append(result.Submodules, e.path)
		}
	}
	if restore.Len() > 0 {
		tree, err = s.withIndex(ctx, tree, command{args: []string{"update-index", "-z", "--index-info"}, stdin: strings.NewReader(restore.String())}, command{args: []string{"write-tree"}})
	}
	if err == nil && len(result.Files) > 0 {
		result.Commit, err = s.commit(ctx, strings.TrimSpace(tree), q.Author, q.Message, q.Onto)
	}
	return result, err
}

// withIndex runs commands on a scratch index of a tree, and returns the last one's output.
func (s Store) withIndex(ctx context.Context, tree string, commands ...command) (output string, err error) {
	index := filepath.Join(string(s.Repo), "index-"+rand.Text())
	defer os.Remove(index) //nolint:errcheck // one that stays does no harm
	for _, c := range append([]command{{args: []string{"read-tree", tree}}}, commands...) {
		c.env = slices.Concat(storeEnv, []string{"GIT_INDEX_FILE=" + index})
		if output, err = s.exec(ctx, c); err != nil {
			return "", err
		}
	}
	return output, nil
}

// InLFS returns those of a commit's files that Git LFS holds.
func (s Store) InLFS(ctx context.Context, commit string, files []string) (held []string, _ error) {
	_, err := s.exec(ctx, command{
		args: []string{"grep", "-q", "-F", "filter=lfs", commit, "--", ":(glob)**/.gitattributes"}, env: slices.Concat(storeEnv, []string{"GIT_LITERAL_PATHSPECS=0"}),
	})
	if exitCode(err) == 1 {
		return nil, nil
	}
	fields, err := names(s.withIndex(ctx, commit, command{args: []string{"check-attr", "--cached", "-z", "--stdin", "filter"}, stdin: strings.NewReader(strings.Join(files, "\x00"))}))
	for answer := range slices.Chunk(fields, 3) {
		if answer[len(answer)-1] == "lfs" {
			held = append(held, answer[0])
		}
	}
	return held, err
}

// Unresolved returns the files to which a commit adds the marks of a conflict.
func (s Store) Unresolved(ctx context.Context, onto, commit string) (files []string, _ error) {
	touched, err := names(s.run(ctx, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=AM", "-S^<{7} ", "--pickaxe-regex", onto, commit))
	marks := func(commit, path string) int {
		text, _ := s.File(ctx, commit, path) // a new file had none
		return strings.Count("\n"+text, "\n<<<<<<< ")
	}
	return slices.DeleteFunc(touched, func(path string) bool { return marks(commit, path) <= marks(onto, path) }), err
}

// MergedBy returns the first commit after since, up to tip, that holds the work of base..head, merged or squashed. It is "" if none does.
func (s Store) MergedBy(ctx context.Context, since, tip, base, head string) (string, error) {
	const mostPaths, mostCommits = 50, 200
	all, err := s.changed(ctx, base, head)
	if err != nil || len(all) == 0 {
		return "", err
	}
	args := []string{"log", "--first-parent", "--format=%H %T", "--reverse", "-n", strconv.Itoa(mostCommits), tip, "^" + since, "^" + base, "--"}
	for _, e := range all[:min(len(all), mostPaths)] {
		args = append(args, e.path)
	}
	candidates, err := s.run(ctx, args...)
	for candidate := range strings.Lines(candidates) {
		commit, own, _ := strings.Cut(strings.TrimSpace(candidate), " ")
		if tree, _, err := s.merge(ctx, commit, head); err != nil || tree == own {
			return commit, err
		}
	}
	return "", err
}
