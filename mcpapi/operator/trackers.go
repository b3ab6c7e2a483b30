package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/trackers"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Trackers declares the methods for issue trackers.
func Trackers(h *trackers.Handlers) []mcpapi.Tool {
	list := func(ctx context.Context, by es.Caller, _ struct{}) (projections.Items[trackers.Status], error) {
		all, err := h.List(ctx, by)
		return projections.Whole(all), err
	}
	sync := func(ctx context.Context, by es.Caller, c trackers.Sync) (projections.Items[trackers.Status], error) {
		all, err := h.Sync(ctx, by, c)
		return projections.Whole(all), err
	}
	return []mcpapi.Tool{
		mcpapi.Command(h.Add, mcpapi.Spec{Name: "tracker.add", ServerWide: true, Description: "Keep tickets in step with GitHub Issues or Linear, both ways. " +
			"It checks the token and shows what comes in. For a tracker that is there, it changes the settings that are given."}),
		mcpapi.Query(list, mcpapi.Spec{Name: "tracker.list", Role: mcpapi.Viewer, Description: "List the trackers, with each one's progress, lag and last error."}),
		mcpapi.Command(sync, mcpapi.Spec{Name: "tracker.sync", Description: "Sync now, and not at the next poll. A sync that takes over ten seconds goes on after the answer."}),
		mcpapi.Command(byID(h.Remove), mcpapi.Spec{Name: "tracker.remove", Description: "Stop syncing a tracker. Its tickets and issues stay."}),
	}
}
