package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/tidwall/sjson"

	"github.com/wardroom-mcp/wardroom/domain/call"
	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// dispatch takes a valid call through policy and confirmation to its handler.
func (g *Gate) dispatch(ctx context.Context, r *request) (mcpapi.Result, error) {
	verdict, err := g.judge(ctx, r)
	if err != nil {
		return mcpapi.Result{}, err
	}
	if r.by.Key == "" && verdict.Ask == "" {
		if err := admit(r, verdict); err != nil {
			return mcpapi.Result{}, err
		}
		return run(ctx, r)
	}
	arguments, err := r.canonical()
	if err != nil {
		return mcpapi.Result{}, err
	}
	hash := id.Hash(r.tool.Name, string(r.by.Agent), string(arguments))
	keyed, err := g.kernel.Digest(ctx, hash)
	if err != nil {
		return mcpapi.Result{}, err
	}
	// A secret goes into the key, so that the log gives no way to test a guess
	// at arguments that were later redacted.
	ask := confirmation.Ask{SelfApproved: r.operator, Question: confirmation.Question{Tool: r.tool.Name, Arguments: arguments, Space: r.by.Governed}}
	ask.Key = id.Derive[confirmation.Key](cmp.Or(r.who.token, keyed), r.by.Principal(), string(r.by.Workspace), string(r.by.Governed), r.by.Key, hash)
	if r.inspection != nil {
		ask.Key = id.Derive[confirmation.Key](string(ask.Key), r.inspection.Digest())
	}
	if r.by.Key != "" {
		r.by.ArgsHash, r.plainHash = keyed, hash
	}
	// The call may rename or remove what it names, and its repeat is still the same call.
	if r.by.Key != "" && r.names != nil {
		for _, name := range slices.Sorted(maps.Keys(r.names)) {
			arguments, _ = sjson.SetRawBytes(arguments, name, r.names[name]) // a plain path in an object
		}
		if r.by.ArgsHash, err = g.kernel.Digest(ctx, id.Hash(r.tool.Name, string(r.by.Agent), string(arguments))); err != nil {
			return mcpapi.Result{}, err
		}
	}
	return g.share(ctx, string(ask.Key), func() (mcpapi.Result, error) { return g.runOnce(ctx, r, verdict, ask) })
}

func (r *request) canonical() (json.RawMessage, error) {
	if r.tool.Remote != nil {
		return r.input.(json.RawMessage), nil
	}
	return r.tool.Input.Canonical(r.input)
}

// share makes a call that is repeated while its first try still waits or runs
// join that try, so that one approval runs one call and both get its result.
func (g *Gate) share(ctx context.Context, key string, do func() (mcpapi.Result, error)) (mcpapi.Result, error) {
	for {
		led := false
		shared, err, _ := g.twins.Do(key, func() (_ any, err error) {
			defer recoverTo(&err)
			led = true
			return do()
		})
		// If the first try's client has hung up, the second takes over.
		if led || !errors.Is(err, context.Canceled) {
			result, _ := shared.(mcpapi.Result)
			return result, err
		}
		if ctx.Err() != nil {
			return mcpapi.Result{}, ctx.Err()
		}
	}
}

func (g *Gate) runOnce(ctx context.Context, r *request, verdict policy.Verdict, ask confirmation.Ask) (result mcpapi.Result, err error) {
	if r.by.Key == "" {
		if err := g.confirm(ctx, r, verdict, ask); err != nil {
			return result, err
		}
		return run(ctx, r)
	}
	keyed, err := g.keys.Look(ctx, r.by, r.plainHash)
	if err != nil {
		return result, err
	}
	if keyed.Outcome != nil {
		return mcpapi.Result{JSON: keyed.Outcome.Result, Text: keyed.Outcome.Text}, nil
	}
	r.by = keyed.By
	if err := g.confirm(ctx, r, verdict, ask); err != nil {
		return result, err
	}
	keyed.Replayable = r.tool.Replayable
	once := keyed.Run
	if r.tool.OpenWorld || r.tool.Remote != nil {
		once = keyed.RunClaimed
	}
	err = once(ctx, r.by, func(ctx context.Context) (_ call.Completed, err error) {
		result, err = run(ctx, r)
		kept := cmp.Or(result.Kept, &result)
		return call.Completed{Result: kept.JSON, Text: kept.Text}, err
	})
	return result, err
}

// confirm returns once the call may run.
func (g *Gate) confirm(ctx context.Context, r *request, verdict policy.Verdict, ask confirmation.Ask) error {
	if verdict.Ask == "" {
		return admit(r, verdict)
	}
	ask.Reason, ask.Severity = verdict.Ask, "warning"
	if r.tool.Remote != nil || slices.ContainsFunc(r.tool.Actions, policy.Action.Destructive) {
		ask.Severity = "destructive"
	}
	approval, err := g.obtain(ctx, r, ask)
	if errors.Is(err, confirmation.ErrNoApprover) {
		return stopped(err) // the other outcomes are in the confirmation's own stream
	}
	if err != nil {
		return err
	}
	r.by.Confirmation, r.by.Causation, r.by.Correlation = approval.ID, approval.Answer, approval.Correlation
	return g.recheck(ctx, r)
}

// recheck refuses a call whose token, agent, mode or rules changed during its wait.
func (g *Gate) recheck(ctx context.Context, r *request) error {
	if err := g.Recheck(ctx, r.who); err != nil {
		return err
	}
	if err := g.checkWorkspace(ctx, r); err != nil {
		return err
	}
	if err := g.checkAgent(ctx, r); err != nil {
		return err
	}
	if err := g.enter(ctx, r, r.by.Governed, ""); err != nil {
		return err
	}
	verdict, err := g.judge(ctx, r)
	if err == nil && verdict.Refusal != nil {
		return stopped(verdict.Refusal)
	}
	return err
}

// admit acts on a verdict that asks nobody.
func admit(r *request, verdict policy.Verdict) error {
	if verdict.Refusal != nil {
		return stopped(verdict.Refusal)
	}
	r.by.Causation = cmp.Or(verdict.Remembered.Event, verdict.Standing, r.by.Causation)
	return nil
}

func run(ctx context.Context, r *request) (mcpapi.Result, error) {
	input := r.input
	if r.inspection != nil {
		input = r.inspection
	}
	output, err := r.tool.Run(ctx, r.by, input)
	if err != nil {
		return mcpapi.Result{}, err
	}
	return mcpapi.NewResult(output)
}

// stoppedError marks a refusal as the gate's own, which the log records.
type stoppedError struct{ error }

func stopped(refusal error) error    { return stoppedError{refusal} }
func (e stoppedError) Unwrap() error { return e.error }
