package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/memories"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/memory"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/memoryview"
)

// Memory declares the methods for facts and grants.
func Memory(h *memories.Handlers, v *memoryview.Queries, briefer memoryview.Briefer) []mcpapi.Tool {
	hot := func(ctx context.Context, by es.Caller, in ofAgent) (projections.Items[memory.Item], error) {
		items, err := h.HotItems(ctx, by, in.AgentID)
		return projections.Whole(items), err
	}
	brief := func(ctx context.Context, by es.Caller, in briefRequest) (briefText, error) {
		briefing, err := briefer.Brief(ctx, by, in.AgentID, in.Task)
		return briefText{briefing.Markdown()}, err
	}
	return []mcpapi.Tool{
		mcpapi.Command(h.Import, mcpapi.Spec{Name: "memory.import", Description: "Add a batch of another program's facts, for `wardroom import`."}),
		mcpapi.Query(v.Records, mcpapi.Spec{Name: "fact.list", Role: mcpapi.Viewer, Description: "List facts, newest first."}),
		mcpapi.Query(byID(v.Record), mcpapi.Spec{Name: "fact.show", Role: mcpapi.Viewer, Description: "Show a fact."}),
		mcpapi.Query(v.Chain, mcpapi.Spec{Name: "fact.history", Role: mcpapi.Viewer, Description: "Show a fact's whole chain: who replaced what, by what, when and why."}),
		mcpapi.Command(h.Restore, mcpapi.Spec{Name: "fact.restore", Description: "Undo a supersession. The fact that replaced it stays active."}),
		mcpapi.Command(h.Grant, mcpapi.Spec{Name: "memory.grant", Description: "Set a role's access to a domain, in every repo."}),
		mcpapi.Query(v.Grants, mcpapi.Spec{Name: "memory.grants", Role: mcpapi.Viewer, Description: "List the grants that were set. A role without one may write."}),
		mcpapi.Query(v.Beliefs, mcpapi.Spec{Name: "memory.beliefs", Role: mcpapi.Viewer, Description: "List what the last harmonisation found several facts to agree on."}),
		mcpapi.Query(hot, mcpapi.Spec{Name: "memory.hot", Role: mcpapi.Viewer, Description: "List an agent's hot items."}),
		mcpapi.Query(brief, mcpapi.Spec{Name: "memory.brief", Role: mcpapi.Viewer, Description: "Show the memory that an agent's prompt gets for a task."}),
	}
}

type ofAgent struct {
	AgentID id.Agent `json:"agent_id"`
}

type briefRequest struct {
	AgentID id.Agent `json:"agent_id"`
	Task    string   `json:"task,omitempty"`
}

type briefText struct {
	Text string `json:"text"`
}
