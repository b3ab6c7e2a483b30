package operator

import (
	"context"
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/confirmations"
	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/accessview"
)

// Confirmations declares the methods by which a person answers the gate.
func Confirmations(k *commands.Kernel, h *confirmations.Handlers, v *accessview.Queries) []mcpapi.Tool {
	in := inbox{k, commands.NewRoster(k), h, v}
	return []mcpapi.Tool{
		mcpapi.Query(in.list, mcpapi.Spec{Name: "confirmation.list", Role: mcpapi.Viewer, Description: "List the calls that wait for an answer.", Reach: mcpapi.AnyWorkspace}),
		mcpapi.Query(byID(in.show), mcpapi.Spec{Name: "confirmation.show", Role: mcpapi.Viewer, Description: "Show a confirmation with all its arguments.", Reach: mcpapi.AnyWorkspace}),
		mcpapi.Command(h.Answer, mcpapi.Spec{Name: "confirmation.answer", Role: mcpapi.Approver, Description: "Approve or reject a call.", Reach: mcpapi.AnyWorkspace}),
		mcpapi.Query(in.watch, mcpapi.Spec{
			Name:        "confirmation.watch",
			Role:        mcpapi.Approver,
			Description: "Be an approver: wait until the pending confirmations differ from those known, and list them. Call it again at once.",
			Reach:       mcpapi.AnyWorkspace,
		}),
		mcpapi.Query(in.unwatch, mcpapi.Spec{
			Name:        "confirmation.unwatch",
			Role:        mcpapi.Approver,
			Description: "Stop being an approver. To use the same watch_id again within 10 seconds, start with a wait_seconds of 0.",
			Reach:       mcpapi.Global,
		}),
	}
}

type inbox struct {
	kernel   *commands.Kernel
	roster   commands.Roster
	handlers *confirmations.Handlers
	view     *accessview.Queries
}

type confirmationList = projections.Items[accessview.Confirmation]

func (in inbox) list(ctx context.Context, by es.Caller, f accessview.ConfirmationFilter) (confirmationList, error) {
	list, err := in.view.Confirmations(ctx, by, f)
	for i := range list.Items {
		in.name(ctx, by, &list.Items[i])
	}
	return list, err
}

func (in inbox) show(ctx context.Context, by es.Caller, key id.Confirmation) (accessview.Confirmation, error) {
	c, err := in.view.Confirmation(ctx, by, key)
	if err == nil && c.ArgumentsBlob != "" {
		c.Arguments, err = in.kernel.Blob(ctx, by.In(c.WorkspaceID), c.ArgumentsBlob)
	}
	in.name(ctx, by, &c)
	return c, err
}

// name adds the agent's name. One that has been removed keeps only its id.
func (in inbox) name(ctx context.Context, by es.Caller, c *accessview.Confirmation) {
	if c.Caller.Agent != "" {
		agent, _ := in.roster.Agent(ctx, by.In(c.WorkspaceID), c.Caller.Agent)
		c.AgentName = agent.Name
	}
}

type watchID struct {
	WatchID string `json:"watch_id" max:"100" jsonschema:"Any text that is unique to this approver."`
}

type watch struct {
	watchID
	Known       []id.Confirmation `json:"known,omitempty" jsonschema:"The ids in the last answer."`
	WaitSeconds int               `json:"wait_seconds,omitempty" default:"20" clamp:"0,50"`
}

func (in inbox) watch(ctx context.Context, by es.Caller, w watch) (pending confirmationList, err error) {
	filter := accessview.ConfirmationFilter{Status: confirmation.StatusPending}
	filter.Limit, filter.MaxBytes = 500, 1<<20
	err = in.handlers.Watch(ctx, by, w.WatchID, time.Duration(w.WaitSeconds)*time.Second, func() (_ bool, err error) {
		pending, err = in.list(ctx, by, filter)
		unknown := func(c accessview.Confirmation) bool { return !slices.Contains(w.Known, c.ID) }
		return len(pending.Items) != len(w.Known) || slices.ContainsFunc(pending.Items, unknown), err
	})
	return pending, err
}

func (in inbox) unwatch(ctx context.Context, by es.Caller, w watchID) (commands.Removed, error) {
	return commands.Removal(w.WatchID), in.handlers.Unwatch(ctx, by, w.WatchID)
}
