package ticket

import (
	"cmp"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/peer"
)

// Delegation is how a ticket came to its first assignee. The ancestry is copied
// into each child, so that a guard reads one ticket, and moving a ticket to
// another parent cannot reset it.
type Delegation struct {
	By     id.Agent  `json:"delegated_by_agent_id,omitempty"`
	Parent id.Ticket `json:"parent_ticket_id,omitempty"`
	Root   id.Ticket `json:"root_ticket_id"`
	Depth  int       `json:"depth"`
	// Chain is everyone who held or handed on the work before, earliest first.
	Chain []id.Agent `json:"chain,omitempty"`

	PipelineRun  string `json:"pipeline_run_id,omitempty"`
	PipelineStep string `json:"pipeline_step_id,omitempty"`
}

// Delegate starts a ticket for another agent.
type Delegate struct {
	Title        string    `json:"title" max:"500"`
	To           id.Agent  `json:"assigned_agent_id"`
	Description  string    `json:"description,omitempty" max:"32768"`
	From         id.Agent  `json:"delegated_by_agent_id,omitempty" as:"actor"`
	ParentID     id.Ticket `json:"parent_ticket_id,omitempty" jsonschema:"Default: the ticket of your space, or one delegated to you."`
	SpaceID      id.Space  `json:"space_id,omitempty" jsonschema:"Where it is discussed."`
	PipelineRun  string    `json:"pipeline_run_id,omitempty" max:"200"`
	PipelineStep string    `json:"pipeline_step_id,omitempty" max:"200"`

	ID id.Ticket `json:"-"`
	// Parent is the zero Ticket if there is none.
	Parent Ticket `json:"-"`
}

// Hop is the step that handing on this ticket's work would be. The zero Ticket
// gives a first hop.
func (t Ticket) Hop(from, to id.Agent) peer.Hop {
	return peer.Hop{From: from, To: to, Depth: t.Delegation.Depth + 1, Chain: slices.Concat(t.Delegation.Chain, []id.Agent{t.Assignee})}
}

// Decide expects that the hop has passed its guards.
func (c Delegate) Decide(t Ticket) ([]Event, error) {
	events, err := Create{Title: c.Title, Description: c.Description}.Decide(t)
	if err != nil {
		return nil, err
	}
	hop := c.Parent.Hop(c.From, c.To)
	events = append(events, Delegated{Delegation{
		By: c.From, Parent: c.Parent.ID, Root: cmp.Or(c.Parent.Delegation.Root, c.Parent.ID, c.ID), Depth: hop.Depth, Chain: hop.Path(),
		PipelineRun: c.PipelineRun, PipelineStep: c.PipelineStep,
	}})
	if c.SpaceID != "" {
		events = append(events, SpaceAttached{c.SpaceID})
	}
	return append(events, Assigned{Agent: c.To}), nil
}
