package changes

import (
	"cmp"
	"context"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/orchestration"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
	"github.com/wardroom-mcp/wardroom/domain/plan"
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

// startedBy returns an event by which the caller started a change's work, if there is one: what led to the change, to some
// of its commits or to its plan, or a start of the work that took its ticket. Sending it back or retrying it is not starting it.
func (h *Handlers) startedBy(ctx context.Context, by es.Caller, c change.Change) (es.Meta, error) {
	own := h.changes.Stream(by.Workspace, c.ID)
	origins, err := h.recordsOf(ctx, own, change.Opened{}, change.Kept{}, change.Requested{})
	if err != nil {
		return es.Meta{}, err
	}
	planned, err := h.planOf(ctx, by, c)
	if err != nil {
		return es.Meta{}, err
	}
	seen := map[string]bool{}
	for _, e := range append(origins, planned...) {
		if found, err := h.amongCauses(ctx, by.Person, e, own, seen); err != nil || found.ID != "" {
			return found, err
		}
	}
	if c.Terms == nil || c.Terms.Work == "" {
		return es.Meta{}, nil
	}
	starts, err := h.recordsOf(ctx, h.work.Stream(by.Workspace, work.Key), work.Started{})
	if err != nil {
		return es.Meta{}, err
	}
	for _, e := range starts {
		if personOf(e.Actor) != by.Person {
			continue
		}
		if started, err := es.Decode[work.Started](e); err != nil || string(started.ID) == c.Terms.Work {
			return e.Meta, err
		}
	}
	return es.Meta{}, nil
}

// planOf returns the proposals and approvals of the plan or orchestration that a change is a step of.
// The change's causes do not lead to them all: a person's approval has no cause.
func (h *Handlers) planOf(ctx context.Context, by es.Caller, c change.Change) ([]es.Record, error) {
	if c.Terms == nil || c.Terms.Step == nil {
		return nil, nil
	}
	run, err := h.pipelines.Load(ctx, by, pipeline.RunID(c.Terms.Step.Run))
	if err != nil || run.Orchestrated == "" {
		return nil, err
	}
	o, err := h.orchestrations.Load(ctx, by, orchestration.ID(run.Orchestrated))
	if err != nil {
		return nil, err
	}
	all, err := h.recordsOf(ctx, h.orchestrations.Stream(by.Workspace, o.ID), orchestration.Proposed{}, orchestration.Approved{})
	if err != nil || o.Conversation == "" {
		return all, err
	}
	plans, err := h.recordsOf(ctx, h.plans.Stream(by.Workspace, o.Conversation), plan.Submitted{})
	if err != nil {
		return nil, err
	}
	for _, e := range plans {
		if submitted, err := es.Decode[plan.Submitted](e); err != nil || submitted.ID.Orchestration() == o.ID {
			return append(all, e), err
		}
	}
	return all, nil
}

// recordsOf returns a stream's events of some types.
func (h *Handlers) recordsOf(ctx context.Context, stream string, types ...es.Typed) (all []es.Record, _ error) {
	for e, err := range h.kernel.Store.ReadStream(ctx, stream, 0) {
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(types, func(t es.Typed) bool { return t.EventType() == e.Type }) {
			all = append(all, e)
		}
	}
	return all, nil
}

// amongCauses looks for a person in an event and in what caused it. Answers to a question, and verdicts on the change itself, do not count.
func (h *Handlers) amongCauses(ctx context.Context, who id.Person, e es.Record, own string, seen map[string]bool) (es.Meta, error) {
	for found := true; found && !seen[e.ID] && len(seen) < maxCauses; {
		seen[e.ID] = true
		verdict := e.Stream == own && e.Revision > 1 && e.Actor.Role.IsPerson() && e.Actor.Agent == ""
		if !verdict && e.Kind() != confirmation.Events.Kind() {
			if behind, err := h.isBehind(ctx, who, e.Actor); err != nil || behind {
				return e.Meta, err
			}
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

// isBehind reports whether a person owns an actor's token, or made it.
func (h *Handlers) isBehind(ctx context.Context, who id.Person, a es.Actor) (behind bool, err error) {
	if owner := personOf(a); owner == "" || owner == who {
		return owner != "", nil
	}
	err = h.credentials.View(ctx, es.Caller{}, a.Credential, func(c credential.Credential) error {
		behind = c.Maker == who
		return nil
	})
	return behind, err
}

// personOf returns who owns a token. One that was used before it had an owner was the first operator's.
func personOf(a es.Actor) id.Person {
	if a.Credential == "" || a.Role == es.RoleRun {
		return ""
	}
	return cmp.Or(a.Person, person.First)
}
