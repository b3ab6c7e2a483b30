package notify

import (
	"context"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/approval"
	"github.com/wardroom-mcp/wardroom/domain/call"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/form"
	"github.com/wardroom-mcp/wardroom/domain/heartbeat"
	"github.com/wardroom-mcp/wardroom/domain/orchestration"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
	"github.com/wardroom-mcp/wardroom/domain/plan"
	"github.com/wardroom-mcp/wardroom/domain/run"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/domain/workload"
)

const (
	// attempts span about two days, with River's wait of n⁴ seconds after the nth.
	attempts = 16
	// quiet is how long a trouble that an agent can repeat at will is told only once.
	quiet = 15 * time.Minute
)

// Reactor queues a notice for each event that needs a person. It runs without
// a webhook too, so that setting one up does not send the past.
func (w *Notifier) Reactor() *commands.Reactor {
	stream := func(m es.Meta, matters bool) (string, bool) { return m.AggregateID(), matters }
	return commands.NewReactor("notify",
		on(w, "confirmation", "A call waits for your confirmation: wardroom confirmation show %s", 0,
			func(m es.Meta, e confirmation.Requested) (string, bool) {
				return string(e.ID), !m.Actor.Role.IsPerson()
			}),
		on(w, "no_approver", "A call by %s needed confirmation, and nobody was watching: wardroom confirmation watch", quiet,
			func(m es.Meta, e call.Refused) (string, bool) {
				return m.Actor.Principal(), e.Code == confirmation.ErrNoApprover.Code
			}),
		on(w, "approval", "An approval waits for you: wardroom approval show %s", 0,
			func(m es.Meta, _ approval.Requested) (string, bool) { return stream(m, true) }),
		on(w, "question", "An agent has questions for you (%s): wardroom form list", 0,
			func(_ es.Meta, e form.Opened) (string, bool) { return string(e.ID), true }),
		on(w, "plan", "A plan waits for you: wardroom plan show %s", 0,
			func(_ es.Meta, e plan.Submitted) (string, bool) { return string(e.ID), true }),
		on(w, "orchestration", "An orchestration waits for you: wardroom orchestration show %s", 0,
			func(m es.Meta, e orchestration.Proposed) (string, bool) {
				return string(e.ID), !m.Actor.Role.IsPerson()
			}),
		on(w, "budget", "The agent %s is near or at its budget: wardroom budget incidents", 0,
			func(_ es.Meta, e workload.ThresholdCrossed) (string, bool) { return string(e.Agent), true }),
		on(w, "agent_stuck", "The agent %s says that it is stuck.", quiet,
			func(m es.Meta, e heartbeat.Changed) (string, bool) { return stream(m, e.Status == "stuck") }),
		on(w, "ticket_failed", "A ticket has failed: wardroom ticket show %s", 0,
			func(m es.Meta, _ ticket.Failed) (string, bool) { return stream(m, !m.Actor.Role.IsPerson()) }),
		on(w, "run_failed", "A run has failed: wardroom run show %s", 0,
			func(_ es.Meta, e run.Completed) (string, bool) { return string(e.Run), e.Status == run.Failed }),
		on(w, "change_ready", "A change waits for you: wardroom change show %s", 0,
			func(m es.Meta, _ change.BecameReady) (string, bool) { return stream(m, true) }),
		on(w, "change_proposed", "A pull request waits for you: wardroom change show %s", 0,
			func(m es.Meta, e change.Proposed) (string, bool) { return stream(m, e.Attempt > 0) }),
		on(w, "change_abandoned", "A change was abandoned: wardroom change show %s", 0,
			func(m es.Meta, e change.Abandoned) (string, bool) { return stream(m, !e.Quiet) }),
		on(w, "work_stalled", "Work cannot go on (%s): wardroom work status", quiet,
			func(_ es.Meta, e change.Stalled) (string, bool) { return string(e.Obstacle), true }),
		on(w, "pipeline_failed", "A pipeline has failed: wardroom pipeline show %s", 0,
			func(m es.Meta, e pipeline.Ended) (string, bool) { return stream(m, e.Status == pipeline.Failed) }),
	)
}

// on declares a type of notice. about returns its subject, and whether the event matters.
func on[E es.Typed](w *Notifier, kind, text string, once time.Duration, about func(es.Meta, E) (string, bool)) commands.Rule {
	return commands.When(func(_ context.Context, r *commands.Reaction, m es.Meta, e E) error {
		if subject, matters := about(m, e); matters && w.poster != nil {
			n := Notice{m.ID, kind, m.At, m.Workspace, subject, m.Actor.Agent, fmt.Sprintf(text, subject)}
			r.Enqueue(n, &river.InsertOpts{MaxAttempts: attempts, UniqueOpts: river.UniqueOpts{ByArgs: once > 0, ByPeriod: once}})
		}
		return nil
	})
}
