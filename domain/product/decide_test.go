package product

import (
	"testing"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/estest"
)

func TestRevise(t *testing.T) {
	first, next := Revised{ID: "r1"}, Revised{ID: "r2"}
	estest.Given(Events).When(Revise{Revised: first}.Decide).ThenError(t, es.ErrNotFound)
	one := estest.Given(Events).When(Revise{Product: "p", Revised: first, Start: &Create{Title: "T"}, Space: "s", Card: "c"}.Decide).
		Then(t, Created{Title: "T", Type: "document"}, Revised{ID: "r1", Number: 1}, Shown{"p", "r1", "T", "s", "c"})
	two := one.When(Revise{Revised: next, Base: "r1"}.Decide).Then(t, Revised{ID: "r2", Number: 2})
	two.When(Revise{Base: "r1"}.Decide).ThenError(t, ErrConflict, "current revision is r2")
	two.When(Revise{}.Decide).Then(t, Revised{Number: 3})
}
