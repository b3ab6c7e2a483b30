package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/objectives"
	"github.com/wardroom-mcp/wardroom/commands/runner"
	"github.com/wardroom-mcp/wardroom/commands/runs"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/run"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/runview"
)

// shownRun has its answer even when that is empty.
type shownRun struct {
	run.Run
	LastMessage string `json:"last_message"`
}

// Runs declares the methods for runs, budgets and durable goals.
func Runs(h *runs.Handlers, r *runner.Runner, o *objectives.Handlers, v *runview.Queries) []mcpapi.Tool {
	budgets := func(ctx context.Context, by es.Caller, _ struct{}) (projections.Items[runs.Budget], error) {
		all, err := h.Budgets(ctx, by)
		return projections.Whole(all), err
	}
	show := func(ctx context.Context, by es.Caller, key id.Run) (shownRun, error) {
		r, err := h.Get(ctx, by, key)
		return shownRun{r, r.LastMessage}, err
	}
	return []mcpapi.Tool{
		mcpapi.Query(v.Runs, mcpapi.Spec{Name: "run.list", Role: mcpapi.Viewer, Description: "List the runs, newest first."}),
		mcpapi.Query(byID(show), mcpapi.Spec{Name: "run.show", Role: mcpapi.Viewer, Description: "Show a run with its order, answer and cost."}),
		mcpapi.Query(r.Log, mcpapi.Spec{Name: "run.log", Role: mcpapi.Viewer, Description: "Read what a run has said and called, from an offset."}),
		mcpapi.Command(h.Stop, mcpapi.Spec{Name: "run.stop", Role: mcpapi.Approver, Description: "Take a run off the queue, or kill it and all that it started."}),
		mcpapi.Command(byID(h.Retry), mcpapi.Spec{Name: "run.retry", Description: "Queue the next attempt at a run that failed."}),
		mcpapi.Query(byID(r.Prompt), mcpapi.Spec{Name: "run.prompt", Role: mcpapi.Viewer, Description: "Show the prompt that a run was given."}),
		mcpapi.Command(h.Allow, mcpapi.Spec{Name: "run.allow", ServerWide: true, Description: "Let the workspace's runs and scripts reach a host."}),
		mcpapi.Command(h.Disallow, mcpapi.Spec{Name: "run.disallow", Description: "Take back a run.allow."}),
		mcpapi.Query(h.Reach, mcpapi.Spec{Name: "run.hosts", Role: mcpapi.Viewer, Description: "Show the hosts that runs and scripts may reach."}),
		mcpapi.Query(v.Forms, mcpapi.Spec{Name: "form.list", Role: mcpapi.Viewer, Description: "List the questions that runs are waiting on you for."}),
		mcpapi.Command(h.AnswerForm, mcpapi.Spec{Name: "form.answer", Role: mcpapi.Approver, Description: "Answer a run's questions."}),

		mcpapi.Command(h.SetBudget, mcpapi.Spec{Name: "budget.set", Description: "Set an agent's monthly budget, and resume it if the old one paused it."}),
		mcpapi.Query(budgets, mcpapi.Spec{Name: "budget.list", Role: mcpapi.Viewer, Description: "List each agent's budget and what it has spent this month."}),
		mcpapi.Query(v.Incidents, mcpapi.Spec{Name: "budget.incidents", Role: mcpapi.Viewer, Description: "List when agents reached 80% or all of their budgets."}),

		mcpapi.Query(v.Objectives, mcpapi.Spec{Name: "objective.list", Role: mcpapi.Viewer, Description: "List the goals set by /goal and /loop, newest first."}),
		mcpapi.Query(byID(o.Get), mcpapi.Spec{Name: "objective.show", Role: mcpapi.Viewer, Description: "Show a goal with its limits and summary."}),
		mcpapi.Command(byID(o.Pause), mcpapi.Spec{Name: "objective.pause", Description: "Start no further run for a goal."}),
		mcpapi.Command(o.Resume, mcpapi.Spec{Name: "objective.resume", Description: "Go on with a goal, raising its limits if need be."}),
		mcpapi.Command(byID(o.Cancel), mcpapi.Spec{Name: "objective.cancel", Description: "End a goal for good, and stop its run."}),
	}
}
