package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
	"github.com/wardroom-mcp/wardroom/commands/access"
)

func openCommand(e *env) *cobra.Command {
	var workspace string
	c := &cobra.Command{
		Use:   "open",
		Short: "Print and open a one-time link to the web console",
		Long:  "Print a link that signs a browser in, once and within five minutes.\nOn a terminal, also open it.",
		Args:  usage(cobra.NoArgs),
		RunE: func(c *cobra.Command, _ []string) error {
			server, err := e.server()
			if err != nil {
				return err
			}
			return e.open(c.Context(), server, workspace)
		},
	}
	idFlag(c, &workspace, "workspace", "The workspace to begin in, by name or id.")
	return c
}

func (e *env) open(ctx context.Context, server remote.Client, workspace string) error {
	var start string
	if workspace != "" {
		var found struct{ ID string }
		if err := server.Call(ctx, "workspace.show", map[string]string{"id": workspace}, &found); err != nil {
			return err
		}
		start = "/" + found.ID
	}
	var link access.Link
	if err := server.Call(ctx, "console.link", nil, &link); err != nil {
		return err
	}
	address := server.URL + link.Path + start
	if e.json {
		return terminal.JSON(e.out, map[string]string{"url": address})
	}
	if _, err := fmt.Fprintln(e.out, address); err != nil || !terminal.Is(os.Stdout) {
		return err
	}
	if err := browse(address); err != nil {
		fmt.Fprintf(e.err, "Open the link in a browser within five minutes; none can be started here (%v).\n", err)
	}
	return nil
}

func browse(address string) error {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	}
	return exec.Command(opener, address).Start()
}
