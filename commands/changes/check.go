package changes

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/repo"
	"github.com/wardroom-mcp/wardroom/internal/background"
	"github.com/wardroom-mcp/wardroom/internal/tracing"
)

// baseMemory is how long a result on a base is trusted, since a registry or a clock can turn a check red too.
const baseMemory = time.Minute

// maxNamed bounds the files that a check names.
const maxNamed = 100

// checker bounds a repo's first checks, and remembers the latest results.
type checker struct {
	bases singleflight.Group

	mu      sync.Mutex
	running int
	freed   chan struct{}
	recent  map[string]remembered
}

type remembered struct {
	change.Check
	at time.Time
}

// enter waits until fewer than limit checks are running.
func (k *checker) enter(ctx context.Context, limit int) (leave func(), _ error) {
	k.mu.Lock()
	for k.running >= limit {
		k.freed = cmp.Or(k.freed, make(chan struct{}))
		freed := k.freed
		k.mu.Unlock()
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		k.mu.Lock()
	}
	k.running++
	k.mu.Unlock()
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.running--; k.freed != nil {
			close(k.freed)
			k.freed = nil
		}
	}, nil
}

// run checks a commit. Without a check command every commit passes, and a person lands it.
func (k *checker) run(ctx context.Context, r opened, commit string) (c change.Check, err error) {
	c = change.Check{Commit: commit, Key: r.CheckKey(commit), Command: r.Settings.Check, Result: change.Result{Passed: true}}
	if c.Command != "" {
		span := tracing.Check(ctx, string(r.ID), commit)
		if c.Result, err = r.Check(ctx, commit, time.Duration(r.CheckMinutes)*time.Minute); err != nil {
			span.End("interrupted")
			return c, err
		}
		span.End(map[bool]string{false: string(change.CheckFailed)}[c.Passed])
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.recent, func(_ string, known remembered) bool { return time.Since(known.at) > baseMemory })
	if k.recent == nil {
		k.recent = map[string]remembered{}
	}
	if c.Passed {
		k.recent[c.Key] = remembered{c, time.Now()}
	}
	return c, nil
}

// base checks the commit beneath one that failed, unless that has just passed.
func (k *checker) base(ctx context.Context, r opened, commit string) (change.Check, error) {
	k.mu.Lock()
	known := k.recent[r.CheckKey(commit)]
	k.mu.Unlock()
	if time.Since(known.at) < baseMemory {
		return known.Check, nil
	}
	checked, err, _ := k.bases.Do(r.CheckKey(commit), func() (any, error) { return k.run(ctx, r, commit) })
	return checked.(change.Check), err
}

// squash makes the commit that would land on another. The same attempt gives the same commit on any node.
func (l *lane) squash(ctx context.Context, by es.Caller, r opened, c change.Change, onto string, except ...string) (Squashed, error) {
	if err := l.restore(ctx, by, r, c); err != nil {
		return Squashed{}, err
	}
	author, err := l.signature(ctx, by, c.Author, c.Attempt().At)
	if err != nil {
		return Squashed{}, err
	}
	return r.Squash(ctx, Squash{Onto: onto, Head: c.Head, Author: author, Message: c.Message(), Except: except})
}

// refuse deals with a change that gives no commit on the base: it conflicts, is there already, or is empty.
func (l *lane) refuse(ctx context.Context, by es.Caller, r opened, c change.Change, base repo.Base, s Squashed) error {
	if merged, err := l.noticeMerge(ctx, by, r, c, c.Base, base.Commit); merged || err != nil {
		return err
	}
	problem := change.Problem{Cause: change.NoChange, Summary: "its commits change no file that may land"}
	if s.Conflicts != nil {
		problem = conflict(base, s)
	}
	return l.decide(ctx, by, c.ID, change.Fail{Seen: c.Seen(), Problem: problem}.Decide)
}

func conflict(base repo.Base, s Squashed) change.Problem {
	return change.Problem{Cause: change.Conflict, Summary: "it conflicts with " + base.Branch, Detail: strings.Join(s.Conflicts, "\n")}
}

// noticeMerge records a change as landed if a commit of the base holds it.
func (l *lane) noticeMerge(ctx context.Context, by es.Caller, r opened, c change.Change, since, tip string) (bool, error) {
	commit, err := r.MergedBy(ctx, since, tip, c.Commits)
	if err != nil || commit == "" {
		return false, err
	}
	if merged, err := l.mergedOnForge(ctx, by, r, c); merged || err != nil {
		return merged, err
	}
	return true, l.decide(ctx, by, c.ID, change.Land{Commit: commit, ByHand: true, Head: c.Head}.Decide)
}

// check runs the repo's check on a squashed commit, unless that very commit has passed it.
func (l *lane) check(ctx context.Context, r opened, c change.Change, onto string, s Squashed) (checked change.Check, err error) {
	if checked = c.Attempt().LastCheck(); checked.Key != r.CheckKey(s.Commit) || !checked.Passed {
		checked, err = l.checker.run(ctx, r, s.Commit)
	}
	protected := r.Protected(s.Files)
	checked.Onto, checked.Protected = onto, protected[:min(len(protected), maxNamed)]
	return checked, err
}

// judge records a check. A failure is the author's only if the commit beneath passes.
func (l *lane) judge(ctx context.Context, by es.Caller, r opened, c change.Change, checked change.Check) (err error) {
	j := change.Judge{Seen: c.Seen(), Check: checked, Land: r.Settings.Land}
	if !checked.Passed {
		if j.Base, err = l.checker.base(ctx, r, checked.Onto); err != nil {
			return err
		}
	} else if c.Status == change.Checking && c.Terms.Review {
		j.Review.Space = target(r, c).SpaceIn(by.Workspace)
		last, err := l.reviews.Get(ctx, by, j.Review.Space)
		if commands.Retryable(err) {
			return err
		}
		j.Review.Round = last.Round + 1
	}
	return l.decide(ctx, by, c.ID, j.Decide)
}

// runCheck is an attempt's first check, on the base as it is now.
func (l *lane) runCheck(ctx context.Context, by es.Caller, c change.Change) error {
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	stop, err := l.whenMoved(ctx, by, c, cancel)
	if err != nil {
		return err
	}
	defer stop()
	if err := l.firstCheck(running, by, c); running.Err() == nil {
		return err
	}
	return nil
}

// whenMoved calls moved once a change is no longer as it was seen, or its ticket has ended.
func (l *lane) whenMoved(ctx context.Context, by es.Caller, c change.Change, moved func()) (stop func(), _ error) {
	return background.Service{
		Name: "change " + string(c.ID),
		Wake: l.kernel.Wake(func(r es.Record) bool { return r.AggregateID() == string(c.ID) || r.AggregateID() == string(c.Ticket) }),
		Work: func(ctx context.Context) error {
			now, err := l.Get(ctx, by, c.ID)
			if err == nil && (now.Seen() != c.Seen() || es.CodeOf(l.holdTicket(ctx, by, now)) != "") {
				moved()
			}
			return err
		},
	}.Go(ctx)
}

func (l *lane) firstCheck(ctx context.Context, by es.Caller, c change.Change) error {
	r, err := l.open(ctx, by, c.Repo)
	if err != nil {
		return err
	}
	leave, err := l.checker.enter(ctx, r.ParallelChecks)
	if err != nil {
		return err
	}
	defer leave()
	base, err := r.Base(ctx, false)
	if err != nil {
		return err
	}
	s, err := l.squash(ctx, by, r, c, base.Commit)
	if err != nil {
		return err
	}
	if s.Commit == "" {
		return l.refuse(ctx, by, r, c, base, s)
	}
	switch flaws, err := r.Flaws(ctx, base.Commit, s); {
	case err != nil:
		return err
	case flaws.Uncarried != "":
		return l.decide(ctx, by, c.ID, change.Abandon{Why: flaws.Uncarried + "; its working copy is kept", Uncarried: true}.Decide)
	case len(flaws.Unresolved) > 0:
		problem := change.Problem{Cause: change.Conflict, Summary: "it leaves the marks of a conflict in its files", Detail: strings.Join(flaws.Unresolved, "\n")}
		return l.decide(ctx, by, c.ID, change.Fail{Seen: c.Seen(), Problem: problem}.Decide)
	}
	checked, err := l.check(ctx, r, c, base.Commit, s)
	if err == nil && checked.Passed {
		checked.WeakenedTests, err = l.weakenedTests(ctx, by, r, c, base.Commit, s)
	}
	if err != nil {
		return err
	}
	return l.judge(ctx, by, r, c, checked)
}

// startWait is how long a check must run to have started.
const startWait = 3 * time.Second

// noSuchTask is what task runners say of a mistyped name.
var noSuchTask = regexp.MustCompile(`No rule to make target '[\w-]+'\. +Stop|Missing script: |no such command: |does not contain recipe`)

// Probe refuses a repo whose base, setup or check cannot work, before any money is spent on it.
func (h *Handlers) Probe(ctx context.Context, by es.Caller, key id.Repo) error {
	r, err := h.open(ctx, by, key)
	if err != nil {
		return err
	}
	base, err := r.Base(ctx, true)
	if err == nil {
		err = h.probePulls(ctx, r, base)
	}
	if err != nil || r.Settings.Check == "" && r.Setup == "" {
		return err
	}
	result, err := r.Check(ctx, base.Commit, startWait)
	// A shell's statuses for a program that it cannot run or find.
	if err == nil && (result.InSetup || result.ExitCode == 126 || result.ExitCode == 127 || !result.Passed && noSuchTask.MatchString(result.Output)) {
		return es.ErrInvalid.Withf("the setup or check of %s cannot start on %s; mend it with `wardroom repo update`, where --tool-paths adds a toolchain "+
			"that is outside the system's folders. It said:\n%s", r.Name, base.Branch, es.Head(result.Output, 4<<10))
	}
	return err
}
