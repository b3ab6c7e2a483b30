package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
)

func versionCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print this program's version",
		Args:  usage(cobra.NoArgs),
		RunE: func(*cobra.Command, []string) error {
			if e.json {
				return terminal.JSON(e.out, map[string]string{"version": app.Version})
			}
			_, err := fmt.Fprintln(e.out, "wardroom", app.Version)
			return err
		},
	}
}
