package git

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/repo"
)

// Store is the server's own bare repository for a registered one. Working copies
// borrow its objects, so none is ever collected; and a commit is in it only with all that it needs.
type Store struct{ Repo }

// storeEnv keeps the user's own settings, such as merge drivers, out of a store.
var storeEnv = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_LITERAL_PATHSPECS=1"}

func (s Store) run(ctx context.Context, args ...string) (string, error) {
	return s.exec(ctx, command{args: args, env: storeEnv})
}

// Create makes the store for a repository, unless it is there.
func (s Store) Create(ctx context.Context, of Repo) error {
	if _, err := os.Stat(string(s.Repo)); err == nil {
		return nil
	}
	format, err := line(of.run(ctx, "rev-parse", "--show-object-format"))
	if err != nil {
		return err
	}
	fresh := Store{s.Repo + ".new"}
	if err := os.MkdirAll(string(fresh.Repo), 0o755); err != nil {
		return err
	}
	// It is readable by all, since a sandbox may be another user. Its parent is not.
	if _, err := fresh.run(ctx, "init", "-q", "--bare", "--template=", "--shared=0644", "--object-format="+format); err != nil {
		return err
	}
	return os.Rename(string(fresh.Repo), string(s.Repo))
}

// Has reports whether the repository holds a commit.
func (r Repo) Has(ctx context.Context, commit string) bool {
	_, err := r.run(ctx, "cat-file", "-e", commit+"^{commit}")
	return err == nil
}

// Holds reports whether a commit is in the history of another.
func (r Repo) Holds(ctx context.Context, history, commit string) bool {
	_, err := r.run(ctx, "merge-base", "--is-ancestor", commit, history)
	return err == nil
}

// SameFiles reports whether two commits have the same tree.
func (s Store) SameFiles(ctx context.Context, a, b string) (bool, error) {
	trees, err := line(s.run(ctx, "rev-parse", a+"^{tree}", b+"^{tree}"))
	first, second, _ := strings.Cut(trees, "\n")
	return err == nil && first == second, err
}

// pipe sends the objects of some revisions to a command in another repository.
// Unlike a fetch it looks at no ref, so it costs the same however many changes there have been.
func (r Repo) pipe(ctx context.Context, revisions []string, to Repo, receive ...string) error {
	pack, packer := io.Pipe()
	sent := make(chan error, 1)
	go func() {
		// It is remote for a partial clone, which fetches what it lacks.
		_, err := r.exec(ctx, command{
			args: []string{"pack-objects", "-q", "--revs", "--stdout"}, remote: true, stdin: strings.NewReader(strings.Join(revisions, "\n") + "\n"), stdout: packer,
		})
		packer.Close()
		sent <- err
	}()
	_, err := to.exec(ctx, command{args: receive, stdin: pack})
	_, _ = io.Copy(io.Discard, pack)
	return cmp.Or(<-sent, err)
}

// Take brings a commit of the user's repository into the store. known is one that the store has, or "".
func (s Store) Take(ctx context.Context, from Repo, commit, known string) error {
	if s.Has(ctx, commit) {
		return nil
	}
	revisions := []string{commit}
	if known != "" && from.Has(ctx, known) {
		revisions = append(revisions, "^"+known)
	}
	// The history of a shallow clone ends where this file says.
	path, err := line(from.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "shallow"))
	if err != nil {
		return err
	}
	if shallow, err := os.ReadFile(path); err == nil {
		if err := os.WriteFile(filepath.Join(string(s.Repo), "shallow"), shallow, 0o644); err != nil {
			return err
		}
	}
	return from.pipe(ctx, revisions, s.Repo, "index-pack", "--stdin")
}

// Give sends commits to the user's repository, which has base.
func (s Store) Give(ctx context.Context, to Repo, base string, commits ...string) error {
	return s.pipe(ctx, append(commits, "^"+base), to, "unpack-objects", "-q", "--strict")
}

// Tip is a ref in a bundle.
type Tip struct{ Commit, Ref string }

var bundleTip = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64}) (\S+)\n$`)

// Unbundle checks a bundle's objects, stores them, and returns its refs. An agent may have written it.
func (s Store) Unbundle(ctx context.Context, bundle io.Reader) (tips []Tip, _ error) {
	const maxTips = 200
	reader := bufio.NewReaderSize(bundle, 64<<10)
	for {
		header, err := reader.ReadSlice('\n')
		if err != nil || len(tips) > maxTips {
			return nil, ErrFailed.Withf("the bundle is cut short, or has over %d branches", maxTips)
		}
		if len(header) == 1 {
			break
		}
		if tip := bundleTip.FindSubmatch(header); tip != nil {
			tips = append(tips, Tip{string(tip[1]), string(tip[2])})
		}
	}
	_, err := s.exec(ctx, command{args: []string{"unpack-objects", "-q", "--strict"}, env: storeEnv, stdin: reader})
	return tips, err
}

// Bundle writes a bundle of what a commit adds to base.
func (s Store) Bundle(ctx context.Context, base, commit string, to io.Writer) error {
	ref := "refs/wardroom/" + rand.Text() // a bundle can only be made of refs
	if err := s.SetRefs(ctx, map[string]string{ref: commit}); err != nil {
		return err
	}
	defer s.run(context.WithoutCancel(ctx), "update-ref", "-d", ref) //nolint:errcheck // one that stays does no harm
	_, err := s.exec(ctx, command{args: []string{"bundle", "create", "-q", "-", ref, "^" + base}, env: storeEnv, stdout: to})
	return err
}

// Fork returns the commit at which head left a history.
func (s Store) Fork(ctx context.Context, history, head string) (string, error) {
	fork, err := line(s.run(ctx, "merge-base", history, head))
	if exitCode(err) == 1 {
		return "", ErrFailed.Withf("the commits share no history with the base branch")
	}
	return fork, err
}

// Subject returns that of the first commit that head adds to base, or "" if it has only uncommitted files.
func (s Store) Subject(ctx context.Context, base, head string) string {
	subjects, _ := s.run(ctx, "log", "--reverse", "--no-merges", "--format=%<(200,trunc)%s", head, "^"+base) // without one, the caller has another
	first, _, _ := strings.Cut(subjects, "\n")
	if first = strings.TrimSpace(strings.ToValidUTF8(first, "")); first == uncommitted {
		return ""
	}
	return first
}

// Diff writes what head changes since base, but for some files.
func (s Store) Diff(ctx context.Context, base, head string, hidden repo.Globs, to io.Writer) error {
	args := append([]string{"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--find-renames", base, head, "--", "."}, excluding(hidden)...)
	_, err := s.exec(ctx, command{args: append([]string{"-c", "core.quotePath=false"}, args...), env: slices.Concat(storeEnv, []string{"GIT_LITERAL_PATHSPECS=0"}), stdout: to})
	return err
}

// Log writes the commits of head that are in none of the others, oldest first and without merges.
// Each is a line of the byte 1, its hash, a space and its subject, and then its patch.
func (s Store) Log(ctx context.Context, head string, others []string, hidden repo.Globs, to io.Writer) error {
	args := slices.Concat([]string{
		"-c", "core.quotePath=false", "log", "--patch", "--reverse", "--no-merges", "--full-history", "--ignore-missing", "--format=%x01%H %s",
		"--no-color", "--no-ext-diff", "--no-textconv", "--find-renames", head, "--not",
	}, others, []string{"--", "."}, excluding(hidden))
	_, err := s.exec(ctx, command{args: args, env: slices.Concat(storeEnv, []string{"GIT_LITERAL_PATHSPECS=0"}), stdout: to})
	return err
}

func excluding(hidden repo.Globs) (pathspecs []string) {
	for _, p := range hidden.FromRoot() {
		pathspecs = append(pathspecs, ":(exclude,glob)"+p)
	}
	return pathspecs
}

// Search reports whether in finds something in what some commits add to base: their files, names or messages.
func (s Store) Search(ctx context.Context, base string, commits []string, in func(string) bool) (bool, error) {
	objects, err := s.run(ctx, slices.Concat([]string{"rev-list", "--objects", "--no-object-names"}, commits, []string{"^" + base})...)
	if err != nil {
		return false, err
	}
	found := &finder{in: in}
	_, err = s.exec(ctx, command{args: []string{"cat-file", "--batch"}, env: storeEnv, stdin: strings.NewReader(objects), stdout: found})
	return found.found || in(string(found.window)), err
}

// overlap is twice the longest text that is searched for.
const overlap = 128 << 10

// finder looks for a text in a stream.
type finder struct {
	in     func(string) bool
	window []byte
	found  bool
}

func (f *finder) Write(p []byte) (int, error) {
	if f.window = append(f.window, p...); len(f.window) > 8*overlap {
		f.found = f.found || f.in(string(f.window))
		f.window = slices.Clone(f.window[len(f.window)-overlap:])
	}
	return len(p), nil
}
