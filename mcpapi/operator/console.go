package operator

import (
	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// Console declares the method behind `wardroom open`.
func Console(s access.Sessions) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Command(s.Link, mcpapi.Spec{Name: "console.link", Role: mcpapi.Auditor, Description: "Make a path that signs a browser in as you, once, within five minutes.", Reach: mcpapi.Global, Unkeyed: true}),
	}
}
