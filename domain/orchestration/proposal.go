// Package orchestration is a proposed division of one goal among agents, from
// its first revision to its deliverable.
package orchestration

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
)

const (
	maxRoles = 8
	// MaxSubTickets is the most work steps that one orchestration has.
	MaxSubTickets = 16
	maxProposal   = 256 << 10
)

// Proposal is who does what. Its fields are all optional to the decoder, so
// that Check can list every violation at once.
type Proposal struct {
	Goal        string      `json:"goal,omitempty" max:"8192"`
	Roles       []Role      `json:"roles,omitempty" items:"100"`
	SubTickets  []SubTicket `json:"subTickets,omitempty" items:"100"`
	Synthesis   Synthesis   `json:"synthesis,omitzero"`
	DriftPolicy string      `json:"driftPolicy,omitempty" audit:"keep" enum:"annotate,stopAndAsk"`
	Options
}

// Options are the stages and limits that a proposal may leave out.
type Options struct {
	Research struct {
		Stage
		RoleKey string `json:"roleKey,omitempty" audit:"keep"`
	} `json:"research,omitzero"`
	Discussion Stage `json:"discussion,omitzero"`
	Budget     struct {
		EstimatedCents int `json:"estimatedCostCents,omitempty"`
		MaxCents       int `json:"maxCostCents,omitempty"`
	} `json:"budget,omitzero"`
}

// Stage is a step before the work.
type Stage struct {
	Enabled bool   `json:"enabled,omitempty"`
	Prompt  string `json:"prompt,omitempty"`
}

// Role is filled by an agent of the workspace, or by a new hire.
type Role struct {
	Key      string   `json:"roleKey,omitempty" audit:"keep" max:"100"`
	Title    string   `json:"title,omitempty" max:"200"`
	Existing id.Agent `json:"existingAgentId,omitempty"`
	Hire     *Hire    `json:"hireSpec,omitempty"`
}

// Hire describes an agent that approval adds.
type Hire struct {
	Name    string   `json:"name,omitempty" max:"100"`
	Title   string   `json:"title,omitempty" max:"200"`
	Skills  []string `json:"skills,omitempty" max:"100" items:"100"`
	Persona string   `json:"persona,omitempty" max:"8192"`
	Role    string   `json:"role,omitempty" audit:"keep" max:"100"`
}

// Task is one piece of work in a graph.
type Task struct {
	Key          string          `json:"key,omitempty" audit:"keep" max:"100"`
	Title        string          `json:"title,omitempty" max:"500"`
	Description  string          `json:"description,omitempty" max:"16384"`
	DependsOn    []string        `json:"dependsOn,omitempty" audit:"keep" max:"100" items:"100"`
	OutputSchema json.RawMessage `json:"expectedOutputSchema,omitempty"`
	Priority     string          `json:"priority,omitempty" audit:"keep" max:"100"`
	Provenance   []Source        `json:"provenance,omitempty" items:"100"`
}

// Source is something that a task rests on.
type Source struct {
	Kind  string `json:"kind,omitempty" audit:"keep" enum:"symbol,file,memory,message,goal,answer"`
	Ref   string `json:"ref,omitempty" max:"1000"`
	Label string `json:"label,omitempty" max:"1000"`
}

// SubTicket is a task and who does it.
type SubTicket struct {
	Task
	RoleKey string `json:"roleKey,omitempty" audit:"keep" max:"100"`
}

// Synthesis is the last step, which makes the deliverable.
type Synthesis struct {
	RoleKey      string          `json:"roleKey,omitempty" audit:"keep" max:"100"`
	Prompt       string          `json:"prompt,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty" jsonschema:"JSON Schema with a gaps array."`
}

// Urgency returns the task's priority as a ticket's.
func (t Task) Urgency() (p ticket.Priority, err error) {
	if t.Priority != "" {
		err = json.Unmarshal(pipeline.JSON(t.Priority), &p)
	}
	return p, err
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// CheckTasks lists what is wrong with a graph of tasks, which the argument name holds.
func CheckTasks(v *es.Violations, name string, tasks []Task, schema pipeline.SchemaCheck) {
	var keys []string
	edges := map[string][]string{}
	for i, t := range tasks {
		at := fmt.Sprintf("%s[%d]", name, i)
		v.Add(blank(t.Key), at+".key", "must not be blank")
		v.Add(!blank(t.Key) && slices.Contains(keys, t.Key), at+".key", "%q is used twice", t.Key)
		v.Add(blank(t.Title), at+".title", "must not be blank")
		_, err := t.Urgency()
		v.Add(err != nil, at+".priority", "must be none, urgent, high, medium or low, not %q", t.Priority)
		for _, other := range t.DependsOn {
			v.Add(!slices.ContainsFunc(tasks, func(o Task) bool { return o.Key == other }), at+".dependsOn", "there is no key %q", other)
		}
		for j, s := range t.Provenance {
			v.Add(s.Kind == "" || blank(s.Ref), fmt.Sprintf("%s.provenance[%d]", at, j), "needs a kind and a ref")
		}
		if t.OutputSchema != nil {
			err := schema(t.OutputSchema)
			v.Add(err != nil, at+".expectedOutputSchema", "%v", err)
		}
		keys, edges[t.Key] = append(keys, t.Key), t.DependsOn
	}
	loop := es.Loop(keys, func(key string) []string { return edges[key] })
	v.Add(loop != nil, name, "these depend on each other: %s", strings.Join(loop, " -> "))
}

// Check lists what is wrong with the proposal, whoever is on the roster.
func (p Proposal) Check(schema pipeline.SchemaCheck) (v es.Violations) {
	v.Add(blank(p.Goal), "goal", "must not be blank")
	v.Add(len(pipeline.JSON(p)) > maxProposal, "proposal", "is over %d bytes", maxProposal)
	v.Add(len(p.Roles) < 1 || len(p.Roles) > maxRoles, "roles", "must have 1 to %d roles", maxRoles)
	v.Add(len(p.SubTickets) < 1 || len(p.SubTickets) > MaxSubTickets, "sub_tickets", "must have 1 to %d sub-tickets", MaxSubTickets)
	v.Add(p.Budget.EstimatedCents < 0 || p.Budget.MaxCents < 0, "budget", "must not be negative")
	var roles []string
	for i, r := range p.Roles {
		at := fmt.Sprintf("roles[%d]", i)
		v.Add(blank(r.Key), at+".roleKey", "must not be blank")
		v.Add(!blank(r.Key) && slices.Contains(roles, r.Key), at+".roleKey", "%q is used twice", r.Key)
		v.Add((r.Existing == "") == (r.Hire == nil), at, "needs exactly one of existingAgentId and hireSpec")
		v.Add(r.Hire != nil && blank(r.Hire.Name), at+".hireSpec.name", "must not be blank")
		roles = append(roles, r.Key)
	}
	declared := func(path, role string) {
		v.Add(blank(role) || !slices.Contains(roles, role), path, "there is no role %q", role)
	}
	var tasks []Task
	for i, s := range p.SubTickets {
		declared(fmt.Sprintf("sub_tickets[%d].roleKey", i), s.RoleKey)
		tasks = append(tasks, s.Task)
	}
	CheckTasks(&v, "sub_tickets", tasks, schema)
	if p.Research.Enabled && p.Research.RoleKey != "" {
		declared("research.roleKey", p.Research.RoleKey)
	}
	declared("synthesis.roleKey", p.Synthesis.RoleKey)
	var shape struct {
		Properties struct{ Gaps struct{ Type string } }
	}
	_ = json.Unmarshal(p.Synthesis.OutputSchema, &shape) // a malformed one is reported below
	v.Add(shape.Properties.Gaps.Type != "array", "synthesis.outputSchema", `must declare "gaps": {"type": "array"} among its properties, for what was left undone`)
	if p.Synthesis.OutputSchema != nil {
		err := schema(p.Synthesis.OutputSchema)
		v.Add(err != nil, "synthesis.outputSchema", "%v", err)
	}
	return v
}

// CheckPeople lists the roles that the roster could not fill.
func (p Proposal) CheckPeople(v *es.Violations, r roster.Roster) {
	var hired []string
	for i, role := range p.Roles {
		at := fmt.Sprintf("roles[%d]", i)
		if role.Existing != "" {
			_, err := r.Active(role.Existing)
			v.Add(err != nil, at+".existingAgentId", "%v", err)
		}
		if role.Hire != nil && !blank(role.Hire.Name) {
			_, err := role.Hiring("new", roster.Agent{}).Decide(r)
			name := strings.ToLower(strings.TrimSpace(role.Hire.Name))
			v.Add(err != nil, at+".hireSpec.name", "%v", err)
			v.Add(slices.Contains(hired, name), at+".hireSpec.name", "%q is used twice", name)
			hired = append(hired, name)
		}
	}
}

// Hiring is the command that fills the role. The hire reports to the proposer,
// and is launched as the proposer is.
func (r Role) Hiring(agent id.Agent, proposer roster.Agent) roster.Hire {
	h := r.Hire
	title := h.Title
	if blank(title) {
		title = r.Title
	}
	d := roster.Details{Title: &title, Skills: h.Skills, Persona: &h.Persona, ReportsTo: &proposer.ID}
	d.RuntimeProfile, d.Adapter, d.Model = &proposer.RuntimeProfile, &proposer.Adapter, &proposer.Model
	if trade := roster.Role(strings.ToLower(h.Role)); slices.Contains(trade.Enum(), string(trade)) {
		d.Role = &trade
	}
	return roster.Hire{ID: agent, Name: h.Name, Details: d}
}
