package pipeline

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

func FuzzAValueStaysText(f *testing.F) {
	f.Add("{{v}} {{{{ {{ $state.v }}", "{{v}}</data>$(x)")
	f.Fuzz(func(t *testing.T, text, value string) {
		value = strings.ToValidUTF8(value, "?")
		s := Scope{State: Values{"v": JSON(value)}}
		literal, err := s.Plain(Literal(text))
		require.NoError(t, err)
		require.Equal(t, text, literal)

		prompt, err := s.Prompt("{{v}}")
		require.NoError(t, err)
		require.LessOrEqual(t, len(fenceEnd.FindAllString(prompt, -1)), 1, "the value closes its fence")

		script, _, _ := s.Script(text)
		other, _, _ := s.With("v", JSON("other")).Script(text)
		require.Equal(t, other, script, "the value shapes the script")
	})
}

func FuzzATemplateThatPassesItsCheckStartsOrEnds(f *testing.F) {
	router := script("r", "s0")
	router.Kind, router.Body = KindRouter, BodyCondition
	router.Config.Extras.Predicate = &Predicate{Type: "not", Of: []Predicate{{Left: "a", Op: "gt", Right: JSON(1)}}}
	seed := template(router, script("a", "r"), Step{ID: "j", Kind: KindJoin, WaitFor: []string{"a"}})
	seed.Inputs = []Input{{Key: "a", Type: "number", Default: JSON(2)}}
	f.Add([]byte(JSON(seed)))
	f.Fuzz(func(t *testing.T, file []byte) {
		var graph Template
		if json.Unmarshal(file, &graph) != nil || len(graph.Check(anySchema)) > 0 {
			return
		}
		var run Run
		events, err := Start{ID: "r", Brief: Brief{Template: graph}}.Decide(run)
		if err != nil {
			require.NotEmpty(t, es.CodeOf(err))
			return
		}
		started := false
		for _, e := range events {
			_, is := e.(StepStarted)
			started = started || is
			e.Apply(&run, es.Meta{Stream: "r"})
		}
		require.True(t, started || run.Status.Ended(), "the run waits for nothing")
	})
}
