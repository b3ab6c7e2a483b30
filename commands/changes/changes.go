// Package changes keeps agents' commits, and carries them through the check,
// the review and the merge queue to the base branch.
package changes

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/runs"
	"github.com/wardroom-mcp/wardroom/commands/spaces"
	"github.com/wardroom-mcp/wardroom/commands/tickets"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/orchestration"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
	"github.com/wardroom-mcp/wardroom/domain/plan"
	"github.com/wardroom-mcp/wardroom/domain/repo"
	"github.com/wardroom-mcp/wardroom/domain/work"
	"github.com/wardroom-mcp/wardroom/domain/workspace"
)

// Finder is the read model.
type Finder interface {
	// Open returns the changes that somebody has asked for and that are not settled, in every workspace.
	Open(context.Context) ([]change.Open, error)
	// Queue returns a repo's queued changes, first in first.
	Queue(context.Context, es.Caller, id.Repo) ([]id.Change, error)
	// Unlanded returns a repo's latest changes that have commits and have not landed.
	Unlanded(context.Context, es.Caller, id.Repo) ([]id.Change, error)
	// Unproved returns the settled changes whose landed commit has no proof, in every workspace.
	Unproved(context.Context) ([]change.Open, error)
	// WithCommits returns all of a workspace's changes that have any.
	WithCommits(context.Context, es.Caller) ([]id.Change, error)
}

// Config is what changes stand on.
type Config struct {
	Finder  Finder
	Tickets *tickets.Handlers
	Spaces  *spaces.Handlers
	Runs    *runs.Handlers
	// Repos lists a workspace's.
	Repos func(context.Context, es.Caller) ([]repo.Repo, error)
	// Repository opens a repo on this node, without the files that are hidden from agents.
	Repository func(w id.Workspace, r repo.Repo, hidden repo.Globs) Repository
	Forge      Forge
	// ForgeInterval is how often pull requests, and an origin that changes land on, are looked at.
	ForgeInterval time.Duration
	// Attest returns the signed statement of a landed change.
	Attest func(context.Context, es.Caller, id.Change) ([]byte, error)
}

// Handlers are the family's commands.
type Handlers struct {
	Config
	kernel     *commands.Kernel
	roster     commands.Roster
	changes    commands.Repository[id.Change, change.Change]
	repos      commands.Reader[id.Repo, repo.Repo]
	workspaces commands.Reader[id.Workspace, workspace.Workspace]
	work       commands.Reader[string, work.Work]
	// These say who started a change's work.
	credentials    commands.Reader[id.Credential, credential.Credential]
	pipelines      commands.Reader[pipeline.RunID, pipeline.Run]
	orchestrations commands.Reader[orchestration.ID, orchestration.Orchestration]
	plans          commands.Reader[id.Conversation, plan.Series]
	// noting keeps a burst of landings from each holding a connection.
	noting sync.Mutex
}

// New wires the handlers.
func New(k *commands.Kernel, c Config) *Handlers {
	return &Handlers{
		Config: c, kernel: k, roster: commands.NewRoster(k),
		changes:    commands.Own[id.Change](k, change.Events),
		repos:      commands.Read[id.Repo](k, repo.Events),
		workspaces: commands.Read[id.Workspace](k, workspace.Events),
		work:       commands.Read[string](k, work.Events),

		credentials:    commands.Read[id.Credential](k, credential.Events),
		pipelines:      commands.Read[pipeline.RunID](k, pipeline.Events),
		orchestrations: commands.Read[orchestration.ID](k, orchestration.Events),
		plans:          commands.Read[id.Conversation](k, plan.Events),
	}
}

// Get returns a change.
func (h *Handlers) Get(ctx context.Context, by es.Caller, key id.Change) (change.Change, error) {
	return h.changes.Load(ctx, by, key)
}

// decide changes a change as the server, whose steps each decide for themselves whether they are due.
func (h *Handlers) decide(ctx context.Context, by es.Caller, key id.Change, decide commands.Decider[change.Change]) error {
	_, err := h.changes.Change(ctx, commands.NewStep(by), key, decide)
	return err
}

// opened is a repo with its settings as they are now.
type opened struct {
	repo.Repo
	Repository
}

func (h *Handlers) open(ctx context.Context, by es.Caller, key id.Repo) (o opened, err error) {
	err = h.repos.View(ctx, by, key, func(r repo.Repo) error {
		if o.Repo = r; r.ID == "" || r.Removed {
			return es.ErrNotFound.Withf("the repo %s is not registered", key)
		}
		return nil
	})
	if err != nil {
		return o, err
	}
	hidden, err := h.Hidden(ctx, by.Workspace)
	o.Repository = h.Repository(by.Workspace, o.Repo, hidden)
	return o, err
}

// Hidden returns the files that a workspace keeps from its agents.
func (h *Handlers) Hidden(ctx context.Context, key id.Workspace) (hidden repo.Globs, err error) {
	err = h.workspaces.Recent(ctx, es.Caller{Workspace: key}, key, func(w workspace.Workspace) error { hidden = w.SecretGlobs; return nil })
	return hidden, err
}

// restore makes sure that this node's store has a change's commits.
func (h *Handlers) restore(ctx context.Context, by es.Caller, r opened, c change.Change) error {
	return r.Restore(ctx, c.Commits, func(to io.Writer) error { return h.kernel.CopyParts(ctx, by, c.Bundle, to) })
}

// current returns the change that a space's next commits to a repo belong to. It may not exist yet.
func (h *Handlers) current(ctx context.Context, by es.Caller, in id.Space, key id.Repo, from id.Run) (id.Change, change.Change, error) {
	for n := 1; ; n++ {
		numbered := change.Numbered(in, key, n)
		c, err := h.changes.Load(ctx, by, numbered)
		if errors.Is(err, es.ErrNotFound) {
			return numbered, change.Change{}, nil
		}
		if err != nil || c.TakesCommits(from) {
			return numbered, c, err
		}
	}
}

func (h *Handlers) signature(ctx context.Context, by es.Caller, agent id.Agent, at time.Time) (Signature, error) {
	a, err := h.roster.Agent(ctx, by, agent)
	return Signature{cmp.Or(a.Name, string(agent)), string(agent) + "@wardroom.invalid", at}, commands.UnlessRefused(err)
}
