package console

import (
	"cmp"

	"github.com/wardroom-mcp/wardroom/commands/runs"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/domain/run"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/governanceview"
	"github.com/wardroom-mcp/wardroom/projections/runview"
)

// standing is what an agent is doing and has spent.
type standing struct {
	governanceview.Runtime
	Budget  runs.Budget
	working bool
}

// Presence says it in one word.
func (s standing) Presence() string {
	switch {
	case s.working:
		return "working"
	case s.Budget.Lifecycle == roster.Paused, s.Budget.Lifecycle == roster.Archived:
		return string(s.Budget.Lifecycle)
	case s.ReportedStatus == "stuck":
		return s.ReportedStatus
	}
	return s.Health.Availability()
}

// Standing reads all agents' on first use. It does without list_agent_presence,
// which counts each agent's tickets and so slows down as they pile up.
func (v *visit) Standing(agent id.Agent) (standing, error) {
	if v.standings != nil {
		return v.standings[agent], nil
	}
	health, noHealth := ask[governanceview.RuntimeList](v, "list_runtime_health", "limit", 500)
	budgets, noBudgets := ask[projections.Items[runs.Budget]](v, "budget.list")
	running, noRuns := ask[projections.Items[runview.Run]](v, "run.list", "status", run.Running)
	v.standings = map[id.Agent]standing{}
	for _, b := range budgets.Items {
		v.standings[b.Agent] = standing{Budget: b}
	}
	for _, h := range health.Runtimes {
		v.standings[h.AgentID] = standing{Runtime: h, Budget: v.standings[h.AgentID].Budget}
	}
	for _, r := range running.Items {
		s := v.standings[r.AgentID]
		s.working = true
		v.standings[r.AgentID] = s
	}
	return v.standings[agent], cmp.Or(noHealth, noBudgets, noRuns)
}

// Recruit is the blank from which the hiring form starts.
func (*visit) Recruit() roster.Agent { return roster.Agent{} }
