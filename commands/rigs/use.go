package rigs

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/rig"
)

// actionLimit is above every limit that a backend has of its own.
const actionLimit = 150 * time.Second

var (
	errBooting   = es.Refusal("rig_booting", "the rig is still booting")
	errElsewhere = es.Refusal("rig_elsewhere", "the rig runs on another node")
)

// Use carries out one action, on a rig that it opens if need be.
func (h *Handlers) Use(ctx context.Context, by es.Caller, use rig.Use) (Result, error) {
	action, err := use.Check()
	if err != nil {
		return Result{}, err
	}
	entry := id.Hash(by.Call)
	if by.Repeatable {
		if earlier, err := h.acts.Load(ctx, by, entry); !errors.Is(err, es.ErrNotFound) {
			return repeated(earlier, use.Kind().Surface, err)
		}
	}
	started := rig.ActionStarted{Verb: action.Verb, Arguments: action.Logged()}
	if action.Path != "" {
		var done func()
		action.Path, done, err = h.installable(ctx, by, cmp.Or(by.Space, use.Where().SpaceID), action.Path)
		defer done()
		if err != nil {
			return Result{}, err
		}
	}
	r, opened, err := h.find(ctx, by, use.Where(), use.Kind())
	if err != nil {
		return Result{}, err
	}
	var outcome driver.Outcome
	err = h.drive(ctx, by, r, action, func(ctx context.Context, l *live) (err error) {
		outcome, err = h.logged(ctx, by, l, entry, started, action)
		return err
	})
	if err != nil {
		return Result{}, about(r, err)
	}
	if opened {
		outcome.Summary = "opened a new rig; " + cmp.Or(outcome.Summary, action.Verb+" done")
	}
	result, err := present(r, action, outcome)
	h.keep(r.ID, result.Picture)
	return result, err
}

// Watch returns a person's view of a rig, and keeps it from going idle. Viewers
// call it often, so it is not logged.
func (h *Handlers) Watch(ctx context.Context, by es.Caller, c One) (Picture, error) {
	r, err := h.reach(ctx, by, c.ID)
	if err != nil {
		return Picture{}, err
	}
	look := rig.Action{Verb: "screenshot"}
	var outcome driver.Outcome
	err = h.drive(ctx, by, r, look, func(ctx context.Context, l *live) (err error) {
		l.looked.Store(h.kernel.Now().UnixNano())
		outcome, err = l.act(ctx, look)
		return err
	})
	if err != nil {
		return Picture{}, about(r, err)
	}
	picture, err := encode(outcome.Picture, false)
	h.keep(r.ID, picture)
	return picture, err
}

// drive calls do with the rig booted, awake and to itself.
func (h *Handlers) drive(ctx context.Context, by es.Caller, r rig.Rig, a rig.Action, do func(context.Context, *live) error) error {
	l := h.live(r.ID)
	if l == nil {
		return h.absent(ctx, by, r)
	}
	select {
	case <-l.booted:
	case <-l.gone:
		return h.absent(ctx, by, r)
	case <-time.After(h.options.BootWait):
		return errBooting.Withf("it is still booting (%s), and nothing was done; repeat the call", l.step.Load())
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case l.turn <- struct{}{}:
		defer l.endTurn()
	case <-l.gone:
		return h.absent(ctx, by, r)
	case <-ctx.Done():
		return ctx.Err()
	}
	r, err := h.recent(ctx, by, r.ID)
	if err != nil {
		return err
	}
	if err := r.Allows(by.Actor, a); err != nil {
		return err
	}
	// A client that hangs up must not leave a key held down, or the log unfinished.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.patience(actionLimit+recordLimit))
	defer cancel()
	defer func() { l.used.Store(h.kernel.Now().UnixNano()) }()
	if l.paused {
		if err := l.machine.Pause(ctx, false); err != nil {
			return driver.ErrAction.Withf("it could not be woken; close it with rig_close")
		}
		l.paused = false
	}
	note := func() (err error) {
		if now := (rig.Running{Display: l.machine.Display().String()}); r.Status != rig.StatusReady || r.Display != now.Display {
			r, err = h.rigs.Update(ctx, commands.NewStep(by), r.ID, now.Decide)
		}
		return err
	}
	if err := note(); err != nil {
		return err
	}
	err = do(ctx, l)
	noted := note() // a failed action is a use too
	return cmp.Or(err, noted)
}

// absent says why a rig has no machine on this node.
func (h *Handlers) absent(ctx context.Context, by es.Caller, r rig.Rig) (err error) {
	if r.Node == h.node.ID {
		if _, err = h.rigs.Update(ctx, commands.NewStep(by), r.ID, lost.Decide); err != nil {
			return err
		}
	}
	if r, err = h.rigs.Update(ctx, commands.NewStep(by), r.ID, rig.Report); err != nil {
		return err
	}
	return cmp.Or[error](r.Usable(), errElsewhere.Withf("it runs on the node at %s; call that node, or close it with rig_close and repeat the call", r.NodeURL))
}

func (h *Handlers) logged(ctx context.Context, by es.Caller, l *live, entry string, started rig.ActionStarted, a rig.Action) (driver.Outcome, error) {
	record := func(e es.Event[rig.Act]) commands.Decider[rig.Act] {
		return func(rig.Act) ([]es.Event[rig.Act], error) { return []es.Event[rig.Act]{e}, nil }
	}
	l.sequence++
	started.Rig, started.Sequence = l.id, l.sequence
	if _, err := h.acts.Create(ctx, by, entry, record(started)); err != nil {
		return driver.Outcome{}, err
	}
	began := time.Now()
	outcome, err := l.act(ctx, a)
	finished := rig.ActionFinished{Outcome: cmp.Or(es.CodeOf(err), rig.Succeeded), Millis: time.Since(began).Milliseconds()}
	var survey sync.WaitGroup
	if err == nil && outcome.Survey != nil {
		survey.Go(func() {
			ctx, cancel := context.WithTimeout(l.ctx, l.patience(recordLimit))
			defer cancel()
			outcome.Survey(ctx, &outcome)
		})
	}
	_, recordErr := h.acts.Change(ctx, by.Step("finish"), entry, record(finished))
	survey.Wait()
	return outcome, cmp.Or(recordErr, err)
}

// act returns only refusals.
func (l *live) act(ctx context.Context, a rig.Action) (driver.Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, l.patience(actionLimit))
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	outcome, err := l.machine.Act(ctx, a)
	switch {
	case err == nil || es.CodeOf(err) != "":
		return outcome, err
	case l.ctx.Err() != nil:
		return outcome, rig.ErrGone.Withf("it ended during %s; leave rig_id out to open a new one", a.Verb)
	}
	return outcome, driver.ErrAction.Withf("%s failed:\n%s", a.Verb, rig.Fence("error", err.Error()))
}
