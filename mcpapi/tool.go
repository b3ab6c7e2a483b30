// Package mcpapi declares tools and operator methods as values. Schema,
// validation, gate, CLI command and reference docs all come from one declaration.
package mcpapi

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/mcpapi/args"
)

// Arguments that the gate adds or fills. Inputs never declare the first two.
const (
	WorkspaceArg    = "workspace_id"
	KeyArg          = "idempotency_key"
	SpaceArg        = "space_id"
	ConversationArg = "conversation_id"
)

// Reach says how a tool relates to workspaces.
type Reach int

const (
	// InWorkspace tools need one, from the caller's scope or workspace_id.
	InWorkspace Reach = iota
	// AnyWorkspace tools take one if there is one.
	AnyWorkspace
	// Global tools have no workspace_id argument. The caller's Workspace is
	// still its scope's, if it has one.
	Global
)

// Spec is what a declaration says beyond its handler's types.
type Spec struct {
	Name string
	// Description tells a model when to use this tool and not its neighbour.
	Description      string
	Actions          []policy.Action
	RequiresApproval bool
	Reach            Reach
	// Role is the least with which a person may call it: admin, if it is left out. A Global
	// one that names a lower role is open to that role in any workspace, and must heed Caller.Within.
	Role person.Role
	// ServerWide keeps it from the admin of one workspace, because it reaches the host's files, programs or secrets.
	ServerWide bool
	// HostArgs are the arguments of a method that do so. Only an admin of the server gives one a value.
	HostArgs []string
	// Additive says that a command only adds, and overwrites or ends nothing.
	Additive bool
	// Idempotent says that repeating a command changes nothing more.
	Idempotent bool
	// OpenWorld says that the tool reaches beyond the server.
	OpenWorld bool
	// Replayable says that a command works its first result out again from its events. A call with a key
	// that makes one change is then answered before its outcome is recorded, which saves a commit.
	Replayable bool
	// SpaceAlias says that conversation_id is an older name for space_id.
	SpaceAlias bool
	// OneRun refuses a caller with no space whose agent has several runs in
	// progress, where other tools take the newest.
	OneRun bool
	// Unkeyed says that an operator's command takes no idempotency key, as when
	// its result is a secret that must not be stored.
	Unkeyed bool
	// OptIn keeps the tool out of the default list: a client names its toolset.
	OptIn bool
}

// Tool is an MCP tool or an operator method.
type Tool struct {
	Spec
	// Toolset is the family under which the registry lists it.
	Toolset string
	// Remote is set for a bridged tool, whose input is the caller's JSON as sent.
	Remote *Remote
	// Workspace, if set, is the only one that sees the tool, and every call runs in it.
	Workspace id.Workspace
	Mutates   bool
	Input     *args.Schema
	Output    reflect.Type
	// Run takes the input that Input.Decode returned.
	Run func(ctx context.Context, by es.Caller, input any) (any, error)
	// Human, if set, says why a person must confirm this input. See WithHuman.
	Human func(ctx context.Context, by es.Caller, input any) (string, error)
	// Standing, if set, returns the event that approves this input in advance. See WithStanding.
	Standing func(ctx context.Context, by es.Caller, input any) (string, error)
	// Inspect, if set, turns the input into what Run takes. See Inspected.
	Inspect func(ctx context.Context, by es.Caller, input any) (Inspection, error)
}

// Remote says where a bridged tool runs, and its name there.
type Remote struct{ Server, Name string }

// Handler is a command's or query's function. I and O are structs.
type Handler[I, O any] = func(context.Context, es.Caller, I) (O, error)

// Command declares a tool that changes something.
func Command[I, O any](handler Handler[I, O], spec Spec) Tool {
	t := Query(handler, spec)
	t.Mutates = true
	return t
}

// Query declares a tool that only reads.
func Query[I, O any](handler Handler[I, O], spec Spec) Tool {
	return declare(spec, args.For[I](), reflect.TypeFor[O](), func(ctx context.Context, by es.Caller, input any) (any, error) {
		return handler(ctx, by, input.(I))
	})
}

// declare is apart from Query, which is compiled again for each tool.
func declare(spec Spec, input *args.Schema, output reflect.Type, run func(context.Context, es.Caller, any) (any, error)) Tool {
	t := Tool{Spec: spec, Input: input, Output: output, Run: run}
	for _, added := range []string{WorkspaceArg, KeyArg} {
		if _, declared := t.Input.Properties.Get(added); declared {
			panic(fmt.Sprintf("mcpapi: %s declares %s, which the gate adds", spec.Name, added))
		}
	}
	return t
}

// Keyed reports whether the tool takes an idempotency key.
func (t *Tool) Keyed() bool { return t.Mutates && !t.Unkeyed }

// Parameters is the input with the arguments that the gate adds.
func (t *Tool) Parameters() *args.Schema {
	schema := *t.Input
	schema.Properties = slices.Clone(schema.Properties)
	if t.Reach != Global {
		workspace := args.Property{Name: WorkspaceArg, Schema: args.For[id.Workspace]()}
		schema.Properties = slices.Insert(schema.Properties, 0, workspace)
	}
	if t.Keyed() {
		key := args.Property{Name: KeyArg, Schema: args.For[string]()}
		key.Schema.Description = "Makes a retry safe."
		schema.Properties = append(schema.Properties, key)
	}
	return &schema
}

// InputSchema is Parameters as MCP clients see them. What a scope can fill is
// not marked required, or clients would make their model invent a value.
func (t *Tool) InputSchema() *args.Schema {
	schema := t.Parameters()
	if t.Remote != nil {
		return schema
	}
	schema.Required = slices.DeleteFunc(slices.Clone(schema.Required), func(name string) bool {
		p, _ := schema.Properties.Get(name)
		return p.Actor || name == SpaceArg || name == ConversationArg
	})
	return schema
}
