package gate

import (
	"context"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// commandLine is an input that would run a command, for rules to match.
type commandLine interface{ CommandLine() []string }

func (g *Gate) judge(ctx context.Context, r *request) (verdict policy.Verdict, err error) {
	if r.method {
		return verdict, nil
	}
	question := g.question(r.by, r.tool)
	if input, ok := r.input.(commandLine); ok {
		question.Command = input.CommandLine()
	}
	err = g.books.Recent(ctx, r.by, policy.Key, func(b policy.Book) error {
		verdict = b.Judge(question)
		return nil
	})
	if err != nil || verdict.Refusal != nil || r.tool.Human == nil {
		return verdict, err
	}
	why, err := r.tool.Human(ctx, r.by, r.input)
	if why != "" {
		verdict, r.needsOperator = policy.Verdict{Ask: why}, true
	}
	return verdict, err
}

// Preview says what each tool would meet if by called it now. It changes nothing.
func (g *Gate) Preview(ctx context.Context, by es.Caller, tools []*mcpapi.Tool) ([]policy.Verdict, error) {
	verdicts := make([]policy.Verdict, len(tools))
	err := g.books.Recent(ctx, by, policy.Key, func(b policy.Book) error {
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
