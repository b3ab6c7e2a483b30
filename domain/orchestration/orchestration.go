package orchestration

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/message"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
)

// revisionPause keeps an agent from changing a proposal while a person reads it.
const revisionPause = 2 * time.Minute

// Events is the catalog of an Orchestration.
var Events = es.NewCatalog[Orchestration]("orchestration", Proposed{}, Approved{}, Advanced{})

// Event is an event of an Orchestration.
type Event = es.Event[Orchestration]

// ID identifies an orchestration.
type ID string

func (ID) Prefix() string { return "orc" }

// Status is how far an orchestration has come.
type Status string

// The statuses, in order. The last three are final.
const (
	IsProposed   Status = "proposed"
	IsApproved   Status = "approved"
	Executing    Status = "executing"
	Synthesizing Status = "synthesizing"
	Completed    Status = "completed"
	Failed       Status = "failed"
	Cancelled    Status = "cancelled"
)

func (s Status) rank() int {
	return min(slices.Index([]Status{IsProposed, IsApproved, Executing, Synthesizing, Completed, Failed, Cancelled}, s), 4)
}

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s.rank() == Completed.rank() }

// Orchestration is the latest revision, and what became of it.
type Orchestration struct {
	Proposed
	Status Status `json:"status"`
	Error  string `json:"error,omitempty"`
	// Approved are the keys of the sub-tickets that may run.
	Approved []string  `json:"approved_keys,omitempty"`
	Changed  time.Time `json:"updated_at"`
	// Cause is the latest approval.
	Cause es.Cause `json:"-"`
}

// Refusals of an Orchestration.
var (
	ErrState    = es.Refusal("orchestration_state", "the orchestration is past that")
	ErrRevision = es.Refusal("revision_conflict", "it has been revised")
	ErrTooSoon  = es.Refusal("rate_limited", "it was revised a moment ago")
)

// Events of an Orchestration.
type (
	// Proposed is one whole revision.
	Proposed struct {
		ID       ID        `json:"id"`
		Revision int       `json:"revision"`
		Ticket   id.Ticket `json:"ticket_id,omitempty"`
		Proposer id.Agent  `json:"agent_id,omitempty"`
		// Space is where it is announced, and Conversation is set for a plan's.
		Space        id.Space        `json:"space_id,omitempty"`
		Conversation id.Conversation `json:"conversation_id,omitempty"`
		Proposal     Proposal        `json:"proposal"`
	}
	Approved struct {
		Revision int      `json:"revision"`
		Keys     []string `json:"keys" audit:"keep"`
	}
	Advanced struct {
		To    Status `json:"to"`
		Error string `json:"error,omitempty"`
	}
)

func (Proposed) EventType() string { return "OrchestrationProposed" }
func (e Proposed) Apply(o *Orchestration, m es.Meta) {
	*o = Orchestration{Proposed: e, Status: IsProposed, Changed: m.At}
}

// Notice shows the proposal in its ticket's space. A plan has been shown already.
func (e Proposed) Notice() message.Message {
	if e.Ticket == "" {
		return message.Message{}
	}
	return message.Message{
		Space: e.Space, Type: message.OrchestrationProposal,
		Content:  fmt.Sprintf("Proposed, in %d steps: %s", len(e.Proposal.SubTickets), e.Proposal.Goal),
		Metadata: json.RawMessage(fmt.Sprintf(`{"orchestration_id":%s,"revision":%d}`, pipeline.JSON(e.ID), e.Revision)),
	}
}

func (Approved) EventType() string { return "OrchestrationApproved" }
func (e Approved) Apply(o *Orchestration, m es.Meta) {
	if o.Approved, o.Cause = append(o.Approved, e.Keys...), m.Cause(); o.Status == IsProposed {
		o.Status = IsApproved
	}
}

func (Advanced) EventType() string { return "OrchestrationAdvanced" }
func (e Advanced) Apply(o *Orchestration, m es.Meta) {
	o.Status, o.Error, o.Changed = e.To, e.Error, m.At
}

// Propose stores the first revision, or the next.
type Propose struct {
	Proposed
	Now time.Time
}

func (c Propose) Decide(o Orchestration) ([]Event, error) {
	switch wait := o.Changed.Add(revisionPause).Sub(c.Now); {
	case o.Revision == 0:
	case o.Status != IsProposed:
		return nil, ErrState.Withf("only a proposed orchestration can be revised, and this one is %s", o.Status)
	case o.Ticket != c.Ticket:
		return nil, es.ErrInvalid.Withf("a revision keeps its ticket, which is %s", o.Ticket)
	case o.Revision > 1 && wait > 0:
		return nil, ErrTooSoon.Withf("wait %s before the next revision, so that the operator can read this one", wait.Round(time.Second))
	}
	c.Revision = o.Revision + 1
	return []Event{c.Proposed}, nil
}

// Approve lets the revision that the operator saw run, or a part of it.
type Approve struct {
	ID       ID       `json:"id"`
	Revision int      `json:"revision" jsonschema:"The revision that you read."`
	Keys     []string `json:"keys,omitempty" max:"100" jsonschema:"Only these sub-tickets, with all that they depend on. The rest wait for another approval."`
}

func (c Approve) Decide(o Orchestration) ([]Event, error) {
	switch {
	case o.Status.Ended():
		return nil, ErrState.Withf("the orchestration is %s", o.Status)
	case c.Revision != o.Revision:
		return nil, ErrRevision.Withf("revision %d is not the current one; read revision %d, and approve that", c.Revision, o.Revision)
	}
	added, err := o.Proposal.Subset(o.Approved, c.Keys)
	if err != nil || len(added) == 0 {
		return nil, err
	}
	return []Event{Approved{o.Revision, added}}, nil
}

// Subset returns the keys that an approval adds to those approved; with no keys, all the rest.
func (p Proposal) Subset(approved, keys []string) (added []string, err error) {
	var v es.Violations
	for _, key := range keys {
		v.Add(!slices.ContainsFunc(p.SubTickets, func(s SubTicket) bool { return s.Key == key }), "keys", "there is no sub-ticket %q", key)
	}
	for _, s := range p.SubTickets {
		if slices.Contains(approved, s.Key) || len(keys) > 0 && !slices.Contains(keys, s.Key) {
			continue
		}
		added = append(added, s.Key)
		for _, needed := range s.DependsOn {
			v.Add(len(keys) > 0 && !slices.Contains(keys, needed) && !slices.Contains(approved, needed), "keys", "%s depends on %s", s.Key, needed)
		}
	}
	return added, v.Err()
}

// Decide moves the orchestration on, and never back.
func (e Advanced) Decide(o Orchestration) ([]Event, error) {
	if e.To.rank() <= o.Status.rank() {
		return nil, nil
	}
	return []Event{e}, nil
}
