package space

import (
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/policy"
)

// PlanExited follows the ModeChanged that an approval allowed, in the same append.
type PlanExited struct {
	Approval string `json:"approval_id" audit:"keep"`
}

func (PlanExited) EventType() string           { return "SpacePlanExited" }
func (e PlanExited) Apply(s *Space, _ es.Meta) { s.ExitedBy = e.Approval }

// ExitPlan spends an approval on leaving plan mode. It does nothing if the mode
// has changed since the approval was looked up.
type ExitPlan struct {
	Approval    string
	ModeChanges int
}

func (c ExitPlan) Decide(s Space) ([]Event, error) {
	if s.Mode != policy.Plan || s.ModeChanges != c.ModeChanges {
		return nil, nil
	}
	return []Event{ModeChanged{policy.Plan, policy.Chat}, PlanExited{c.Approval}}, nil
}
