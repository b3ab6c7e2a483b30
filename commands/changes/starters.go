package changes

import (
	"cmp"
	"context"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/domain/repo"
	"github.com/wardroom-mcp/wardroom/domain/work"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// maxCauses bounds the walk from one event back to the call that began it all.
const maxCauses = 1000

var errSecondPerson = es.Refusal("second_person_needed", "this repo wants a change landed by somebody who did not start its work")

// checkSecondPerson refuses whoever started a change's work, if its repo says so.
func (h *Handlers) checkSecondPerson(ctx context.Context, by es.Caller, key id.Change) error {
	c, err := h.Get(ctx, by, key)
	if err != nil {
		return err
	}
	var wanted bool
	err = h.repos.View(ctx, by, c.Repo, func(r repo.Repo) error {
		wanted = r.SecondPerson
		return nil
	})
	if err != nil || !wanted || c.Status == change.HasLanded {
		return err
	}
	started, err := h.startedBy(ctx, by, c)
	if err != nil || started.ID == "" {
		return err
	}
	return errSecondPerson.Withf("you started this work (with %s, in the event %s), and the repo wants somebody else to land it", started.Tool, started.ID)
}

// startedBy returns an event by which the caller started a change's work, if there is one: what led to the change
// or to some of its commits, or a start of the work that took its ticket. Sending it back or retrying it is not starting it.
func (h *Handlers) startedBy(ctx context.Context, by es.Caller, c change.Change) (es.Meta, error) {
	seen := map[string]bool{}
	for e, err := range h.kernel.Store.ReadStream(ctx, h.changes.Stream(by.Workspace, c.ID), 0) {
		if err != nil {
			return es.Meta{}, err
		}
		if e.Type != (change.Opened{}).EventType() && e.Type != (change.Kept{}).EventType() && e.Type != (change.Requested{}).EventType() {
			continue
		}
		if found, err := h.amongCauses(ctx, by.Person, e, h.changes.Stream(by.Workspace, c.ID), seen); err != nil || found.ID != "" {
			return found, err
		}
	}
	if c.Terms == nil || c.Terms.Work == "" {
		return es.Meta{}, nil
	}
	for e, err := range h.kernel.Store.ReadStream(ctx, h.work.Stream(by.Workspace, work.Key), 0) {
		if err != nil {
			return es.Meta{}, err
		}
		if e.Type != (work.Started{}).EventType() || personOf(e.Actor) != by.Person {
			continue
		}
		if started, err := es.Decode[work.Started](e); err != nil || string(started.ID) == c.Terms.Work {
			return e.Meta, err
		}
	}
	return es.Meta{}, nil
}

// amongCauses looks for a person in an event and in what caused it. Answers to a question, and verdicts on the change itself, do not count.
func (h *Handlers) amongCauses(ctx context.Context, who id.Person, e es.Record, own string, seen map[string]bool) (es.Meta, error) {
	for found := true; found && !seen[e.ID] && len(seen) < maxCauses; {
		seen[e.ID] = true
		verdict := e.Stream == own && e.Revision > 1 && e.Actor.Role.IsPerson() && e.Actor.Agent == ""
		if personOf(e.Actor) == who && !verdict && e.Kind() != confirmation.Events.Kind() {
			return e.Meta, nil
		}
		cause := e.Causation
		if cause == "" {
			break
		}
		through, err := eventstore.Locate(ctx, h.kernel.Store, cause)
		if err != nil {
			return es.Meta{}, err
		}
		if e, found, err = eventstore.Find(ctx, h.kernel.Store, min(through, e.Position-1), func(r es.Record) bool { return r.ID == cause }); err != nil {
			return es.Meta{}, err
		}
	}
	return es.Meta{}, nil
}

// personOf returns who is behind a token. One that was used before it had an owner was the first operator's.
func personOf(a es.Actor) id.Person {
	if a.Credential == "" || a.Role == es.RoleRun {
		return ""
	}
	return cmp.Or(a.Person, person.First)
}
