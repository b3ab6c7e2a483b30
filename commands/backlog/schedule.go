package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/changes"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/relation"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/domain/work"
	"github.com/wardroom-mcp/wardroom/internal/background"
)

const (
	pollInterval = 2 * time.Second
	// firstPage is enough when a worker or two have become free. Later pages double, up to lastPage.
	firstPage, lastPage = 8, 256
)

// Service takes tickets, on one node at a time.
func (h *Handlers) Service() background.Service {
	lead := h.kernel.Leadership("wardroom.work")
	var active atomic.Bool // without it, tickets would wake a server that has no work at all
	moves := []string{
		ticket.Created{}.EventType(), ticket.StatusChanged{}.EventType(), relation.Removed{}.EventType(),
		change.Submitted{}.EventType(), change.Settled{}.EventType(), change.Resumed{}.EventType(),
	}
	return background.Service{
		Name: "work", Every: pollInterval, Close: lead.Release,
		Wake: h.kernel.Wake(func(r es.Record) bool {
			return r.Type == work.Started{}.EventType() || active.Load() && slices.Contains(moves, r.Type)
		}),
		Work: func(ctx context.Context) error {
			running, err := h.Running(ctx)
			if active.Store(len(running) > 0); len(running) == 0 {
				lead.Release()
				return err
			}
			if leading, err := lead.Try(ctx); !leading {
				return err
			}
			for _, w := range running {
				err = errors.Join(err, h.schedule(ctx, w))
			}
			return err
		},
	}
}

func (h *Handlers) schedule(ctx context.Context, in id.Workspace) error {
	by := es.Caller{Workspace: in}
	w, err := h.get(ctx, by)
	if err != nil || !w.Running {
		return err
	}
	open, err := h.Unsettled(ctx, by)
	if err != nil {
		return err
	}
	if paused, err := h.paused(ctx, by, w, open); paused != "" || err != nil {
		return err
	}
	p, err := h.plan(ctx, by, w.Started, open, (*work.Plan).Full)
	if err != nil {
		return err
	}
	for _, key := range p.Close {
		err = errors.Join(err, h.Tickets.CloseIfChildrenDone(ctx, commands.System("work").In(in), key))
	}
	terms := change.Terms{Review: w.Review, MaxAttempts: w.MaxAttempts, Work: string(w.ID)}
	for _, a := range p.Take {
		// A refusal means that somebody has just taken the ticket.
		_, failed := h.Changes.Request(ctx, commands.System("work").In(in), changes.Order{Ticket: a.Ticket, Author: a.Agent, Repo: a.Repo, Terms: terms})
		if err = errors.Join(err, commands.UnlessRefused(failed)); failed != nil && !commands.Retryable(failed) {
			h.refused.Store(a.Ticket, refusal{failed.Error(), h.kernel.Now()})
		}
	}
	return err
}

// refusal is why a ticket could not be taken. It is passed over for a while, so that it cannot hold up those behind it.
type refusal struct {
	why string
	at  time.Time
}

// paused returns why no ticket is taken now, or "".
func (h *Handlers) paused(ctx context.Context, by es.Caller, w work.Work, open []change.Summary) (string, error) {
	for _, c := range open {
		if c.Obstacle.Pauses() {
			return c.Reason, nil
		}
	}
	if spent, err := h.BudgetSpent(ctx, by, w.ID); err != nil || !spent {
		return "", err
	}
	return fmt.Sprintf("the budget of %d cents is spent; `wardroom work start --budget-cents N` raises it", w.BudgetCents), nil
}

// plan offers the ready tickets in order, until there are no more or it has enough.
func (h *Handlers) plan(ctx context.Context, by es.Caller, terms work.Started, open []change.Summary, enough func(*work.Plan) bool) (p *work.Plan, err error) {
	room, busy := work.Load(h.MaxRuns, open)
	p = &work.Plan{Terms: terms, Room: room}
	if p.Workers, err = h.workers(ctx, by, terms, busy); err != nil || enough(p) {
		return p, err
	}
	if p.Repos, err = h.Changes.RepoIDs(ctx, by); err != nil {
		return p, err
	}
	projects := map[id.Project]id.Repo{"": ""}
	for next := (work.Page{Label: terms.Label, Limit: firstPage}); ; next.Limit = min(2*next.Limit, lastPage) {
		if next.OnlyFor == nil && len(p.Skipped) >= shown { // no more of those are shown
			next.OnlyFor = []id.Agent{}
			for _, w := range p.Workers {
				next.OnlyFor = append(next.OnlyFor, w.Agent)
			}
		}
		page, err := h.Ready(ctx, by, next)
		for _, t := range page {
			if _, known := projects[t.Project]; !known && err == nil {
				projects[t.Project], err = h.Tickets.RepoOf(ctx, by, ticket.Ticket{Project: t.Project})
			}
			t.Repo, next.After = cmp.Or(t.Repo, projects[t.Project]), t.Place
			h.offer(p, t)
		}
		if err != nil || len(page) < next.Limit || enough(p) {
			return p, err
		}
	}
}

func (h *Handlers) offer(p *work.Plan, t work.Ready) {
	if last, refused := h.refused.Load(t.Ticket); refused && h.kernel.Now().Sub(last.(refusal).at) < time.Minute {
		p.Skipped = append(p.Skipped, work.Skipped{Ticket: t.Ticket, Title: t.Title, Why: last.(refusal).why})
		return
	}
	h.refused.Delete(t.Ticket)
	p.Offer(t)
}

// workers returns the agents that can be launched now: those named, else the coders, else all.
func (h *Handlers) workers(ctx context.Context, by es.Caller, terms work.Started, busy map[id.Agent]int) ([]work.Worker, error) {
	var coders, others []work.Worker
	err := h.roster.View(ctx, by, func(all roster.Roster) error {
		for _, a := range all.ByName() {
			w := work.Worker{Agent: a.ID, Teams: all.TeamsOf(a.ID), Free: max(a.MaxConcurrentTasks, 1) - busy[a.ID]}
			if slices.Contains(terms.Workers, a.ID) || terms.Workers == nil && a.Role == "coder" {
				coders = append(coders, w)
			} else if terms.Workers == nil {
				others = append(others, w)
			}
		}
		return nil
	})
	for _, group := range [][]work.Worker{coders, others} {
		group = slices.DeleteFunc(group, func(w work.Worker) bool {
			if w.Free <= 0 {
				return false
			}
			refused := h.Changes.CanWork(ctx, by, w.Agent)
			err = cmp.Or(err, commands.UnlessRefused(refused))
			return refused != nil
		})
		if len(group) > 0 || err != nil {
			return group, err
		}
	}
	return nil, nil
}
