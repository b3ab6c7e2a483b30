package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wardroom-mcp/wardroom/cmd/internal/approver"
)

func watchCommand(e *env) *cobra.Command {
	options := approver.Options{Call: e.rpc, In: e.in, Out: e.out, Watching: func() {
		fmt.Fprintln(e.out, "Watching for calls that need your confirmation. Ctrl-C stops.")
	}}
	c := &cobra.Command{
		Use:   "watch",
		Short: "Be an approver, and answer confirmations in this terminal",
		Long: "Be an approver, and answer confirmations in this terminal.\n\n" +
			"  y      run the call once\n" +
			"  n      refuse it\n" +
			"  a      always let this caller run this tool\n" +
			"  a 8h   the same, for a time",
		Args: usage(cobra.NoArgs),
		RunE: func(c *cobra.Command, _ []string) error {
			return approver.Run(untilSignal(c.Context()), options)
		},
	}
	idFlag(c, &options.Workspace, "workspace", "Answer only for this workspace.")
	return c
}
