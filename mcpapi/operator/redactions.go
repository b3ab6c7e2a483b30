package operator

import (
	"github.com/wardroom-mcp/wardroom/commands/redactions"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// Redactions declares the method that takes text out of the log.
func Redactions(h *redactions.Handlers) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Command(h.Redact, mcpapi.Spec{Name: "event.redact", Description: "Blank text in an event, and its copies, for good. Try --dry-run first.", Reach: mcpapi.AnyWorkspace, Unkeyed: true}),
	}
}
