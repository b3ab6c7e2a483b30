package operator

import (
	"context"
	"maps"
	"slices"

	"github.com/wardroom-mcp/wardroom/commands/orchestrations"
	"github.com/wardroom-mcp/wardroom/commands/pipelines"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/pipelineview"
)

// Plans declares the methods for plans, orchestrations and playbooks.
func Plans(h *orchestrations.Handlers, v *pipelineview.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Query(v.List("plan"), mcpapi.Spec{Name: "plan.list", Role: mcpapi.Viewer, Description: "List the plans, newest first."}),
		mcpapi.Query(byID(h.Plan), mcpapi.Spec{Name: "plan.show", Role: mcpapi.Viewer, Description: "Show a plan."}),
		mcpapi.Command(h.ApprovePlan, mcpapi.Spec{Name: "plan.approve", Role: mcpapi.Approver, Description: "Approve a plan, which then runs as an orchestration."}),
		mcpapi.Command(h.RejectPlan, mcpapi.Spec{Name: "plan.reject", Role: mcpapi.Approver, Description: "Turn a plan down."}),

		mcpapi.Query(v.List("orchestration"), mcpapi.Spec{Name: "orchestration.list", Role: mcpapi.Viewer, Description: "List the orchestrations, newest first."}),
		mcpapi.Query(byID(h.Get), mcpapi.Spec{Name: "orchestration.show", Role: mcpapi.Viewer, Description: "Show an orchestration's latest revision."}),
		mcpapi.Command(h.Approve, mcpapi.Spec{Name: "orchestration.approve", Role: mcpapi.Approver, Description: "Approve the revision that you read: hire, file its tickets and run it."}),
		mcpapi.Command(byID(h.Cancel), mcpapi.Spec{Name: "orchestration.cancel", Role: mcpapi.Approver, Description: "Turn an orchestration down, or stop it."}),

		mcpapi.Query(v.List("playbook"), mcpapi.Spec{Name: "playbook.list", Role: mcpapi.Viewer, Description: "List the playbooks."}),
		mcpapi.Query(h.Playbook, mcpapi.Spec{Name: "playbook.show", Role: mcpapi.Viewer, Description: "Show a version of a playbook."}),
	}
}

type templateName struct {
	ID string `json:"template_id" max:"100"`
}

// Pipelines declares the methods for templates, their runs and triggers.
func Pipelines(h *pipelines.Handlers, v *pipelineview.Queries) []mcpapi.Tool {
	templates := func(ctx context.Context, by es.Caller, _ struct{}) (projections.Items[pipelines.Summary], error) {
		library, err := h.Library(ctx, by)
		var all []pipelines.Summary
		for _, key := range slices.Sorted(maps.Keys(library.Templates)) {
			all = append(all, pipelines.Summarize(library.Templates[key]))
		}
		return projections.Whole(all), err
	}
	template := func(ctx context.Context, by es.Caller, name templateName) (pipeline.Template, error) {
		library, err := h.Library(ctx, by)
		if err != nil {
			return pipeline.Template{}, err
		}
		return library.Template(name.ID)
	}
	triggers := func(ctx context.Context, by es.Caller, _ struct{}) (projections.Items[pipelines.TriggerSet], error) {
		library, err := h.Library(ctx, by)
		var all []pipelines.TriggerSet
		for _, key := range slices.Sorted(maps.Keys(library.Triggers)) {
			all = append(all, pipelines.TriggerSet{ID: key, Setting: library.Triggers[key].Setting})
		}
		return projections.Whole(all), err
	}
	resume := func(ctx context.Context, by es.Caller, key pipeline.RunID) (pipeline.Run, error) {
		return h.Release(ctx, by, key)
	}
	return []mcpapi.Tool{
		mcpapi.Command(h.Save, mcpapi.Spec{Name: "pipeline.save", Description: "Save a template, or its next version."}),
		mcpapi.Query(templates, mcpapi.Spec{Name: "pipeline.list", Role: mcpapi.Viewer, Description: "List the templates."}),
		mcpapi.Query(template, mcpapi.Spec{Name: "pipeline.template", Description: "Show a template, in a form that save accepts."}),
		mcpapi.Command(reporting(h.StartByHand), mcpapi.Spec{Name: "pipeline.start", Description: "Start a template that has a manual trigger."}),
		mcpapi.Query(v.List("run"), mcpapi.Spec{Name: "pipeline.runs", Role: mcpapi.Viewer, Description: "List the runs, newest first."}),
		mcpapi.Query(reporting(byID(h.Get)), mcpapi.Spec{Name: "pipeline.show", Role: mcpapi.Viewer, Description: "Show a run: its steps, state and cost."}),
		mcpapi.Command(reporting(byID(h.Cancel)), mcpapi.Spec{Name: "pipeline.cancel", Description: "Stop a run."}),
		mcpapi.Command(reporting(byID(resume)), mcpapi.Spec{Name: "pipeline.resume", Description: "Let a run that drift has paused go on."}),

		mcpapi.Command(h.SetTrigger, mcpapi.Spec{Name: "trigger.set", HostArgs: []string{"secret_env"}, Description: "Start a template on an event, a schedule or a webhook, or allow a start by hand.", Unkeyed: true}),
		mcpapi.Query(triggers, mcpapi.Spec{Name: "trigger.list", Description: "List the triggers."}),
		mcpapi.Command(byID(h.RemoveTrigger), mcpapi.Spec{Name: "trigger.remove", Description: "Remove a trigger."}),
	}
}

// runReport is a run without its template.
type runReport struct {
	ID       pipeline.RunID  `json:"id"`
	Template string          `json:"template_id"`
	Version  int             `json:"version"`
	Status   pipeline.Status `json:"status"`
	Error    string          `json:"error,omitempty"`
	pipeline.Spent
	Steps   map[string]pipeline.Progress `json:"steps"`
	State   pipeline.Values              `json:"state"`
	Payload pipeline.Values              `json:"payload"`
	// Definition is the run's own copy of its template, which the console draws.
	Definition pipeline.Template `json:"-"`
}

func reporting[I any](handler mcpapi.Handler[I, pipeline.Run]) mcpapi.Handler[I, runReport] {
	return func(ctx context.Context, by es.Caller, in I) (runReport, error) {
		r, err := handler(ctx, by, in)
		return runReport{r.ID, r.Template.ID, r.Template.Version, r.Status, r.Error, r.Spent, r.Steps, r.State, r.Payload, r.Template}, err
	}
}
