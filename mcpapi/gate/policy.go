package gate

import (
	"context"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// commandLine is an input that would run a command, for rules to match.
type commandLine interface{ CommandLine() []string }

func (g *Gate) judge(ctx context.Context, r *request) (verdict policy.Verdict, err error) {
	if r.method {
		verdict.Refusal = r.keepToWorkspace()
		return verdict, nil
	}
	question := g.question(r.by, r.tool)
	if input, ok := r.input.(commandLine); ok {
		question.Command = input.CommandLine()
	}
	if r.tool.Standing != nil && question.Confirm && r.by.Agent != "" {
		if question.Standing, err = r.tool.Standing(ctx, r.by, r.input); err != nil {
			return verdict, err
		}
	}
	var why string
	if r.inspection != nil {
		var more []policy.Action
		more, why = r.inspection.Needs()
		question.Actions = slices.Concat(question.Actions, more)
	}
	err = g.policies.Recent(ctx, r.by, policy.Key, func(b policy.Policies) error {
		verdict = b.Judge(question)
		return nil
	})
	if err != nil || verdict.Refusal != nil {
		return verdict, err
	}
	if r.tool.Inspect != nil && r.inspection == nil {
		return g.inspect(ctx, r)
	}
	if r.tool.Human != nil {
		why, err = r.tool.Human(ctx, r.by, r.input)
	}
	if why != "" {
		verdict, r.needsOperator = policy.Verdict{Ask: why}, true
	}
	return verdict, err
}

// inspect judges a call again with its content. A refusal becomes the verdict,
// so that the log records it and a key's stored outcome still wins.
func (g *Gate) inspect(ctx context.Context, r *request) (policy.Verdict, error) {
	inspection, err := r.tool.Inspect(ctx, r.by, r.input)
	if es.CodeOf(err) != "" {
		return policy.Verdict{Refusal: err}, nil
	}
	if err != nil {
		return policy.Verdict{}, err
	}
	r.inspection = inspection
	return g.judge(ctx, r)
}

// Preview says what each tool would meet if by called it now. It changes nothing.
func (g *Gate) Preview(ctx context.Context, by es.Caller, tools []*mcpapi.Tool) ([]policy.Verdict, error) {
	verdicts := make([]policy.Verdict, len(tools))
	err := g.policies.Recent(ctx, by, policy.Key, func(b policy.Policies) error {
		for i, tool := range tools {
			verdicts[i] = b.Judge(g.question(by, tool))
		}
		return nil
	})
	return verdicts, err
}

func (g *Gate) question(by es.Caller, tool *mcpapi.Tool) policy.Request {
	return policy.Request{
		Tool: tool.Name, Actions: tool.Actions, RequiresApproval: tool.RequiresApproval,
		Confirm:   g.Confirm == ConfirmAll || g.Confirm == ConfirmBridged && tool.Remote != nil,
		Principal: by.Principal(), Agent: by.Agent, Space: by.Governed, Mode: policy.Mode(by.Mode), Now: g.kernel.Now(),
		Chosen: by.Role.Bound() && by.Governed != by.Space,
	}
}
