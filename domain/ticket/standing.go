package ticket

import (
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Standing is an agent's approval to update, close or fail one ticket without
// being asked. It comes from its claim, or from an assignment by a person, and
// lasts while the ticket is the agent's and until the ticket is reopened.
type Standing struct {
	Agent id.Agent
	// Event is the claim or the assignment.
	Event string
}

// standingAfter returns the standing approval that an assignment leaves.
func (t Ticket) standingAfter(e Assigned, m es.Meta) Standing {
	switch {
	case e.Agent == t.Assignee: // only the team is new
		return t.Standing
	case m.Actor.Role.IsPerson() && m.Actor.Agent == "":
		return Standing{e.Agent, m.ID}
	}
	return Standing{}
}

// ApprovalToFinish returns the event that lets an agent close or fail the ticket, if one does.
func (t Ticket) ApprovalToFinish(agent id.Agent) string {
	if agent == "" || agent != t.Assignee || agent != t.Standing.Agent {
		return ""
	}
	return t.Standing.Event
}

// ApprovalToUpdate is ApprovalToFinish for an edit, which a finished ticket no longer takes unasked.
func (t Ticket) ApprovalToUpdate(agent id.Agent) string {
	if t.Status.Terminal() {
		return ""
	}
	return t.ApprovalToFinish(agent)
}
