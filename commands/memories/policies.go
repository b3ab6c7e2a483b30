package memories

import (
	"context"
	"fmt"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/memory"
)

// PolicyResult is the result of the commands on a policy.
type PolicyResult struct {
	PolicyID memory.PolicyID `json:"policy_id"`
	memory.Place
	Status string `json:"status"`
}

// ProposePolicy stores a rule, or returns the active policy that has it.
func (h *Handlers) ProposePolicy(ctx context.Context, by es.Caller, c memory.ProposePolicy) (PolicyResult, error) {
	c, err := c.Clean()
	if err != nil {
		return PolicyResult{}, err
	}
	role, err := h.role(ctx, by, by.Agent, c.Role)
	if err != nil {
		return PolicyResult{}, err
	}
	for _, source := range c.Sources {
		_, ref, err := h.locate(ctx, by, source, role)
		if err == nil {
			err = h.checkActive(ctx, by, ref)
		}
		if err != nil {
			return PolicyResult{}, fmt.Errorf("source_fact_ids: %w", err)
		}
	}
	domain, err := h.resolve(ctx, by, c.Filing)
	if err == nil {
		err = h.checkWrite(ctx, by, domain, role)
	}
	if err == nil {
		err = h.ensure(ctx, by, c.Filing, domain)
	}
	if err != nil {
		return PolicyResult{}, err
	}
	result := PolicyResult{es.NewID[memory.PolicyID](by), domain.Place(), "created"}
	var existing memory.PolicyID
	events, err := h.policies.Change(ctx, by, id.Hash(string(domain)), func(p memory.Policies) ([]es.Event[memory.Policies], error) {
		existing = p.Stating(c.Rule)
		return c.Into(domain, result.PolicyID, role)(p)
	})
	if len(events) == 0 {
		result.PolicyID, result.Status = existing, memory.Duplicate
	}
	return result, err
}

// SupersedePolicy deactivates a policy.
func (h *Handlers) SupersedePolicy(ctx context.Context, by es.Caller, c memory.SupersedePolicy) (PolicyResult, error) {
	role, err := h.role(ctx, by, by.Agent, "")
	if err != nil {
		return PolicyResult{}, err
	}
	domain, stream, err := h.find.FindPolicy(ctx, by, c.PolicyID)
	if err == nil {
		err = h.checkWrite(ctx, by, domain, role)
	}
	if err == nil {
		_, err = h.policies.Change(ctx, by, stream, c.Decide)
	}
	return PolicyResult{c.PolicyID, domain.Place(), "superseded"}, err
}
