package changes

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/repo"
)

// Repository is a registered repo as this node can work on it: the user's
// checkout, the server's store, and the working copies that borrow from that.
type Repository interface {
	Pusher
	// Present reports whether this node has the checkout.
	Present() bool
	// Base brings the base branch into the store. With fetch it looks at origin first, if there is one.
	Base(ctx context.Context, fetch bool) (repo.Base, error)
	// Restore brings a change's commits into the store, from their bundle if need be.
	Restore(ctx context.Context, c change.Commits, bundle func(io.Writer) error) error
	// Publish points refs of the user's repository at commits of the store that follow base.
	Publish(ctx context.Context, base string, refs map[string]string) error
	// Branch passes the commits that a branch of the user's repository adds to the base to keep.
	Branch(ctx context.Context, name string, keep Keeper) error
	Diff(ctx context.Context, c change.Commits, to io.Writer) error
	// Log writes the commits of head that are in none of the others: a line of the byte 1, the hash and the subject, then the patch.
	Log(ctx context.Context, head string, others []string, to io.Writer) error
	// Subject returns that of the first of some commits that their author made, or "".
	Subject(ctx context.Context, c change.Commits) string
	Search(ctx context.Context, c change.Commits, in func(string) bool) (bool, error)

	Squash(context.Context, Squash) (Squashed, error)
	// Flaws names what keeps a squashed commit from ever landing.
	Flaws(ctx context.Context, onto string, s Squashed) (Flaws, error)
	// Check runs setup and then the check on a commit, in a copy and a sandbox of its own.
	Check(ctx context.Context, commit string, limit time.Duration) (change.Result, error)
	// Land fast-forwards the base. It fails with ErrBaseMoved if the commit no longer follows it.
	Land(ctx context.Context, base repo.Base, commit string) error
	// Note keeps a proof beside a commit of the user's repository, and on origin if changes land there.
	// Without replace, a proof that the commit has stays.
	Note(ctx context.Context, commit string, proof []byte, replace bool) error
	// Holds reports whether a commit is in the history of another.
	Holds(ctx context.Context, history, commit string) bool
	// MergedBy returns the first commit after since, up to tip, that holds some work, or "".
	MergedBy(ctx context.Context, since, tip string, c change.Commits) (string, error)

	// Provide returns a space's working copy, and makes it if need be.
	Provide(ctx context.Context, s id.Space, c repo.Copy) (Provided, error)
	// Unkept reports whether a space's copy may have work that is kept nowhere else.
	Unkept(id.Space) bool
	// Keep passes what is new in a space's copy to keep, and returns the base that it started from.
	Keep(ctx context.Context, s id.Space, author Signature, keep Keeper) (base string, err error)
	// Drop deletes a space's copy, unless it has work that is kept nowhere else.
	Drop(s id.Space) error
}

// Keeper stores commits and their bundle.
type Keeper func(c change.Commits, bundle io.Reader) error

// ErrBaseMoved says that a landing came second.
var ErrBaseMoved = errors.New("the base has moved")

// Signature is who made a commit, and when.
type Signature struct {
	Name, Email string
	At          time.Time
}

// Squash asks for the one commit that puts Head's work onto another.
type Squash struct {
	Onto, Head string
	Author     Signature
	Message    string
	// Except names files that stay as they are.
	Except repo.Globs
}

// Squashed has no Commit if the work conflicts, or changes nothing.
type Squashed struct {
	Commit                       string
	Files, Submodules, Conflicts []string
	// Added and Deleted are among Files.
	Added, Deleted []string
}

// Flaws are changed files that cannot land.
type Flaws struct {
	// Uncarried says which have their content outside git's objects, and why.
	Uncarried string
	// Unresolved have the marks of a conflict.
	Unresolved []string
}

// Provided is a working copy, and what a program needs in order to work there.
type Provided struct {
	Folder                        string
	ReadOnly, Writable, Path, Env []string
}
