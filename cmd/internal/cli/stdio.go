package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/wardroom-mcp/wardroom/cmd/internal/stdio"
)

func stdioCommand(e *env) *cobra.Command {
	var toolsets []string
	c := &cobra.Command{
		Use:   "stdio",
		Short: "Serve MCP on standard input and output, forwarding to the server",
		Long: "Serve MCP on standard input and output, for a client that cannot speak HTTP.\n\n" +
			"Give it a token in WARDROOM_TOKEN. Without one it uses the operator's, which reaches every workspace.",
		Args: usage(cobra.NoArgs),
		RunE: func(c *cobra.Command, _ []string) error {
			route, err := mcpRoute(toolsets)
			if err != nil {
				return err
			}
			return stdio.Serve(c.Context(), e.in, os.Stdout, route, e.server)
		},
	}
	toolsetsFlag(c, &toolsets)
	return c
}
