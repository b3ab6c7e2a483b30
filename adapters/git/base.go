package git

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/repo"
)

// remoteTimeout bounds a fetch or a push.
const remoteTimeout = 2 * time.Minute

// IsRepo reports whether the folder is a repository's own, bare or not.
func (r Repo) IsRepo() bool {
	_, checkout := os.Lstat(filepath.Join(string(r), ".git"))
	_, bare := os.Lstat(filepath.Join(string(r), "HEAD"))
	return checkout == nil || bare == nil
}

// Base returns a local branch. Without a name it is origin's default branch, main, master, or else the one checked out.
func (r Repo) Base(ctx context.Context, name string) (repo.Base, error) {
	if _, err := os.Stat(string(r)); err != nil {
		return repo.Base{}, es.ErrNotFound.Withf("the repo's folder has moved or is gone; put it back, or register its new path with `wardroom repo add`")
	}
	if !r.IsRepo() {
		return repo.Base{}, repo.ErrNoCommits
	}
	for branch := range r.bases(ctx, name) {
		if commit, err := line(r.run(ctx, "show-ref", "--verify", "--hash", "refs/heads/"+branch)); err == nil || ctx.Err() != nil {
			return repo.Base{Branch: branch, Commit: commit}, err
		}
	}
	if _, err := r.Commit(ctx, "HEAD"); name == "" && err != nil {
		return repo.Base{}, repo.ErrNoCommits
	}
	return repo.Base{}, es.ErrNotFound.Withf("the repo has no branch %q; name its base with `wardroom repo update --base-branch`", cmp.Or(name, "main"))
}

// bases yields the branches that may be the base, the likeliest first. It runs git only for those that are asked for.
func (r Repo) bases(ctx context.Context, name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if name != "" {
			yield(name)
			return
		}
		follow := func(ref, prefix string) bool {
			target, _ := line(r.run(ctx, "symbolic-ref", "-q", ref)) // it fails if there is none
			return target == "" || yield(strings.TrimPrefix(target, prefix))
		}
		if follow("refs/remotes/origin/HEAD", "refs/remotes/origin/") && yield("main") && yield("master") {
			follow("HEAD", "refs/heads/")
		}
	}
}

// FetchBranch returns the commit that a branch has on origin. It moves none of the user's refs.
func (r Repo) FetchBranch(ctx context.Context, branch string) (string, error) {
	ref := "refs/wardroom/origin/" + branch
	if err := r.fetch(ctx, "refs/heads/"+branch, ref); err != nil {
		return "", err
	}
	return r.Commit(ctx, ref)
}

// FetchPull fetches the head of a pull request, which GitHub keeps after its branch is deleted.
func (r Repo) FetchPull(ctx context.Context, number int) error {
	ref := "pull/" + strconv.Itoa(number) + "/head"
	return r.fetch(ctx, "refs/"+ref, "refs/wardroom/"+ref)
}

func (r Repo) fetch(ctx context.Context, theirs, ours string) error {
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	_, err := r.exec(ctx, command{remote: true, args: []string{
		"fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune", "--refmap=", "--", "origin", "+" + theirs + ":" + ours,
	}})
	return err
}

// Push moves a branch of origin to a commit, with the checkout's own credentials. It is never forced.
func (r Repo) Push(ctx context.Context, commit, branch string, flags ...string) error {
	return r.push(ctx, commit+":refs/heads/"+branch, flags...)
}

func (r Repo) push(ctx context.Context, refspec string, flags ...string) error {
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	_, err := r.exec(ctx, command{remote: true, args: slices.Concat(
		[]string{"-c", "remote.origin.mirror=false", "push", "-q", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"},
		flags, []string{"--", "origin", refspec},
	)})
	return err
}

// SetRefs points refs at commits.
func (r Repo) SetRefs(ctx context.Context, refs map[string]string) error {
	var updates strings.Builder
	for ref, commit := range refs {
		fmt.Fprintf(&updates, "update %s %s\n", ref, commit)
	}
	_, err := r.exec(context.WithoutCancel(ctx), command{args: []string{"update-ref", "--stdin"}, stdin: strings.NewReader(updates.String())})
	return err
}

// FastForward moves a branch from one commit to a later one. If the branch is checked out its
// files follow, and it fails rather than touch an edit, or a file that git does not track.
func (r Repo) FastForward(ctx context.Context, branch, from, to string) error {
	ctx = context.WithoutCancel(ctx) // a git that is killed leaves its lock in the user's way
	tree, err := r.checkedOutIn(ctx, branch)
	if err != nil {
		return err
	}
	if tree == "" {
		_, err := r.run(ctx, "update-ref", "-m", "wardroom: land", "refs/heads/"+branch, to, from)
		return err
	}
	args := []string{"-c", "branch." + branch + ".mergeOptions="}
	// A filter's command may be a file of the tree, which the change could have rewritten.
	filters, _ := names(tree.run(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\.`)) // it fails if there are none
	for _, setting := range filters {
		args = append(args, "-c", setting+"=")
	}
	_, err = tree.run(ctx, append(args, "merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", to)...)
	return err
}

// checkedOutIn returns the work tree that has a branch checked out, or "".
func (r Repo) checkedOutIn(ctx context.Context, branch string) (Repo, error) {
	fields, err := names(r.run(ctx, "worktree", "list", "--porcelain", "-z"))
	var tree Repo
	for _, field := range fields {
		if path, starts := strings.CutPrefix(field, "worktree "); starts {
			tree = Repo(path)
		} else if field == "branch refs/heads/"+branch {
			return tree, nil
		} else if field == "detached" && tree.rebasing(ctx, branch) {
			return "", ErrFailed.Withf("%s is being rebased", branch)
		}
	}
	return "", err
}

func (r Repo) rebasing(ctx context.Context, branch string) bool {
	folder, _ := line(r.run(ctx, "rev-parse", "--absolute-git-dir")) // a work tree that is gone rebases nothing
	return slices.ContainsFunc([]string{"rebase-merge", "rebase-apply"}, func(kind string) bool {
		name, _ := os.ReadFile(filepath.Join(folder, kind, "head-name"))
		return string(name) == "refs/heads/"+branch+"\n"
	})
}
