// Package gate stands between every call and its handler. In order, it resolves
// the name, applies the caller's scope, validates the arguments, applies the
// mode and the rules, obtains a confirmation if one is due, and runs the tool.
package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/commands/calls"
	"github.com/wardroom-mcp/wardroom/commands/confirmations"
	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	agentrun "github.com/wardroom-mcp/wardroom/domain/run"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/domain/workload"
	"github.com/wardroom-mcp/wardroom/domain/workspace"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/internal/tracing"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/args"
)

// Posture says which tools ask for confirmation. A rule that prompts asks anyway.
type Posture string

// The postures.
const (
	ConfirmAll     Posture = "all"
	ConfirmBridged Posture = "bridged"
	ConfirmNone    Posture = "none"
)

// Options configure a Gate.
type Options struct {
	Tools, Methods *mcpapi.Registry
	Confirmations  *confirmations.Handlers
	OAuth          *access.OAuth
	Confirm        Posture
	// ConfirmWait is how long one call waits for an answer.
	ConfirmWait time.Duration
	// AllowAnonymous gives callers without a token the client role.
	AllowAnonymous bool
	// OnlyWorkspace returns the workspace that an operator means by naming none.
	OnlyWorkspace func(context.Context) (id.Workspace, error)
	// Observe is told of each call, also of one that was refused.
	Observe func(calls.Call)
	// Used, if set, is told of each use of a token that is not a run's.
	Used func(context.Context, id.Credential)
	// Seen, if set, is told of each valid tool call before it is judged.
	Seen func(context.Context, es.Caller) error
}

// Gate checks and runs calls. It reads its facts from streams, through the
// repositories' caches, so an ordinary write waits for no projection.
type Gate struct {
	Options
	kernel      *commands.Kernel
	credentials commands.Reader[id.Credential, credential.Credential]
	people      commands.Reader[string, person.Directory]
	workspaces  commands.Reader[id.Workspace, workspace.Workspace]
	spaces      commands.Reader[id.Space, space.Space]
	policies    commands.Reader[string, policy.Policies]
	runs        commands.Reader[id.Run, agentrun.Run]
	workloads   commands.Reader[id.Agent, workload.Workload]
	roster      commands.Roster
	keys        *calls.Keys
	refusals    *calls.Refusals
	resolvers   map[reflect.Type]resolver
	twins       singleflight.Group
	full        atomic.Pointer[failure]
}

// New wires a gate.
func New(k *commands.Kernel, options Options) *Gate {
	return &Gate{
		Options:     options,
		kernel:      k,
		credentials: commands.Read[id.Credential](k, credential.Events),
		people:      commands.Read[string](k, person.Events),
		workspaces:  commands.Read[id.Workspace](k, workspace.Events),
		spaces:      commands.Read[id.Space](k, space.Events),
		policies:    commands.Read[string](k, policy.Events),
		runs:        commands.Read[id.Run](k, agentrun.Events),
		workloads:   commands.Read[id.Agent](k, workload.Events),
		roster:      commands.NewRoster(k),
		keys:        calls.NewKeys(k),
		refusals:    calls.NewRefusals(k),
		resolvers:   map[reflect.Type]resolver{},
	}
}

// request is one call on its way through the gate.
type request struct {
	tool *mcpapi.Tool
	who  Identity
	by   es.Caller
	// operator is set for the operator's own methods and calls, which may give
	// names for ids and need nobody else's confirmation.
	operator bool
	// method is set for an operator method, to which no policy applies.
	method bool
	// entered says that by.Workspace is one that exists, and not just the caller's text.
	entered bool
	// needsOperator is set if the tool will not run on a client's own approval.
	needsOperator bool
	// dialog is set if the client can put a question to its user.
	dialog   *Dialog
	input    any
	warnings []string
	// names are the arguments that may have been names, as they were sent.
	names args.Object
	// plainHash is by.ArgsHash before it was keyed.
	plainHash string
	// inspection is set once an inspected tool has gathered its content.
	inspection mcpapi.Inspection
}

// Call runs a tool. The error is a refusal (*es.Error), an *mcpapi.UnknownError
// or a *commands.InternalError, or else the context has ended.
func (g *Gate) Call(ctx context.Context, who Identity, name string, arguments json.RawMessage) (mcpapi.Result, error) {
	return g.CallWith(ctx, who, nil, name, arguments)
}

// Pass is Call for a tool that is in no list, such as reading a bridged resource.
func (g *Gate) Pass(ctx context.Context, who Identity, tool *mcpapi.Tool) error {
	_, err := g.CallUnlisted(ctx, who, tool, nil)
	return err
}

// CallUnlisted is Pass with arguments and a result.
func (g *Gate) CallUnlisted(ctx context.Context, who Identity, tool *mcpapi.Tool, arguments json.RawMessage) (mcpapi.Result, error) {
	return g.serve(ctx, nil, tool.Name, arguments, &request{who: who, tool: tool})
}

// CallAsOperator is Call for the operator's own hand, in by's workspace unless
// the arguments name one.
func (g *Gate) CallAsOperator(ctx context.Context, by es.Caller, name string, arguments json.RawMessage) (mcpapi.Result, error) {
	who, err := g.Resume(ctx, by.Credential)
	if err != nil {
		return mcpapi.Result{}, err
	}
	return g.serve(ctx, g.Tools.Listing(), name, arguments, &request{who: who, by: es.Caller{Workspace: by.Workspace}, operator: true})
}

// ErrNotOperator refuses an operator method to any other role.
var ErrNotOperator = es.ErrDenied.Withf("this needs an operator's token, such as the one in the data folder's operator.token, or a person's from `wardroom login`")

// Operate runs an operator method, with the same errors as Call.
func (g *Gate) Operate(ctx context.Context, who Identity, method string, params json.RawMessage) (mcpapi.Result, error) {
	if !who.IsPerson() {
		g.Note(ctx, who, who.Workspace, unknownTool, time.Now(), ErrNotOperator)
		return mcpapi.Result{}, ErrNotOperator
	}
	return g.serve(ctx, g.Methods.Listing(), method, params, &request{who: who, operator: true, method: true})
}

// unknownTool stands for a name that was not looked up or not found, since that is the caller's text.
const unknownTool = "(unknown)"

// Note tells of a call that did not pass the gate, such as an auditor's read.
func (g *Gate) Note(ctx context.Context, who Identity, in id.Workspace, name string, began time.Time, err error) {
	by := es.Caller{Actor: who.Actor(), Origin: es.Origin{Tool: name}, Workspace: in}
	if err != nil && es.CodeOf(err) == "" && ctx.Err() == nil {
		err = &commands.InternalError{}
	}
	g.Observe(calls.Call{By: by, Outcome: cmp.Or(outcome(err), "ok"), Took: time.Since(began)})
}

func (g *Gate) serve(ctx context.Context, from *mcpapi.Listing, name string, arguments json.RawMessage, r *request) (result mcpapi.Result, err error) {
	if r.tool == nil {
		if r.tool, err = from.Resolve(name); err != nil {
			g.Note(ctx, r.who, r.who.Workspace, unknownTool, time.Now(), es.ErrNotFound)
			return result, err
		}
	}
	started, span := time.Now(), tracing.Call(ctx, r.tool.Name, string(r.who.Actor().Run), r.method)
	defer func() {
		if eventstore.DiskFull(err) {
			g.full.Store(&failure{time.Now(), err})
		}
		err = conceal(ctx, r.tool.Name, err)
		if !r.entered {
			r.by.Workspace = r.who.Workspace
		}
		g.Observe(calls.Call{By: r.by, Outcome: cmp.Or(outcome(err), "ok"), Took: time.Since(started), Answer: result.JSON})
		span.With("wardroom.call.id", r.by.Call).With("gen_ai.agent.id", string(r.by.Agent)).End(outcome(err))
	}()
	defer recoverTo(&err)

	r.by.Actor, r.by.Origin = r.who.Actor(), commands.NewOrigin(r.tool.Name)
	// What a run does follows from whatever caused the run.
	r.by.Correlation, r.by.Causation = cmp.Or(r.who.cause.Correlation, r.by.Correlation), r.who.cause.Event
	r.by.Space, r.by.Conversation = r.who.space(), r.who.Conversation
	if err = g.prepare(ctx, r, arguments); err == nil && !r.method && r.by.Role != es.RoleViewer && g.Seen != nil {
		err = g.Seen(ctx, r.by)
	}
	if err == nil {
		result, err = g.dispatch(ctx, r)
	}
	if stopped := (stoppedError{}); errors.As(err, &stopped) {
		g.refusals.Record(ctx, r.by, err)
	}
	if err != nil {
		return result, err
	}
	return result.Warn(r.warnings)
}

// prepare applies the scope and decodes the arguments.
func (g *Gate) prepare(ctx context.Context, r *request, arguments json.RawMessage) error {
	object, err := args.Parse(arguments)
	if err != nil {
		return err
	}
	if r.tool.Remote != nil {
		// A third party gets what the caller wrote, and nothing of its scope.
		if r.input, err = object.Verbatim(); err != nil {
			return err
		}
		object = args.Object{}
	}
	if err := g.chooseWorkspace(ctx, r, object); err != nil {
		return err
	}
	if r.entered = true; r.who.Role == es.RoleAuditor {
		return stopped(es.ErrDenied.Withf("an auditor's token reads the log and calls no tools"))
	}
	if err := r.authorize(); err != nil {
		return err
	}
	if r.tool.Remote != nil {
		if err := g.followRun(ctx, r); err != nil {
			return err
		}
		return g.standIn(ctx, r, "", "")
	}
	if r.operator {
		if err := g.resolveNames(ctx, r, object); err != nil {
			return err
		}
	}
	if !r.method {
		if err := g.applyScope(ctx, r, object); err != nil {
			return err
		}
	}
	unknown := args.Unknown{Refuse: r.method}
	if r.tool.Reach != mcpapi.Global {
		unknown.Taken = []string{mcpapi.WorkspaceArg}
	}
	if r.tool.Keyed() {
		unknown.Taken = append(unknown.Taken, mcpapi.KeyArg)
		if r.by.Key, err = object.Take(mcpapi.KeyArg); err != nil {
			return err
		}
	}
	r.input, r.warnings, err = r.tool.Input.DecodeWith(object, unknown)
	return err
}
