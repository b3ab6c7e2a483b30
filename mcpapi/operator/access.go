package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/accessview"
)

// Access declares the methods for tokens, rules and the autonomy dial.
func Access(h *access.Handlers, v *accessview.Queries) []mcpapi.Tool {
	return []mcpapi.Tool{
		mcpapi.Command(h.CreateToken, mcpapi.Spec{Name: "token.create", Description: "Make a token. It is shown only this once.", Reach: mcpapi.AnyWorkspace, Unkeyed: true}),
		mcpapi.Query(v.Tokens, mcpapi.Spec{Name: "token.list", Description: "List the tokens, without their secrets.", Reach: mcpapi.AnyWorkspace}),
		mcpapi.Command(h.RevokeAs, mcpapi.Spec{Name: "token.revoke", Description: "Revoke a token.", Reach: mcpapi.AnyWorkspace}),

		mcpapi.Command(h.SetRule, mcpapi.Spec{Name: "rule.set", Description: "Allow, deny or ask about an action class."}),
		mcpapi.Query(page(h, func(b policy.Policies) []policy.Rule { return b.Rules }), mcpapi.Spec{Name: "rule.list", Role: mcpapi.Viewer, Description: "List the rules."}),
		mcpapi.Command(h.RemoveRule, mcpapi.Spec{Name: "rule.remove", Description: "Remove a rule."}),

		mcpapi.Command(h.SetAutonomy, mcpapi.Spec{Name: "autonomy.set", Description: "Set how freely an agent acts."}),
		mcpapi.Query(page(h, func(b policy.Policies) []policy.Dial { return b.Dials }), mcpapi.Spec{Name: "autonomy.list", Role: mcpapi.Viewer, Description: "List the autonomy settings."}),

		mcpapi.Query(page(h, func(b policy.Policies) []policy.Answer { return b.Answers }), mcpapi.Spec{Name: "confirmation.remembered", Role: mcpapi.Viewer, Description: "List the remembered answers."}),
		mcpapi.Command(h.Forget, mcpapi.Spec{Name: "confirmation.forget", Description: "Revoke a remembered answer."}),

		mcpapi.Query(v.Refusals, mcpapi.Spec{Name: "refusal.list", Role: mcpapi.Viewer, Description: "List the calls that the gate stopped, newest first.", Reach: mcpapi.AnyWorkspace}),
	}
}

// page lists one part of the policy policies, whole.
func page[T any](h *access.Handlers, part func(policy.Policies) []T) mcpapi.Handler[struct{}, projections.Items[T]] {
	return func(ctx context.Context, by es.Caller, _ struct{}) (projections.Items[T], error) {
		policies, err := h.Policies(ctx, by)
		return projections.Whole(part(policies)), err
	}
}
