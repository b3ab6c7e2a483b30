package roster

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Refusals about reporting lines.
var (
	ErrLoop       = es.Refusal("reporting_loop", "an agent cannot report to itself, directly or through others")
	ErrHasReports = es.Refusal("agent_has_reports", "others report to this agent")
)

// Details are the parts of a profile to set. One that is absent stays as it is.
type Details struct {
	Title                 *string            `json:"title,omitempty" max:"200" jsonschema:"Its name, if never set."`
	Role                  *Role              `json:"role,omitempty"`
	Skills                []string           `json:"skills,omitzero" max:"100" items:"100"`
	ReportsTo             *id.Agent          `json:"reports_to,omitempty" jsonschema:"Its manager; empty for none."`
	RuntimeProfile        *id.RuntimeProfile `json:"runtime_profile_id,omitempty" jsonschema:"How its runs are launched."`
	Persona               *string            `json:"persona,omitempty" max:"8192"`
	SystemPrompt          *string            `json:"system_prompt,omitempty"`
	DefinitionPath        *string            `json:"agent_md_path,omitempty" max:"4096" jsonschema:"An absolute path. Its runs find that file as AGENTS.md."`
	Adapter               *string            `json:"adapter,omitempty" max:"100"`
	Model                 *string            `json:"model,omitempty" max:"200"`
	Effort                *string            `json:"effort,omitempty" max:"100"`
	ContextSize           *int               `json:"context_size,omitempty" range:"0,100000000" jsonschema:"The tokens within which a conversation is kept, by compacting it; 0 is the model's own."`
	Capabilities          []Capability       `json:"capabilities,omitzero" jsonschema:"The kinds of hosts that its runs may reach; network, if never set. Any admin can give network alone."`
	Visibility            Visibility         `json:"visibility,omitempty" jsonschema:"A private agent is offered to no other but its manager; workspace, if never set."`
	MaxConcurrentTasks    *int               `json:"max_concurrent_tasks,omitempty" range:"0,1000" jsonschema:"1, if never set."`
	MonthlyBudgetCents    *int               `json:"monthly_budget_cents,omitempty" range:"0,1000000000" jsonschema:"0 is unlimited."`
	SilenceTimeoutMinutes *int               `json:"silence_timeout_minutes,omitempty" range:"0,240" jsonschema:"0 is the server's default."`
}

func (d Details) over(p Profile) Profile {
	es.Patch(&p.Title, d.Title)
	es.Patch(&p.Role, d.Role)
	es.Patch(&p.ReportsTo, d.ReportsTo)
	es.Patch(&p.RuntimeProfile, d.RuntimeProfile)
	es.Patch(&p.Persona, d.Persona)
	es.Patch(&p.SystemPrompt, d.SystemPrompt)
	es.Patch(&p.DefinitionPath, d.DefinitionPath)
	es.Patch(&p.Adapter, d.Adapter)
	es.Patch(&p.Model, d.Model)
	es.Patch(&p.Effort, d.Effort)
	es.Patch(&p.ContextSize, d.ContextSize)
	es.Patch(&p.MaxConcurrentTasks, d.MaxConcurrentTasks)
	es.Patch(&p.MonthlyBudgetCents, d.MonthlyBudgetCents)
	es.Patch(&p.SilenceTimeoutMinutes, d.SilenceTimeoutMinutes)
	p.Title = cmp.Or(strings.TrimSpace(p.Title), p.Name)
	p.Visibility = cmp.Or(d.Visibility, p.Visibility)
	if d.Capabilities != nil {
		p.Capabilities = slices.Clone(d.Capabilities)
		slices.Sort(p.Capabilities)
		p.Capabilities = slices.Compact(p.Capabilities)
	}
	if d.Skills != nil {
		p.Skills = nil
	}
	for _, skill := range d.Skills {
		skill = strings.TrimSpace(skill)
		if skill != "" && !slices.ContainsFunc(p.Skills, func(s string) bool { return strings.EqualFold(s, skill) }) {
			p.Skills = append(p.Skills, skill)
		}
	}
	return p
}

// Hire adds an agent.
type Hire struct {
	ID   id.Agent `json:"-"`
	Name string   `json:"name" max:"100" jsonschema:"Its @mention handle, unique in the workspace."`
	Details
}

func (c Hire) Decide(r Roster) ([]Event, error) {
	if _, hired := r.Agents[c.ID]; hired {
		return nil, nil
	}
	profile, err := r.checked(c.ID, c.Name, c.Details, Profile{}.withDefaults())
	if err != nil {
		return nil, err
	}
	return []Event{AgentHired{c.ID, profile}}, nil
}

// EditAgent changes the fields that it supplies.
type EditAgent struct {
	ID        id.Agent  `json:"id"`
	Name      string    `json:"name,omitempty" max:"100"`
	Lifecycle Lifecycle `json:"lifecycle_status,omitempty" jsonschema:"A paused or archived agent is given no work."`
	Details
}

func (c EditAgent) Decide(r Roster) ([]Event, error) {
	a, err := r.Agent(c.ID)
	if err != nil {
		return nil, err
	}
	profile, err := r.checked(c.ID, cmp.Or(c.Name, a.Name), c.Details, a.Profile)
	if err != nil {
		return nil, err
	}
	var events []Event
	if !reflect.DeepEqual(profile, a.Profile) {
		events = append(events, AgentProfileChanged{c.ID, profile})
	}
	if c.Lifecycle != "" && c.Lifecycle != a.Lifecycle {
		events = append(events, AgentLifecycleChanged{c.ID, c.Lifecycle})
	}
	return events, nil
}

func (r Roster) checked(agent id.Agent, name string, details Details, p Profile) (_ Profile, err error) {
	if p.Name, err = es.Line("name", strings.TrimPrefix(strings.TrimSpace(name), "@")); err != nil {
		return p, err
	}
	if other, taken := r.Named(p.Name); taken && other.ID != agent {
		return p, ErrNameTaken.Withf("an agent is already named %q, and names ignore case; choose another", other.Name)
	}
	p = details.over(p)
	for above := p.ReportsTo; above != ""; above = r.Agents[above].ReportsTo {
		if above == agent {
			return p, ErrLoop
		}
		if _, err := r.Agent(above); err != nil {
			return p, err
		}
	}
	return p, nil
}

// RemoveAgent takes an agent off the roster and out of its teams.
type RemoveAgent struct {
	ID id.Agent `json:"id"`
}

func (c RemoveAgent) Decide(r Roster) ([]Event, error) {
	if _, err := r.Agent(c.ID); err != nil {
		return nil, err
	}
	for _, a := range r.ByName() {
		if a.ReportsTo == c.ID {
			return nil, ErrHasReports.Withf("%s reports to this agent; give it another manager first", a.Name)
		}
	}
	var events []Event
	for _, key := range slices.Sorted(maps.Keys(r.Teams)) {
		if team := r.Teams[key]; slices.Contains(team.Members, c.ID) {
			events = append(events, TeamReorganized{key, team.without(c.ID)})
		}
	}
	return append(events, AgentRemoved{c.ID}), nil
}
