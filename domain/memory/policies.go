package memory

import (
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/roster"
)

// PolicyEvents is the catalog of Policies, which are one stream for each domain.
var PolicyEvents = es.NewCatalog[Policies]("memory_policies", PolicyProposed{}, PolicySuperseded{})

// Policies is a domain's active rules, trimmed and in lower case.
type Policies struct{ Active map[PolicyID]string }

// Events of Policies.
type (
	PolicyProposed struct {
		PolicyID PolicyID    `json:"policy_id"`
		Domain   Domain      `json:"domain"`
		Rule     string      `json:"rule"`
		Role     roster.Role `json:"required_role"`
		Sources  []FactID    `json:"source_fact_ids,omitempty"`
	}
	PolicySuperseded struct {
		PolicyID PolicyID `json:"policy_id"`
		Reason   string   `json:"reason,omitempty"`
	}
)

func (PolicyProposed) EventType() string              { return "MemoryPolicyProposed" }
func (e PolicyProposed) Apply(p *Policies, _ es.Meta) { put(&p.Active, e.PolicyID, normal(e.Rule)) }

func (PolicySuperseded) EventType() string              { return "MemoryPolicySuperseded" }
func (e PolicySuperseded) Apply(p *Policies, _ es.Meta) { delete(p.Active, e.PolicyID) }

// Stating returns the active policy that has a rule, if there is one.
func (p Policies) Stating(rule string) PolicyID {
	rule = normal(rule)
	for key, stated := range p.Active {
		if stated == rule {
			return key
		}
	}
	return ""
}

// ProposePolicy is the input of propose_policy.
type ProposePolicy struct {
	Filing
	Rule    string   `json:"rule" max:"16384"`
	Sources []FactID `json:"source_fact_ids,omitempty" items:"100"`
}

// Clean returns the command as it will be stored, or refuses it.
func (c ProposePolicy) Clean() (_ ProposePolicy, err error) {
	c.Sources = slices.Compact(slices.Sorted(slices.Values(c.Sources)))
	c.Rule, err = text("rule", c.Rule, maxText)
	return c, err
}

// Into is the decider of a clean command.
func (c ProposePolicy) Into(domain Domain, key PolicyID, role roster.Role) func(Policies) ([]es.Event[Policies], error) {
	return func(p Policies) ([]es.Event[Policies], error) {
		if p.Stating(c.Rule) != "" {
			return nil, nil
		}
		return []es.Event[Policies]{PolicyProposed{key, domain, c.Rule, role, c.Sources}}, nil
	}
}

// SupersedePolicy is the input of supersede_policy.
type SupersedePolicy struct {
	PolicyID PolicyID `json:"policy_id"`
	Reason   string   `json:"reason,omitempty" max:"2000"`
}

func (c SupersedePolicy) Decide(p Policies) ([]es.Event[Policies], error) {
	if _, active := p.Active[c.PolicyID]; !active {
		return nil, nil
	}
	return []es.Event[Policies]{PolicySuperseded(c)}, nil
}
