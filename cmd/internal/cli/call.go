package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
)

func callCommand(e *env) *cobra.Command {
	var params struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
		Workspace string          `json:"workspace_id,omitempty"`
	}
	c := &cobra.Command{
		Use:   "call TOOL [JSON | -]",
		Short: "Call an agents' tool as the operator",
		Long:  "Call an agents' tool as the operator, which counts as confirming it.\nThe arguments are one JSON object; - reads it from standard input.",
		Example: `  wardroom call create_ticket '{"title": "Fix the login page"}'` + "\n" +
			"  wardroom call list_my_tools",
		Args: usage(cobra.RangeArgs(1, 2)),
		RunE: func(c *cobra.Command, words []string) (err error) {
			params.Name = words[0]
			if params.Arguments, err = e.toolArguments(words[1:]); err != nil {
				return err
			}
			var reply struct {
				Result json.RawMessage
				Text   string
			}
			stop := terminal.Progress(os.Stderr, params.Name)
			err = e.rpc(c.Context(), "tool.call", params, &reply)
			stop()
			switch {
			case err != nil:
				return err
			case e.json || reply.Text == "":
				return terminal.JSON(e.out, reply.Result)
			}
			_, err = fmt.Fprintln(e.out, strings.TrimRight(reply.Text, "\n"))
			return err
		},
	}
	idFlag(c, &params.Workspace, "workspace", workspaceHelp)
	return c
}

func (e *env) toolArguments(words []string) (json.RawMessage, error) {
	if len(words) == 0 {
		return json.RawMessage("{}"), nil
	}
	document := []byte(words[0])
	if words[0] == "-" {
		var err error
		if document, err = readInput("standard input", e.in); err != nil {
			return nil, fmt.Errorf("read the arguments: %w", err)
		}
	}
	if err := json.Unmarshal(document, new(terminal.Record)); err != nil {
		return nil, fmt.Errorf(`the arguments must be one JSON object, quoted for the shell as in '{"title": "x"}': %w`, err)
	}
	return bytes.TrimSpace(document), nil
}
