package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/notify"
	"github.com/wardroom-mcp/wardroom/commands/reservations"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Teamwork declares the methods for reservations and the outbound webhook.
func Teamwork(h *reservations.Handlers, hook *notify.Notifier) []mcpapi.Tool {
	list := func(ctx context.Context, by es.Caller, f reservations.Filter) (projections.Items[reservations.Held], error) {
		held, err := h.List(ctx, by, f)
		return projections.Whole(held), err
	}
	return []mcpapi.Tool{
		mcpapi.Query(list, mcpapi.Spec{Name: "reservation.list", Role: mcpapi.Viewer, Description: "List the standing file reservations."}),
		mcpapi.Command(h.Release, mcpapi.Spec{Name: "reservation.release", Description: "End an agent's file reservations."}),
		mcpapi.Command(hook.Test, mcpapi.Spec{
			Name: "notify.test", Description: "Send a test to the webhook of --notify-url, once.", Reach: mcpapi.Global, Unkeyed: true,
		}),
	}
}
