package operator

import (
	"github.com/wardroom-mcp/wardroom/commands/products"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/productview"
)

// Products declares the methods for work products and artifacts. The operator
// calls the tools to read one.
func Products(h *products.Handlers, v *productview.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Query(v.Products, mcpapi.Spec{Name: "product.list", Role: mcpapi.Viewer, Description: "List work products and artifacts, last updated first."}),
		mcpapi.Query(h.Diff, mcpapi.Spec{Name: "product.diff", Role: mcpapi.Viewer, Description: "Compare two revisions, as a unified diff."}),
		mcpapi.Command(h.Restore, mcpapi.Spec{Name: "product.restore", Description: "Make an old revision current, by appending a copy of it."}),
	}
}
