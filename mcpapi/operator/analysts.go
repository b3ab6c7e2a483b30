package operator

import (
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Analysts declares the methods for the logins of the analytics schema.
func Analysts(a projections.Analysts) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Command(a.Create, mcpapi.Spec{Name: "analyst.create", ServerWide: true, Description: "Make a read-only Postgres login for the analytics schema. Its connection string is shown only this once.", Reach: mcpapi.AnyWorkspace, Unkeyed: true}),
		mcpapi.Query(a.List, mcpapi.Spec{Name: "analyst.list", Description: "List the analytics logins.", Reach: mcpapi.AnyWorkspace}),
		mcpapi.Command(a.Remove, mcpapi.Spec{Name: "analyst.remove", Description: "Drop an analytics login.", Reach: mcpapi.Global, Unkeyed: true}),
	}
}
