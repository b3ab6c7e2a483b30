package app

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/runner"
	"github.com/wardroom-mcp/wardroom/commands/skills"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/run"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/tools"
	"github.com/wardroom-mcp/wardroom/projections"
)

func wireSkills(w *wiring) {
	h := skills.New(w.kernel, w.config.Data, w.github, w.config.Model)
	w.tools.Add("skills", tools.Skills(h)...)
	w.methods.Add("skills", operator.Skills(h)...)
	w.runner.Sections = append(w.runner.Sections, runner.Section{Title: "Skills", Text: func(ctx context.Context, by es.Caller, r run.Run, _ string) (string, error) {
		return h.Prompt(ctx, by, r.Agent)
	}})
	w.services = append(w.services, func(ctx context.Context, _ *Server) (func(), error) {
		all, err := projections.One[struct{ IDs []id.Workspace }](ctx, w.models, nil, `SELECT array_agg(id) AS ids FROM workspaces`)
		if err != nil {
			return nil, err
		}
		return h.Watch(ctx, all.IDs), nil
	})
}
