package tools

import (
	"github.com/wardroom-mcp/wardroom/commands/products"
	"github.com/wardroom-mcp/wardroom/domain/product"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/productview"
)

// Products declares the tools for work products.
func Products(h *products.Handlers, v *productview.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Command(h.Create, mcpapi.Spec{
			Name:             "create_work_product",
			Description:      "Start an empty versioned text document; fill it with save_work_product_revision. For tables, charts and diagrams use publish_artifact.",
			RequiresApproval: true,
			Additive:         true,
		}),
		mcpapi.Command(h.Save, mcpapi.Spec{
			Name:             "save_work_product_revision",
			Description:      "Save a work product's content as a new revision. A stale base_revision_id is refused with the diff that you need to merge.",
			RequiresApproval: true,
			Additive:         true,
		}),
		mcpapi.Query(v.ListProducts, mcpapi.Spec{Name: "list_work_products", Role: mcpapi.Viewer, Description: "List work products, or one ticket's, last updated first."}),
		mcpapi.Query(showing(v.Get, h.Show, current), mcpapi.Spec{
			Name:        "get_work_product",
			Role:        mcpapi.Viewer,
			Description: "Read a work product's revisions with their content, newest first, or one by revision_id. A revision with next_offset is cut: pass that as offset for more.",
		}),
	}
}

// Artifacts declares the tools for block documents.
func Artifacts(h *products.Handlers, v *productview.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Command(h.Publish, mcpapi.Spec{
			Name:        "publish_artifact",
			Description: "Publish a document of text, tables, charts, diagrams, code or data, with a card in your conversation. A bad block is dropped and reported.",
			Additive:    true,
		}),
		mcpapi.Command(h.Revise, mcpapi.Spec{
			Name:        "revise_artifact",
			Description: "Replace an artifact's blocks in a new revision, instead of publishing it again. Posts no card.",
			Additive:    true,
		}),
		mcpapi.Query(v.ListArtifacts, mcpapi.Spec{Name: "list_artifacts", Role: mcpapi.Viewer, Description: "List artifacts and other work products, last updated first."}),
		mcpapi.Query(showing(v.Artifact, h.Show, current), mcpapi.Spec{
			Name:        "get_artifact",
			Role:        mcpapi.Viewer,
			Description: "Read an artifact's blocks and plain text, now or at revision_id, with its history. With next_offset there is more: pass that as offset.",
		}),
	}
}

// current names the product, if a read starts at its current revision.
func current(in productview.One) product.ID {
	if in.Revision != "" || in.Cursor != "" {
		return ""
	}
	return in.Product
}
