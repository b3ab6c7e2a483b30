// Package backlog gives ready tickets to free workers, for as long as work runs.
package backlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/changes"
	"github.com/wardroom-mcp/wardroom/commands/runs"
	"github.com/wardroom-mcp/wardroom/commands/tickets"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/repo"
	"github.com/wardroom-mcp/wardroom/domain/review"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/domain/run"
	"github.com/wardroom-mcp/wardroom/domain/work"
	"github.com/wardroom-mcp/wardroom/domain/workspace"
)

// Finder is the read models.
type Finder struct {
	// Ready returns ready tickets in order.
	Ready func(context.Context, es.Caller, work.Page) ([]work.Ready, error)
	// HeldUp counts the open tickets that wait for a blocker.
	HeldUp func(ctx context.Context, by es.Caller, label string) (int, error)
	// Running lists the workspaces whose work runs, and has been started since any restore.
	Running func(context.Context) ([]id.Workspace, error)
	// Unsettled lists a workspace's changes that somebody has asked for, until their end has been dealt with.
	Unsettled func(context.Context, es.Caller) ([]change.Summary, error)
	// Ended lists the latest changes that have ended since a time, and counts them all.
	Ended func(ctx context.Context, by es.Caller, since time.Time) (latest []change.Summary, landed, abandoned int, err error)
	Spent func(context.Context, es.Caller, work.ID) (float64, error)
	// WorkIn returns the work that pays for the runs in a space, or "".
	WorkIn func(context.Context, es.Caller, id.Space) (work.ID, error)
}

// Config is what work stands on.
type Config struct {
	Finder
	Changes *changes.Handlers
	Tickets *tickets.Handlers
	Runs    *runs.Handlers
	// MaxRuns bounds the tickets that are with their authors at once.
	MaxRuns int
}

// Handlers are the family's commands.
type Handlers struct {
	Config
	kernel     *commands.Kernel
	roster     commands.Roster
	work       commands.Repository[string, work.Work]
	workspaces commands.Reader[id.Workspace, workspace.Workspace]
	refused    sync.Map // from a ticket to its refusal
}

// New wires the handlers.
func New(k *commands.Kernel, c Config) *Handlers {
	return &Handlers{
		Config: c, kernel: k, roster: commands.NewRoster(k),
		work: commands.Own[string](k, work.Events), workspaces: commands.Read[id.Workspace](k, workspace.Events),
	}
}

func (h *Handlers) get(ctx context.Context, by es.Caller) (w work.Work, err error) {
	err = h.work.View(ctx, by, work.Key, func(now work.Work) error { w = now; return nil })
	return w, err
}

// Start begins work or changes its terms, and lets every stalled change try again.
func (h *Handlers) Start(ctx context.Context, by es.Caller, c work.Start) (Status, error) {
	w, err := h.get(ctx, by)
	if err != nil {
		return Status{}, err
	}
	c.ID = es.NewID[work.ID](by)
	warnings, err := h.probe(ctx, by, c.Terms(w))
	if err != nil {
		return Status{}, err
	}
	if _, err := h.work.Change(ctx, by, work.Key, c.Decide); err != nil {
		return Status{}, err
	}
	open, err := h.Unsettled(ctx, by)
	for _, c := range open {
		if err == nil && c.Obstacle != "" {
			err = h.Changes.Resume(ctx, by, c.ID)
		}
	}
	if err != nil {
		return Status{}, err
	}
	status, err := h.Status(ctx, by, struct{}{})
	status.Warnings = warnings
	return status, err
}

// Stop takes no more tickets.
func (h *Handlers) Stop(ctx context.Context, by es.Caller, _ struct{}) (Status, error) {
	if _, err := h.work.Change(ctx, by, work.Key, work.Stop); err != nil {
		return Status{}, err
	}
	return h.Status(ctx, by, struct{}{})
}

// probe refuses terms that cannot work, before any money is spent.
func (h *Handlers) probe(ctx context.Context, by es.Caller, terms work.Started) (warnings []string, _ error) {
	repos, err := h.Changes.RepoIDs(ctx, by)
	if err != nil {
		return nil, err
	}
	if terms.Repo != "" || len(repos) == 0 {
		if _, err := work.ChooseRepo(terms.Repo, repos); err != nil {
			return nil, err
		}
		repos = []id.Repo{terms.Repo}
	}
	for _, agent := range terms.Workers {
		if err := h.Changes.CanWork(ctx, by, agent); err != nil {
			return nil, fmt.Errorf("worker_ids: %w", err)
		}
	}
	if workers, err := h.workers(ctx, by, terms, nil); err != nil {
		return nil, err
	} else if len(workers) == 0 {
		return nil, runs.ErrNoRuntime.Withf("the server can launch no agent that edits files; run `wardroom init`, or give an agent a runtime profile")
	}
	for _, key := range repos {
		if err := h.Changes.Probe(ctx, by, key); len(repos) > 1 && errors.Is(err, repo.ErrNoCommits) {
			continue // a folder that is registered only to be read
		} else if err != nil {
			return nil, err
		}
	}
	if !terms.Review {
		return nil, nil
	}
	return h.probeReviewers(ctx, by)
}

func (h *Handlers) probeReviewers(ctx context.Context, by es.Caller) (warnings []string, _ error) {
	w, err := h.workspaces.Load(ctx, by, by.Workspace)
	if err != nil {
		return nil, err
	}
	var found []review.Reviewer
	var unmatched []review.Unmatched
	err = h.roster.Current(ctx, by, func(all roster.Roster) error {
		found, unmatched = review.Assign(all, review.Level(w.ReviewLevel).Reviewers(), func(int) id.Run { return "" })
		return nil
	})
	if len(unmatched) > 0 {
		return nil, es.ErrInvalid.Withf("no agent's name, title or skills fit the reviewer's role %q; add one, "+
			"choose a lighter review_level for the workspace, or start with review off (--review=false)", unmatched[0].Role)
	}
	for _, r := range found {
		if _, err := h.Runs.Admit(ctx, by, r.Agent); err != nil {
			warnings = append(warnings, fmt.Sprintf("each review will wait up to an hour for %s to connect by itself: %v", r.Name, err))
		}
	}
	return slices.Compact(warnings), err
}

// BudgetSpent reports whether a stretch of work has used up its budget.
func (h *Handlers) BudgetSpent(ctx context.Context, by es.Caller, key work.ID) (bool, error) {
	pool, err := h.pool(ctx, by, key)
	return pool.CapCents > 0 && pool.SpentCents >= pool.CapCents, err
}

// Pools returns the budget that a run shares with the rest of its work, if there is one.
func (h *Handlers) Pools(ctx context.Context, by es.Caller, r run.Run) ([]run.Pool, error) {
	w, err := h.get(ctx, by)
	if err != nil || w.BudgetCents == 0 {
		return nil, err
	}
	key, err := h.WorkIn(ctx, by, r.Space)
	if err != nil || key == "" {
		return nil, err
	}
	pool, err := h.pool(ctx, by, w.ID)
	return []run.Pool{pool}, err
}

// pool is the budget of the latest work, which also pays for what an earlier one has left under way.
func (h *Handlers) pool(ctx context.Context, by es.Caller, key work.ID) (pool run.Pool, _ error) {
	w, err := h.get(ctx, by)
	if err != nil || key == "" || w.BudgetCents == 0 {
		return pool, err
	}
	// The budget is in the name, so that a new one is a new pool.
	pool = run.Pool{Owner: fmt.Sprintf("the work %s with a budget of %d cents", w.ID, w.BudgetCents), CapCents: float64(w.BudgetCents)}
	pool.SpentCents, err = h.Spent(ctx, by, w.ID)
	return pool, err
}
