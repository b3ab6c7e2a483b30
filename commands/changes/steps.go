package changes

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/peer"
	"github.com/wardroom-mcp/wardroom/domain/review"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/domain/run"
	"github.com/wardroom-mcp/wardroom/domain/wake"
	"github.com/wardroom-mcp/wardroom/domain/work"
	"github.com/wardroom-mcp/wardroom/internal/background"
)

// brokenRetry is how soon a step that could not be taken is tried again by itself.
const brokenRetry = 5 * time.Minute

// changeService takes one change's steps, all but the queue's.
func (l *lane) changeService(key id.Change) background.Service {
	// The keys of the streams that it waits on: its own, its ticket's, its run's and its review's.
	var watched atomic.Pointer[[]string]
	watched.Store(&[]string{string(key)})
	pull := &follower{lane: l}
	return background.Service{
		Name: "change " + string(key), Every: min(15*time.Second, l.ForgeInterval), Retry: pollInterval,
		Wake: l.kernel.Wake(func(r es.Record) bool { return slices.Contains(*watched.Load(), r.AggregateID()) }),
		Work: func(ctx context.Context) error {
			c, err := l.Get(ctx, es.Caller{Workspace: l.workspace}, key)
			if err != nil {
				return err
			}
			keys := []string{string(key), string(c.Ticket), string(c.Running)}
			if r := c.Attempt().Review; r != nil {
				keys = append(keys, string(r.Space))
			}
			watched.Store(&keys)
			return pull.advance(ctx, c)
		},
	}
}

// blockOn stalls a change if an error is one that trying again at once would not cure.
func (l *lane) blockOn(ctx context.Context, by es.Caller, c change.Change, err error) error {
	if err == nil || commands.Retryable(err) || c.Status.Ended() {
		return err
	}
	stall := change.Stall{Obstacle: change.Broken, Why: err.Error(), Until: l.kernel.Now().Add(brokenRetry)}
	if errors.Is(err, peer.ErrBudget) || errors.Is(err, roster.ErrInactive) {
		stall.Obstacle = change.Budget
	}
	return l.decide(ctx, by, c.ID, change.Block{Seen: c.Seen(), Stall: stall}.Decide)
}

func (l *lane) step(ctx context.Context, by es.Caller, c change.Change) error {
	if err := l.holdTicket(ctx, by, c); commands.Retryable(err) {
		return err
	} else if err != nil {
		return l.Abandon(ctx, by, c.ID, "its ticket no longer wants it: "+strings.Split(err.Error(), ";")[0])
	}
	if c.Stall != nil && c.Stall.Obstacle == change.RedBase {
		l.redBase.Store(true)
	}
	if c.Stall != nil && !c.Stall.Until.IsZero() && l.kernel.Now().After(c.Stall.Until) {
		return l.Resume(ctx, by, c.ID)
	}
	switch c.Next() {
	case change.WakeAuthor:
		return l.decide(ctx, by, c.ID, change.Wake)
	case change.AwaitRun:
		return l.awaitRun(ctx, by, c)
	case change.RunCheck:
		return l.runCheck(ctx, by, c)
	case change.AwaitReview:
		return l.awaitReview(ctx, by, c)
	case change.Settle:
		return l.settle(ctx, by, c)
	}
	return nil
}

// awaitRun requests the author's run, and judges it once it has ended.
func (l *lane) awaitRun(ctx context.Context, by es.Caller, c change.Change) error {
	r, err := l.Runs.Get(ctx, by, c.Running)
	if errors.Is(err, es.ErrNotFound) {
		return l.requestRun(ctx, by, c)
	}
	if err != nil || !r.Status.Ended() {
		return err
	}
	end := change.EndRun{Run: r, Now: l.kernel.Now()}
	if r.Fault == run.OverBudget {
		if end.BudgetSpent, err = l.budgetSpent(ctx, by, work.ID(c.Terms.Work)); err != nil {
			return err
		}
		_, refused := l.Runs.Admit(ctx, by, c.Author)
		end.BudgetSpent = end.BudgetSpent || errors.Is(refused, peer.ErrBudget) || errors.Is(refused, roster.ErrInactive)
	}
	return l.decide(ctx, by, c.ID, end.Decide)
}

func (l *lane) requestRun(ctx context.Context, by es.Caller, c change.Change) error {
	r, err := l.open(ctx, by, c.Repo)
	if err != nil {
		return err
	}
	order := run.Order{
		Subject: run.Subject{Agent: c.Author, Space: c.Space, Ticket: c.Ticket, Owner: string(c.ID)},
		Prompt:  c.Task(r.Settings.Check), Checkouts: []run.Checkout{{Repo: c.Repo, Change: c.ID}}, Attempt: len(c.Attempts) + 1,
	}
	if len(c.Runs) > 1 {
		order.Reason = wake.FollowUp
	}
	if s := c.Terms.Step; s != nil {
		order.Reason, order.PipelineRun, order.PipelineStep, order.OutputSchema = wake.PipelineStep, s.Run, s.ID, s.OutputSchema
	}
	_, err = l.Runs.Request(ctx, by, c.Running, order)
	return err
}

// awaitReview asks the review family for a round on the commit that was checked, and takes its verdict.
func (l *lane) awaitReview(ctx context.Context, by es.Caller, c change.Change) error {
	wanted, checked := *c.Attempt().Review, c.Attempt().LastCheck()
	round, err := l.reviews.Get(ctx, by, wanted.Space)
	if commands.Retryable(err) {
		return err
	}
	r, err := l.open(ctx, by, c.Repo)
	switch {
	case err != nil:
		return err
	case round.Round < wanted.Round || round.Head != checked.Commit:
		// This node may not be the one that made the commit.
		if _, err := l.squash(ctx, by, r, c, checked.Onto); err != nil {
			return err
		}
		if err := r.Publish(ctx, checked.Onto, map[string]string{c.Ref("reviewed-" + strconv.Itoa(len(c.Attempts))): checked.Commit}); err != nil {
			return err
		}
		return l.reviews.Request(ctx, commands.NewStep(by), review.Brief{
			Target: target(r, c), Title: c.Title, Base: checked.Onto, Head: checked.Commit, Driven: true, Ticket: c.Ticket, Reviewer: c.Terms.Reviewer,
			WeakenedTests: checked.WeakenedTests,
		})
	case round.Unfinished() || round.Summary == nil:
		return nil
	}
	s := round.Summary
	return l.decide(ctx, by, c.ID, change.Conclude{
		Seen: c.Seen(), Review: change.Review{Space: round.Space, Round: round.Round, Verdict: string(s.Verdict), ID: s.ID},
		Ship: s.Verdict == review.Ship, Objections: round.Objections(), Incomplete: s.Incomplete, Land: r.Settings.Land,
	}.Decide)
}

// target gives all of a change's attempts one review, so that each round settles the last one's findings.
func target(r opened, c change.Change) review.Target {
	return review.Target{Repo: r.ID, FullName: r.Name, Range: string(c.ID)}
}

// settle deals with the ticket, runs and working copies of a change that has ended.
func (l *lane) settle(ctx context.Context, by es.Caller, c change.Change) error {
	if c.Running != "" {
		r, err := l.Runs.Stop(ctx, commands.NewStep(by), run.Stop{ID: c.Running, Why: "its change is " + string(c.Status)})
		if commands.Retryable(err) || err == nil && !r.Status.Ended() {
			return err // its end wakes this again, once its work is kept
		}
	}
	for _, s := range c.ReviewSpaces() {
		if err := l.reviews.Stop(ctx, by, s); commands.Retryable(err) {
			return err
		}
	}
	if err := l.prove(ctx, by, c); err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "a landed commit has no proof yet, and that will be tried again", "change", c.ID, "error", err)
	}
	if err := l.endTicket(ctx, by, c); commands.Retryable(err) {
		return err
	}
	l.dropCopies(ctx, by, c)
	return l.decide(ctx, by, c.ID, c.Seen().Settle)
}

func (l *lane) endTicket(ctx context.Context, by es.Caller, c change.Change) error {
	if c.Terms == nil || !c.Terms.Closes {
		return nil
	}
	if err := l.Tickets.EndDelivery(ctx, commands.NewStep(by), c.Ticket, c.Outcome()); err != nil {
		return err
	}
	if c.Status != change.HasLanded || c.Terms.Work == "" {
		return nil
	}
	return l.Tickets.CloseParents(ctx, commands.NewStep(by), c.Ticket)
}
