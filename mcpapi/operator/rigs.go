package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/rigs"
	"github.com/wardroom-mcp/wardroom/commands/rigs/driver"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/rig"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/rigview"
)

// Rigs declares the methods for rigs. The operator drives one with the tools.
func Rigs(h *rigs.Handlers, v *rigview.Queries) []mcpapi.Tool {
	closeRig := func(ctx context.Context, by es.Caller, key rig.ID) (rigs.State, error) {
		return h.Close(ctx, by, rig.Close{RigID: key})
	}
	probe := func(ctx context.Context, _ es.Caller, _ struct{}) (projections.Items[driver.Probe], error) {
		return projections.Whole(h.Probes(ctx)), nil
	}
	return []mcpapi.Tool{
		mcpapi.Query(probe, mcpapi.Spec{Name: "rig.probe", Description: "Show which backend each kind of rig gets on this node, or what is missing."}),
		mcpapi.Query(v.Items, mcpapi.Spec{Name: "rig.list", Role: mcpapi.Viewer, Description: "List rigs, newest first."}),
		mcpapi.Query(v.Actions, mcpapi.Spec{Name: "rig.log", Description: "List what was done on a rig."}),
		mcpapi.Command(h.Open, mcpapi.Spec{Name: "rig.open", Description: "Open an extra rig, which calls reach only by its id.", Unkeyed: true}),
		mcpapi.Command(h.Watch, mcpapi.Spec{Name: "rig.watch", Description: "Get a picture of a rig, and keep it from going idle.", Unkeyed: true}),
		mcpapi.Query(h.LastPicture, mcpapi.Spec{Name: "rig.picture", Description: "Get the last screenshot of a rig, also of a parked or closed one."}),
		mcpapi.Command(h.Take, mcpapi.Spec{Name: "rig.take", Description: "Take over a rig. Until it is released, others can only look."}),
		mcpapi.Command(h.Release, mcpapi.Spec{Name: "rig.release", Description: "End a take-over."}),
		mcpapi.Command(byID(closeRig), mcpapi.Spec{Name: "rig.close", Description: "Destroy a rig, whoever holds it."}),
		mcpapi.Command(h.SetEgress, mcpapi.Spec{Name: "rig.allow", ServerWide: true, Description: "Replace the hosts that browsers may reach. An open one that was given a host that is now left out is closed."}),
		mcpapi.Query(h.Egress, mcpapi.Spec{Name: "rig.hosts", Role: mcpapi.Viewer, Description: "Show the hosts that browsers may reach."}),
	}
}
