package roster

import "github.com/wardroom-mcp/wardroom/domain/id"

// HireStarters gives an empty roster a CEO with four reports.
type HireStarters struct{ Workspace id.Workspace }

func (c HireStarters) Decide(r Roster) ([]Event, error) {
	if len(r.Agents) > 0 {
		return nil, nil
	}
	starters := []Profile{
		{Name: "ceo", Title: "Chief Executive", Role: "ceo", Skills: []string{"planning", "delegation"}},
		{Name: "qa", Title: "QA Engineer", Role: "qa", Skills: []string{"testing", "qa"}},
		{Name: "architect", Title: "Software Architect", Role: "reviewer", Skills: []string{"architecture", "design"}},
		{Name: "engineer", Title: "Software Engineer", Role: "coder", Skills: []string{"coding", "debugging"}},
		{Name: "librarian", Title: "Librarian", Role: "general", Skills: []string{"documentation", "memory"}},
	}
	var events []Event
	var ceo id.Agent
	for _, p := range starters {
		agent := id.Derive[id.Agent](string(c.Workspace), "starter", p.Name)
		p.ReportsTo = ceo
		events = append(events, AgentHired{agent, p.withDefaults()})
		if ceo == "" {
			ceo = agent
		}
	}
	return events, nil
}
