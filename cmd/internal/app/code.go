package app

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/spaces"
	"github.com/wardroom-mcp/wardroom/commands/workspaces"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/tools"
	"github.com/wardroom-mcp/wardroom/projections/codegraph"
	"github.com/wardroom-mcp/wardroom/projections/codegraph/syntax"
	"github.com/wardroom-mcp/wardroom/projections/workspaceview"
)

func wireCode(w *wiring) {
	v := workspaceview.New(w.models)
	w.code = codegraph.New(codegraph.Config{
		Folder:     w.indexFolder("code"),
		Parser:     syntax.Parser{},
		Embeddings: w.config.Embeddings,
		Checkouts:  codegraph.Registered(w.models),
		CopyOf:     w.folders.CopyOf,
		Admits: func(ctx context.Context, by es.Caller, key id.Space) error {
			_, err := spaces.New(w.kernel).Get(ctx, by, key)
			return err
		},
	})
	w.tools.Add("code", tools.Code(w.code)...)
	w.methods.Add("workspace", operator.Repos(workspaces.New(w.kernel, v), v, w.code)...)
	w.services = append(w.services, func(ctx context.Context, _ *Server) (func(), error) {
		closed := make(chan struct{})
		go func() {
			defer close(closed)
			w.code.Run(ctx)
		}()
		return func() { <-closed }, nil
	})
}
