package ticket

import (
	"cmp"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/wake"
)

// Assign sets the agent, the team or both.
type Assign struct {
	TicketID id.Ticket `json:"ticket_id"`
	AgentID  id.Agent  `json:"agent_id,omitempty"`
	TeamID   id.Team   `json:"team_id,omitempty"`

	// Leader is woken if the team is new to the ticket, or had stopped.
	Leader id.Agent `json:"-"`
	// By is the agent that assigns, if one does.
	By id.Agent `json:"-"`
}

func (c Assign) Decide(t Ticket) ([]Event, error) {
	next := Assigned{cmp.Or(c.AgentID, t.Assignee), cmp.Or(c.TeamID, t.Team)}
	r := t.Routing
	idle := next.Team != t.Team || r.Settled || r.spent()
	switch {
	case c.AgentID == "" && c.TeamID == "":
		return nil, es.ErrInvalid.Withf("give agent_id, team_id or both; list_agents shows them")
	case t.Status.Terminal():
		return nil, t.Status.finished()
	case c.Leader != "" && idle && (!r.spent() || r.afresh(next.Team, c.By)):
		return t.inSpace(next, t.wake(wake.Requested{Agent: c.Leader, Reason: wake.Assignment, Team: next.Team})), nil
	case next == Assigned{t.Assignee, t.Team}:
		return nil, nil
	}
	return []Event{next}, nil
}

// Reassign replaces the agent and keeps the team.
type Reassign struct {
	TicketID id.Ticket `json:"ticket_id"`
	AgentID  id.Agent  `json:"agent_id"`
}

func (c Reassign) Decide(t Ticket) ([]Event, error) {
	switch {
	case t.Status.Terminal():
		return nil, t.Status.finished()
	case t.Assignee == c.AgentID:
		return nil, nil
	}
	return []Event{Reassigned{t.Assignee, c.AgentID}, Assigned{c.AgentID, t.Team}}, nil
}

// AddCollaborator brings in an agent without assigning it. A repeat keeps the first role.
type AddCollaborator struct {
	TicketID id.Ticket `json:"ticket_id"`
	AgentID  id.Agent  `json:"agent_id"`
	Role     string    `json:"role,omitempty" enum:"collaborator,reviewer,assignee" default:"collaborator"`
}

func (c AddCollaborator) Decide(t Ticket) ([]Event, error) {
	if slices.Contains(t.Collaborators, c.AgentID) {
		return nil, nil
	}
	if es.Fit("collaborators", slices.Concat(t.Collaborators, []id.Agent{c.AgentID}), maxCollaborators) != nil {
		return nil, es.ErrTooLarge.Withf("the ticket has %d collaborators and takes no more; assign it to a team instead", len(t.Collaborators))
	}
	return t.inSpace(CollaboratorAdded{c.AgentID, c.Role}), nil
}
