package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands"
	list "github.com/wardroom-mcp/wardroom/domain/bridge"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/bridge"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Bridges declares the methods for other MCP servers.
func Bridges(b *bridge.Bridges) []mcpapi.Tool {
	add := func(ctx context.Context, by es.Caller, c list.Add) (bridge.Status, error) {
		return b.Add(ctx, by, c)
	}
	all := func(ctx context.Context, by es.Caller, _ struct{}) (projections.Items[bridge.Status], error) {
		statuses, err := b.List(ctx, by.Workspace)
		return projections.Whole(statuses), err
	}
	turn := func(disabled bool) mcpapi.Handler[list.Named, bridge.Status] {
		return func(ctx context.Context, by es.Caller, c list.Named) (bridge.Status, error) {
			return b.Change(ctx, by, c.Name, c.Switch(disabled))
		}
	}
	remove := func(ctx context.Context, by es.Caller, c list.Named) (commands.Removed, error) {
		_, err := b.Change(ctx, by, c.Name, c.Remove)
		return commands.Removal(c.Name), err
	}
	return []mcpapi.Tool{
		mcpapi.Command(add, mcpapi.Spec{Name: "bridge.add", ServerWide: true, Description: "Serve another MCP server's tools to one workspace through the gate, or replace its settings.", Reach: mcpapi.AnyWorkspace}),
		mcpapi.Query(all, mcpapi.Spec{Name: "bridge.list", Description: "List the bridged servers, and whether this node reaches them.", Reach: mcpapi.AnyWorkspace}),
		mcpapi.Command(turn(true), mcpapi.Spec{Name: "bridge.disable", Description: "Disconnect a bridged server, and keep its settings.", Reach: mcpapi.Global}),
		mcpapi.Command(turn(false), mcpapi.Spec{Name: "bridge.enable", Description: "Connect a disabled server again.", Reach: mcpapi.Global}),
		mcpapi.Command(remove, mcpapi.Spec{Name: "bridge.remove", Description: "Disconnect and forget a bridged server.", Reach: mcpapi.Global}),
	}
}
