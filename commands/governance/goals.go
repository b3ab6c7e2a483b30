package governance

import (
	"context"
	"fmt"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/orggoal"
)

// CreateGoal sets a goal.
func (h *Handlers) CreateGoal(ctx context.Context, by es.Caller, c orggoal.Create) (none orggoal.Goal, _ error) {
	if c.Owner != "" {
		if _, err := h.roster.Agent(ctx, by, c.Owner); err != nil {
			return none, fmt.Errorf("owner_agent_id: %w", err)
		}
	}
	if c.Team != "" {
		if _, err := h.roster.Team(ctx, by, c.Team); err != nil {
			return none, fmt.Errorf("team_id: %w", err)
		}
	}
	if c.Ticket != "" {
		if _, err := h.tickets.Load(ctx, by, c.Ticket); err != nil {
			return none, fmt.Errorf("target_ticket_id: %w", err)
		}
	}
	c.ID = es.NewID[orggoal.ID](by)
	return h.changeGoal(ctx, by, c.ID, c.Decide)
}

// Progress is the result of update_goal_progress.
type Progress struct {
	Goal     orggoal.ID `json:"goal_id"`
	Progress int        `json:"progress"`
	Status   string     `json:"status"`
}

// ReportProgress sets a goal's progress.
func (h *Handlers) ReportProgress(ctx context.Context, by es.Caller, c orggoal.Report) (Progress, error) {
	_, err := h.goals.Change(ctx, by, orggoal.Key, c.Decide)
	return Progress{c.Goal, c.Progress, orggoal.StatusAt(c.Progress)}, err
}

// AbandonGoal gives a goal up.
func (h *Handlers) AbandonGoal(ctx context.Context, by es.Caller, c orggoal.Abandon) (orggoal.Goal, error) {
	return h.changeGoal(ctx, by, c.ID, c.Decide)
}

func (h *Handlers) changeGoal(ctx context.Context, by es.Caller, key orggoal.ID, decide commands.Decider[orggoal.Tree]) (g orggoal.Goal, err error) {
	if _, err := h.goals.Change(ctx, by, orggoal.Key, decide); err != nil {
		return g, err
	}
	err = h.goals.Recent(ctx, by, orggoal.Key, func(t orggoal.Tree) error {
		g, err = t.Get(key)
		return err
	})
	return g, err
}
