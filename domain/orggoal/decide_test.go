package orggoal

import (
	"testing"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/estest"
)

func TestRollUp(t *testing.T) {
	goal := func(key, parent ID, progress int) Created {
		return Created{Charter{ID: key, Title: "g", Level: "team", Parent: es.OrNull(parent)}, progress}
	}
	tree := estest.Given(Events, goal("root", "", 0), goal("a", "root", 0))
	tree = tree.When(Create{ID: "b", Title: "g", Level: "team", Parent: "root", Progress: 1}.Decide).Then(t, goal("b", "root", 1), Progressed{"root", 1, true})

	tree.When(Create{Title: "g", Level: "company", Parent: "root"}.Decide).ThenError(t, es.ErrInvalid, "ranks above")
	tree.When(Report{"root", 5}.Decide).ThenError(t, ErrDerived)
	tree.When(Report{"b", 1}.Decide).ThenNothing(t)
	tree = tree.When(Abandon{"b"}.Decide).Then(t, Abandoned{"b"}, Progressed{"root", 0, true})
	tree.When(Report{"b", 5}.Decide).ThenError(t, ErrAbandoned)
	tree.And(Abandoned{"root"}).When(Report{"a", 5}.Decide).Then(t, Progressed{"a", 5, false})
	tree.When(Abandon{"a"}.Decide).Then(t, Abandoned{"a"}).When(Report{"root", 5}.Decide).Then(t, Progressed{"root", 5, false})
}
