package ticket

import (
	"cmp"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Override is Update for the operator, whom the workflow does not bind.
type Override struct {
	ID id.Ticket `json:"id"`
	Changes
	Project  *id.Project `json:"project_id,omitempty" jsonschema:"Empty for none."`
	Assignee *id.Agent   `json:"assignee,omitempty" jsonschema:"Empty is the same as unassign."`
	Unassign bool        `json:"unassign,omitempty" jsonschema:"Take it from its agent and its team."`
	Expected *Expected   `json:"expected,omitempty" jsonschema:"What you last saw in the fields that you set. If one has changed since, nothing is saved."`
}

// Expected holds the values from which an edit began.
type Expected struct {
	Title       *string     `json:"title,omitempty" max:"500"`
	Description *string     `json:"description,omitempty" max:"32768"`
	Status      *Status     `json:"status,omitempty"`
	Priority    *Priority   `json:"priority,omitempty" range:"0,4"`
	Project     *id.Project `json:"project_id,omitempty"`
	Assignee    *id.Agent   `json:"assignee,omitempty"`
}

func (c Override) Decide(t Ticket) ([]Event, error) {
	if err := c.checkExpected(t); err != nil {
		return nil, err
	}
	events, err := c.apply(t)
	if err != nil {
		return nil, err
	}
	if c.Project != nil && *c.Project != t.Project {
		events = append(events, ProjectChanged{*c.Project})
	}
	switch assigns := c.Assignee != nil && *c.Assignee != ""; {
	case assigns && c.Unassign:
		return nil, es.ErrInvalid.Withf("give assignee or unassign, not both")
	case assigns && *c.Assignee != t.Assignee:
		t.Status = cmp.Or(c.Status, t.Status)
		if t.Status.Terminal() {
			return nil, ErrFinished.Withf("the ticket is %s; change its status too, to give it to an agent", t.Status)
		}
		handed, err := Reassign{AgentID: *c.Assignee}.Decide(t)
		return append(events, handed...), err
	case !assigns && (c.Unassign || c.Assignee != nil) && (t.Assignee != "" || t.Team != ""):
		events = append(events, Unassigned{})
	}
	return events, nil
}

func (c Override) checkExpected(t Ticket) error {
	e := cmp.Or(c.Expected, &Expected{})
	return cmp.Or(
		es.Expect("the title", e.Title, t.Title, &c.Title),
		es.Expect("the description", e.Description, t.Description, c.Description),
		es.Expect("the status", e.Status, t.Status, &c.Status),
		es.Expect("the priority", e.Priority, t.Priority, c.Priority),
		es.Expect("the project", e.Project, t.Project, c.Project),
		es.Expect("the assignee", e.Assignee, t.Assignee, c.Assignee),
	)
}
