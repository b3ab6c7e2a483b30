package cli

import (
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

func pipelineSaveCommand(e *env) *cobra.Command {
	var params struct {
		Source    string `json:"source"`
		Workspace string `json:"workspace_id,omitempty"`
	}
	c := &cobra.Command{
		Use:   "save FILE",
		Short: "Save a template from a YAML or JSON file, or its next version",
		Args:  usage(cobra.ExactArgs(1)),
		RunE: func(c *cobra.Command, words []string) error {
			source, err := readFile(words[0])
			if err != nil {
				return err
			}
			if !utf8.Valid(source) {
				return fmt.Errorf("%s is not UTF-8; save it in that encoding", words[0])
			}
			params.Source = string(source)
			var saved json.RawMessage
			if err := e.rpc(c.Context(), "pipeline.save", params, &saved); err != nil {
				return fmt.Errorf("%s: %w", words[0], err)
			}
			return e.print(saved)
		},
	}
	idFlag(c, &params.Workspace, "workspace", workspaceHelp)
	return c
}
