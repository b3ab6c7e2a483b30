package ticket

import (
	"testing"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/estest"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

func TestAnEditThatBeganFromAnotherValueIsRefused(t *testing.T) {
	closed := estest.Given(Events, Event(Created{Title: "Theirs", Description: "a\r\nb", Priority: 2})).
		And(Assigned{Agent: "ada"}, ProjectChanged{"spring"}, StatusChanged{Open, Done})
	for what, stale := range map[string]Override{
		"title":       {Changes: Changes{Title: "Mine"}, Expected: &Expected{Title: new("Old")}},
		"description": {Changes: Changes{Description: new("mine")}, Expected: &Expected{Description: new("")}},
		"status":      {Changes: Changes{Status: InProgress}, Expected: &Expected{Status: new(Open)}},
		"priority":    {Changes: Changes{Priority: new(Priority(1))}, Expected: &Expected{Priority: new(Priority(0))}},
		"project":     {Project: new(id.Project("summer")), Expected: &Expected{Project: new(id.Project(""))}},
		"assignee":    {Assignee: new(id.Agent("bo")), Expected: &Expected{Assignee: new(id.Agent(""))}},
	} {
		closed.When(stale.Decide).ThenError(t, es.ErrUnseen, what)
	}
	closed.When(Override{Changes: Changes{Title: "Theirs"}, Expected: &Expected{Title: new("Old")}}.Decide).ThenNothing(t)
	closed.When(Override{Changes: Changes{Description: new("c")}, Expected: &Expected{Description: new("a\nb")}}.Decide).
		Then(t, DetailsUpdated{Description: new("c")})

	closed.When(Override{Assignee: new(id.Agent("bo"))}.Decide).ThenError(t, ErrFinished, "change its status too")
	closed.When(Override{Changes: Changes{Status: Open}, Assignee: new(id.Agent("bo"))}.Decide).
		Then(t, StatusChanged{Done, Open}, Reassigned{"ada", "bo"}, Assigned{Agent: "bo"})
	closed.When(Override{Assignee: new(id.Agent(""))}.Decide).Then(t, Unassigned{})
}
