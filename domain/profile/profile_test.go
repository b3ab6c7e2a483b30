package profile

import (
	"testing"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/estest"
	"github.com/wardroom-mcp/wardroom/domain/roster"
)

func TestProfiles(t *testing.T) {
	none := []string{}
	p := Profile{Recipe{"p", "Echo", CLI, "cat", none, nil}, Access{none, none, none}}
	one := estest.Given(Events).When(Create{ID: "p", Draft: Draft{Name: " Echo ", Command: "cat"}}.Decide).Then(t, Created{p})

	one.When(Create{ID: "q", Draft: Draft{Name: "echo", Command: "cat"}}.Decide).ThenError(t, roster.ErrNameTaken)
	one.When(Create{ID: "q", Draft: Draft{Name: "other", Command: " "}}.Decide).ThenError(t, es.ErrInvalid, "command")
	one.When(Edit{ID: "p", Name: "Echo"}.Decide).ThenNothing(t)
	one.When(Edit{ID: "q"}.Decide).ThenError(t, es.ErrNotFound)
	one.When(Edit{ID: "p", Access: Access{WritePaths: []string{"~/x"}}}.Decide).ThenError(t, es.ErrInvalid, "absolute")
	one.When(Edit{ID: "p", Access: Access{EnvNames: []string{"A=b"}}}.Decide).ThenError(t, es.ErrInvalid, "env_names")
	p.EnvNames = []string{"API_KEY"}
	one.When(Edit{ID: "p", Access: Access{EnvNames: p.EnvNames}}.Decide).Then(t, Changed{p})
}
