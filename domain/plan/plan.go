// Package plan is what an agent in plan mode hands in. A conversation's plans
// share a stream, so that a new one and its predecessor's end are one commit.
package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/message"
	"github.com/wardroom-mcp/wardroom/domain/orchestration"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
)

// Events is the catalog of a Series, which is keyed by its conversation.
var Events = es.NewCatalog[Series]("plans", Submitted{}, Superseded{}, Approved{}, Rejected{})

// Event is an event of a Series.
type Event = es.Event[Series]

// ID identifies a plan.
type ID string

func (ID) Prefix() string { return "pln" }

const proposed = "proposed"

// Series is a conversation's plans, oldest first.
type Series struct{ Plans []Plan }

// Plan is one revision and its fate.
type Plan struct {
	Submitted
	// Status is proposed, approved, rejected or superseded.
	Status string `json:"status"`
	// Keys are the nodes that were approved, if not all.
	Keys []string `json:"approved_keys,omitempty"`
}

// Node is one step of a plan. Only work is carried out.
type Node struct {
	orchestration.Task
	Type string `json:"type,omitempty" audit:"keep" enum:"research,work,discussion,synthesis" default:"work"`
}

// Clarification is a question that was settled while planning.
type Clarification struct {
	Question string `json:"question,omitempty" max:"4096"`
	Answer   string `json:"answer,omitempty" max:"4096"`
}

// Draft is a plan as its author sends it.
type Draft struct {
	AgentID        id.Agent        `json:"agent_id" as:"actor"`
	Goal           string          `json:"goal" max:"8192"`
	Nodes          []Node          `json:"nodes" items:"64"`
	Clarifications []Clarification `json:"clarifications,omitempty" items:"50"`
	SpaceID        id.Space        `json:"space_id,omitempty"`
	ConversationID id.Conversation `json:"conversation_id,omitempty"`
}

// Check applies an orchestration's rules now, so that what is accepted can be approved.
func (d Draft) Check(schema pipeline.SchemaCheck) error {
	var v es.Violations
	var tasks []orchestration.Task
	v.Add(strings.TrimSpace(d.Goal) == "", "goal", "must not be blank")
	v.Add(len(pipeline.JSON(d)) > 192<<10, "plan", "is over 192 KiB")
	for i, n := range d.Nodes {
		tasks = append(tasks, n.Task)
		for _, other := range d.Nodes {
			needsIdle := n.Type == "work" && other.Type != "work" && slices.Contains(n.DependsOn, other.Key)
			v.Add(needsIdle, fmt.Sprintf("nodes[%d].dependsOn", i), "work can depend only on work, and %q is %s", other.Key, other.Type)
		}
	}
	orchestration.CheckTasks(&v, "nodes", tasks, schema)
	work := len(d.Proposal().SubTickets)
	v.Add(work < 1 || work > orchestration.MaxSubTickets, "nodes", "must have 1 to %d nodes of type work", orchestration.MaxSubTickets)
	for i, c := range d.Clarifications {
		v.Add(strings.TrimSpace(c.Question) == "", fmt.Sprintf("clarifications[%d].question", i), "must not be blank")
	}
	return v.Err()
}

// Proposal is the plan as an orchestration of its author alone.
func (d Draft) Proposal() orchestration.Proposal {
	const role = "planner"
	p := orchestration.Proposal{
		Goal: d.Goal, Roles: []orchestration.Role{{Key: role, Existing: d.AgentID}},
		Synthesis: orchestration.Synthesis{RoleKey: role, OutputSchema: json.RawMessage(
			`{"type":"object","required":["summary","gaps"],"properties":{"summary":{"type":"string"},"gaps":{"type":"array","items":{"type":"string"}}}}`)},
	}
	for _, n := range d.Nodes {
		if n.Type == "work" {
			p.SubTickets = append(p.SubTickets, orchestration.SubTicket{Task: n.Task, RoleKey: role})
		}
	}
	return p
}

// Orchestration returns what an approved plan becomes.
func (p ID) Orchestration() orchestration.ID { return orchestration.ID("plan_" + p) }

// Events of a Series.
type (
	Submitted struct {
		ID       ID  `json:"id"`
		Revision int `json:"revision"`
		Draft
	}
	Superseded struct {
		ID ID `json:"id"`
	}
	Approved struct {
		ID   ID       `json:"id"`
		Keys []string `json:"keys,omitempty" audit:"keep"`
	}
	Rejected struct {
		ID           ID              `json:"id"`
		Reason       string          `json:"reason,omitempty"`
		Space        id.Space        `json:"space_id"`
		Conversation id.Conversation `json:"conversation_id"`
	}
)

func (Submitted) EventType() string { return "PlanSubmitted" }
func (e Submitted) Apply(s *Series, _ es.Meta) {
	s.Plans = append(s.Plans, Plan{Submitted: e, Status: proposed})
}

// Notice shows the plan in its conversation.
func (e Submitted) Notice() message.Message {
	return message.Message{
		Space: e.SpaceID, Conversation: e.ConversationID, Type: message.Plan, Content: e.Goal,
		Metadata: json.RawMessage(fmt.Sprintf(`{"plan_id":%s,"revision":%d}`, pipeline.JSON(e.ID), e.Revision)),
	}
}

func (s *Series) settle(key ID, status string, keys []string) {
	for i, p := range s.Plans {
		if p.ID == key {
			s.Plans[i].Status, s.Plans[i].Keys = status, keys
		}
	}
}

func (Superseded) EventType() string            { return "PlanSuperseded" }
func (e Superseded) Apply(s *Series, _ es.Meta) { s.settle(e.ID, "superseded", nil) }

func (Approved) EventType() string            { return "PlanApproved" }
func (e Approved) Apply(s *Series, _ es.Meta) { s.settle(e.ID, "approved", e.Keys) }

func (Rejected) EventType() string            { return "PlanRejected" }
func (e Rejected) Apply(s *Series, _ es.Meta) { s.settle(e.ID, "rejected", nil) }

// Notice tells the author.
func (e Rejected) Notice() message.Message {
	text := strings.TrimSpace("The plan " + string(e.ID) + " was rejected. " + e.Reason)
	return message.Message{Space: e.Space, Conversation: e.Conversation, Type: message.System, Content: text}
}

// Plan returns one plan.
func (s Series) Plan(key ID) (Plan, error) {
	if i := slices.IndexFunc(s.Plans, func(p Plan) bool { return p.ID == key }); i >= 0 {
		return s.Plans[i], nil
	}
	return Plan{}, es.NotFound("plan", key)
}

// Decide numbers the plan, and supersedes one that still waits.
func (e Submitted) Decide(s Series) (events []Event, _ error) {
	if n := len(s.Plans); n > 0 && s.Plans[n-1].Status == proposed {
		events = append(events, Superseded{s.Plans[n-1].ID})
	}
	e.Revision = len(s.Plans) + 1
	return append(events, e), nil
}

// ErrClosed refuses a decision on a plan that has had one, or has a successor.
var ErrClosed = es.Refusal("plan_closed", "the plan no longer waits for a decision")

func (s Series) open(key ID) (Plan, error) {
	p, err := s.Plan(key)
	if err == nil && p.Status != proposed {
		return p, ErrClosed.Withf("the plan is %s; the conversation's latest is %s", p.Status, s.Plans[len(s.Plans)-1].ID)
	}
	return p, err
}

// Approve lets the plan run, or a part of it.
type Approve struct {
	ID       ID       `json:"id"`
	Revision int      `json:"revision" jsonschema:"The revision that you read."`
	Keys     []string `json:"keys,omitempty" max:"100" jsonschema:"Only these nodes. The rest wait for orchestration.approve."`
}

func (c Approve) Decide(s Series) ([]Event, error) {
	p, err := s.open(c.ID)
	if err != nil {
		return nil, err
	}
	if p.Revision != c.Revision {
		return nil, orchestration.ErrRevision.Withf("this plan is revision %d, not %d", p.Revision, c.Revision)
	}
	if _, err := p.Proposal().Subset(nil, c.Keys); err != nil {
		return nil, err
	}
	return []Event{Approved{c.ID, c.Keys}}, nil
}

// Reject turns the plan down.
type Reject struct {
	ID     ID     `json:"id"`
	Reason string `json:"reason,omitempty" max:"8192"`
}

func (c Reject) Decide(s Series) ([]Event, error) {
	p, err := s.open(c.ID)
	if err != nil {
		return nil, err
	}
	return []Event{Rejected{c.ID, c.Reason, p.SpaceID, p.ConversationID}}, nil
}
