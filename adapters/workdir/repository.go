package workdir

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/wardroom-mcp/wardroom/adapters/git"
	"github.com/wardroom-mcp/wardroom/adapters/sandbox"
	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/changes"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/repo"
)

// Repos opens registered repos on this node.
type Repos struct {
	*Folders
	// Confined reports whether this host has a sandbox, for the server's own git.
	Confined func() bool
	// Unconfined is the same for a repo's setup and check, or refuses to run them.
	Unconfined func() (bool, error)
	// Script runs a setup or a check.
	Script func(context.Context, id.Workspace, sandbox.Spec) error

	stores sync.Map // from a store's folder to its *store
}

// store is a repo's, and the base that it was last given.
type store struct {
	git.Store
	mu   sync.Mutex
	base repo.Base
	// origin is the base's commit on origin, as it was last fetched.
	origin string
}

// repository implements changes.Repository.
type repository struct {
	*Repos
	workspace id.Workspace
	repo      repo.Repo
	hidden    repo.Globs
	checkout  git.Repo
	store     *store
}

// Open does no I/O.
func (rs *Repos) Open(w id.Workspace, r repo.Repo, hidden repo.Globs) changes.Repository {
	folder := filepath.Join(rs.Root, string(w), "stores", string(r.ID)+".git")
	known, _ := rs.stores.LoadOrStore(folder, &store{Store: git.Store{Repo: git.Repo(folder)}})
	return &repository{rs, w, r, hidden, git.Repo(r.Path), known.(*store)}
}

func (r *repository) Present() bool { return exists(r.repo.Path) }

func (r *repository) Base(ctx context.Context, fetch bool) (repo.Base, error) {
	_, base, err := r.sync(ctx, fetch)
	return base, err
}

// sync returns the local branch, and the base: origin's commit if that is ahead, or if changes land there.
func (r *repository) sync(ctx context.Context, fetch bool) (local, base repo.Base, err error) {
	s := r.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if local, err = r.checkout.Base(ctx, r.repo.BaseBranch); err != nil {
		return local, base, err
	}
	if local.Branch != s.base.Branch {
		s.origin = ""
	}
	if (fetch || r.repo.Pushes() && s.origin == "") && r.checkout.Origin(ctx) != "" {
		if s.origin, err = r.checkout.FetchBranch(ctx, local.Branch); err != nil && r.repo.Land == repo.PullRequest {
			return local, base, fmt.Errorf("%s cannot be fetched from origin: %w", local.Branch, err)
		} else if err != nil {
			slog.DebugContext(ctx, "work goes on from the local branch", "repo", r.repo.ID, "error", err)
		}
	}
	if base = local; s.origin != "" && s.origin != local.Commit && (r.repo.Land == repo.PullRequest || r.checkout.Holds(ctx, s.origin, local.Commit)) {
		base.Commit = s.origin
	}
	if base == s.base {
		return local, base, nil
	}
	if err := s.Create(ctx, r.checkout); err != nil {
		return local, base, err
	}
	known := s.base.Commit
	if known == "" {
		known, _ = s.Commit(ctx, "refs/heads/"+base.Branch) // a new store has none
	}
	if err := s.Take(ctx, r.checkout, base.Commit, known); err != nil {
		return local, base, err
	}
	if err := s.SetRefs(ctx, map[string]string{"refs/heads/" + base.Branch: base.Commit}); err != nil {
		return local, base, err
	}
	s.base = base
	return local, base, nil
}

// take brings a commit of the user's repository into the store.
func (r *repository) take(ctx context.Context, commit string) error {
	if r.store.Has(ctx, commit) {
		return nil
	}
	base, err := r.Base(ctx, false)
	if commands.Retryable(err) {
		return err
	}
	if err := r.store.Create(ctx, r.checkout); err != nil {
		return err
	}
	if _, err := r.checkout.Commit(ctx, commit); err != nil {
		return err
	}
	return r.store.Take(ctx, r.checkout, commit, base.Commit)
}

func (r *repository) Restore(ctx context.Context, c change.Commits, bundle func(io.Writer) error) error {
	if r.store.Has(ctx, c.Head) {
		return nil
	}
	if err := r.take(ctx, c.Base); err != nil {
		return err
	}
	file, err := r.scratchFile()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := bundle(file); err != nil {
		return err
	}
	_, err = r.store.Unbundle(ctx, rewound(file))
	return err
}

// scratchFile is on the data folder's disk, and has no name, so that a crash leaves nothing.
func (r *repository) scratchFile() (*os.File, error) {
	file, err := os.CreateTemp(r.Root, "bundle-")
	if err == nil {
		err = os.Remove(file.Name())
	}
	return file, err
}

func rewound(file *os.File) io.Reader { return io.NewSectionReader(file, 0, math.MaxInt64) }

func (r *repository) Publish(ctx context.Context, base string, refs map[string]string) error {
	if err := r.store.Give(ctx, r.checkout, base, slices.Collect(maps.Values(refs))...); err != nil {
		return err
	}
	return r.checkout.SetRefs(ctx, refs)
}

func (r *repository) Branch(ctx context.Context, name string, keep changes.Keeper) error {
	base, err := r.Base(ctx, true)
	if err != nil {
		return err
	}
	branch, err := r.checkout.Base(ctx, cmp.Or(strings.TrimPrefix(name, "refs/heads/"), " "))
	if err != nil {
		return es.ErrNotFound.Withf("the registered repo has no branch %.100q; commit there, in a worktree of it, or push your branch to it", name)
	}
	if err := r.take(ctx, branch.Commit); err != nil {
		return err
	}
	fork, err := r.store.Fork(ctx, base.Commit, branch.Commit)
	if err != nil {
		return err
	}
	if fork == branch.Commit {
		return es.ErrInvalid.Withf("%s has no commit that %s lacks; commit your work to a branch of its own", name, base.Branch)
	}
	file, err := r.scratchFile()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := r.store.Bundle(ctx, fork, branch.Commit, &capped{file, maxBundle}); err != nil {
		return err
	}
	return keep(change.Commits{Base: fork, Head: branch.Commit}, rewound(file))
}

func (r *repository) Diff(ctx context.Context, c change.Commits, to io.Writer) error {
	return r.store.Diff(ctx, c.Base, c.Head, r.hidden, to)
}

func (r *repository) Log(ctx context.Context, head string, others []string, to io.Writer) error {
	return r.store.Log(ctx, head, others, r.hidden, to)
}

func (r *repository) Subject(ctx context.Context, c change.Commits) string {
	return r.store.Subject(ctx, c.Base, c.Head)
}

func (r *repository) Search(ctx context.Context, c change.Commits, in func(string) bool) (bool, error) {
	return r.store.Search(ctx, c.Base, append([]string{c.Head}, c.Others...), in)
}

func (r *repository) Squash(ctx context.Context, s changes.Squash) (changes.Squashed, error) {
	squashed, err := r.store.Squash(ctx, s, r.hidden)
	if err != nil && r.take(ctx, s.Onto) == nil { // another node may have taken it
		return r.store.Squash(ctx, s, r.hidden)
	}
	return squashed, err
}

func (r *repository) Flaws(ctx context.Context, onto string, s changes.Squashed) (f changes.Flaws, err error) {
	if len(s.Submodules) > 0 {
		f.Uncarried = fmt.Sprintf("%q is a submodule or a repository inside this one, whose commits a change cannot carry", s.Submodules[0])
		return f, nil
	}
	held, err := r.store.InLFS(ctx, s.Commit, s.Files)
	if err != nil {
		return f, err
	}
	if len(held) > 0 {
		f.Uncarried = fmt.Sprintf("%q is in Git LFS, whose content a change cannot carry", held[0])
	}
	f.Unresolved, err = r.store.Unresolved(ctx, onto, s.Commit)
	return f, err
}

func (r *repository) Note(ctx context.Context, commit string, proof []byte, replace bool) error {
	if err := r.checkout.Note(ctx, commit, proof, replace); err != nil || !r.repo.Pushes() {
		return err
	}
	return r.checkout.PushNotes(ctx)
}

func (r *repository) Holds(ctx context.Context, history, commit string) bool {
	return r.store.Holds(ctx, history, commit)
}

func (r *repository) MergedBy(ctx context.Context, since, tip string, c change.Commits) (string, error) {
	return r.store.MergedBy(ctx, since, tip, c.Base, c.Head)
}

func (r *repository) Land(ctx context.Context, onto repo.Base, commit string) error {
	local, base, err := r.sync(ctx, true)
	if err != nil {
		return err
	}
	if base != onto {
		return changes.ErrBaseMoved
	}
	if err := r.store.Give(ctx, r.checkout, base.Commit, commit); err != nil {
		return err
	}
	if r.repo.Push {
		return r.push(ctx, local, base, commit)
	}
	err = r.checkout.FastForward(ctx, base.Branch, local.Commit, commit)
	if err == nil {
		return nil
	}
	if now, _ := r.checkout.Base(ctx, base.Branch); now != local {
		return changes.ErrBaseMoved
	}
	return fmt.Errorf("%s cannot be moved without touching your uncommitted work; commit or stash that, and it lands: %w", base.Branch, oneLine(err))
}

// push lands on origin first. The local branch follows now, or with a later landing if a person's edits are in the way.
func (r *repository) push(ctx context.Context, local, base repo.Base, commit string) error {
	if err := r.checkout.Push(ctx, commit, base.Branch); err != nil {
		if _, now, _ := r.sync(ctx, true); now != base {
			return changes.ErrBaseMoved
		}
		return fmt.Errorf("origin did not take the push, and it is never forced: %w", oneLine(err))
	}
	r.store.mu.Lock()
	r.store.origin = commit
	r.store.mu.Unlock()
	if err := r.checkout.FastForward(ctx, base.Branch, local.Commit, commit); err != nil {
		slog.WarnContext(ctx, "a change has landed on origin, and the local branch could not follow", "repo", r.repo.ID, "error", err)
	}
	return nil
}

func oneLine(err error) error { return git.ErrFailed.Withf("%s", es.Clip(err.Error(), 1000)) }

// maxBundle bounds what one run can put into the database.
const maxBundle = 512 << 20

// capped fails once it is past its room.
type capped struct {
	to   io.Writer
	room int
}

func (c *capped) Write(p []byte) (int, error) {
	if c.room -= len(p); c.room < 0 {
		return 0, errTooLarge
	}
	return c.to.Write(p)
}

var errTooLarge = es.ErrTooLarge.Withf("its new files take over %d MiB; have git ignore what a build makes", maxBundle>>20)
