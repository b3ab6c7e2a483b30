package operator

import (
	"context"
	"encoding/json"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/trackers"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/follow"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

// Status is the result of server.status.
type Status struct {
	Version string      `json:"version"`
	Store   string      `json:"store"`
	Head    es.Position `json:"head"`
	// Ready is false while a follower cannot go on, or there is a problem.
	Ready     bool       `json:"ready"`
	Problems  []Problem  `json:"problems"`
	Nodes     []Node     `json:"nodes"`
	Followers []Follower `json:"followers"`
	// Parked are the events that a reactor has set aside.
	Parked    []commands.Parked `json:"parked"`
	Jobs      map[string]int    `json:"jobs"`
	Approvers bool              `json:"approvers"`
	Confirm   gate.Posture      `json:"confirm"`
	Trackers  []trackers.Status `json:"trackers,omitempty"`
	Host      []Capability      `json:"host"`
}

// Problem is something wrong with a node that calls alone would not show.
type Problem struct {
	// Cause is no_signing_key or disk_full.
	Cause  string `json:"cause"`
	Detail string `json:"detail"`
}

// Node is a server that is running on the same database.
type Node struct {
	ID      string `json:"id"`
	Version string `json:"version"`
}

// Follower is a reader of the log, and how far it is behind.
type Follower struct {
	follow.Progress
	Lag es.Position `json:"lag"`
}

// Capability is something that this host can or cannot run.
type Capability struct {
	Name      string `json:"name"`
	Available bool   `json:"available"`
	// Detail says what was found, or what to install.
	Detail string `json:"detail"`
}

// Server declares the methods about the server itself.
func Server(g *gate.Gate, reactors *commands.Reactors, replay func(ctx context.Context, name string) ([]string, error), status mcpapi.Handler[struct{}, Status]) []mcpapi.Tool {
	call := func(ctx context.Context, by es.Caller, c toolCall) (toolResult, error) {
		result, err := g.CallAsOperator(ctx, by, c.Name, c.Arguments)
		return toolResult{result.JSON, result.Text}, err
	}
	rebuild := func(ctx context.Context, _ es.Caller, c rebuildRequest) (rebuilt, error) {
		names, err := replay(ctx, c.Name)
		return rebuilt{names}, err
	}
	return []mcpapi.Tool{
		mcpapi.Query(status, mcpapi.Spec{Name: "server.status", Description: "Show the store, its followers, the jobs and what this host can run.", Reach: mcpapi.Global}),
		mcpapi.Command(call, mcpapi.Spec{Name: "tool.call", Role: mcpapi.Viewer, Description: "Call a tool as the operator, which counts as confirming it.", Reach: mcpapi.AnyWorkspace, Unkeyed: true}),
		mcpapi.Command(reactors.Retry, mcpapi.Spec{Name: "reactor.retry", Description: "Give the events that reactors have parked to them again.", Reach: mcpapi.Global, Unkeyed: true}),
		mcpapi.Command(rebuild, mcpapi.Spec{Name: "projection.rebuild", Description: "Rebuild read models and this node's search indexes from the log, while the server goes on serving.", Reach: mcpapi.Global, Unkeyed: true}),
	}
}

type toolCall struct {
	Name      string          `json:"name" max:"200"`
	Arguments json.RawMessage `json:"arguments,omitempty" max:"4194304"`
}

type toolResult struct {
	Result json.RawMessage `json:"result"`
	Text   string          `json:"text,omitempty"`
}

type rebuildRequest struct {
	Name string `json:"name,omitempty" max:"100" jsonschema:"One read model or index. Without it, all."`
}

type rebuilt struct {
	Rebuilt []string `json:"rebuilt"`
}
