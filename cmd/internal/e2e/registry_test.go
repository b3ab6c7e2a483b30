package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg/pgtest"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

// sample is one call of a tool that succeeds. Every tool has one, and the tests
// in this file put each through everything that the gate promises.
type sample struct {
	// args prepares what the call needs and returns its arguments, without
	// workspace_id. The call is made by a client, so it names its actor.
	args func(w *world) string
	// keys are those that this call's result must have.
	keys string
	// filters are id arguments that only narrow a list, so that a foreign id
	// matches nothing instead of being refused.
	filters []string
	// volatile are result keys that change with time, not with the log.
	volatile []string
}

var (
	samples = map[string]sample{}
	// sampleSetups configure the server of these tests, for families whose
	// samples need something outside it.
	sampleSetups []func(*testing.T) option
)

func addSamples(more map[string]sample) bool {
	for name, s := range more {
		samples[name] = s
	}
	return true
}

func fixed(arguments string) func(*world) string { return func(*world) string { return arguments } }

func startForSamples(t *testing.T, options ...option) *node {
	for _, setup := range sampleSetups {
		options = append(options, setup(t))
	}
	return start(t, append(options, reviewSampleHub(t))...)
}

// everyTool runs a subtest for each tool that is wanted.
func everyTool(t *testing.T, wanted func(*mcpapi.Tool) bool, test func(*testing.T, *mcpapi.Tool, sample)) {
	tools, _ := app.Catalog()
	for _, tool := range tools.Listing().Tools {
		if wanted == nil || wanted(tool) {
			t.Run(tool.Name, func(t *testing.T) {
				s, ok := samples[tool.Name]
				require.True(t, ok, "the tool has no sample call")
				test(t, tool, s)
			})
		}
	}
}

// made returns the events that calls of a tool have appended since a position.
func (w *world) made(tool string, after es.Position) []es.Record {
	return slices.DeleteFunc(w.node.events(w.t, after), func(r es.Record) bool { return r.Tool != tool })
}

// changes is made without the gate's own records.
func (w *world) changes(tool string, after es.Position) []es.Record {
	return slices.DeleteFunc(w.made(tool, after), func(r es.Record) bool {
		return strings.HasPrefix(r.Type, "Call") || strings.HasPrefix(r.Type, "Confirmation")
	})
}

func TestEveryToolAnswersItsSampleAndTheSameAfterARebuild(t *testing.T) {
	t.Parallel()
	n := startForSamples(t)
	type query struct{ tool, token, arguments string }
	var queries []query
	everyTool(t, nil, func(t *testing.T, tool *mcpapi.Tool, s sample) {
		w := n.world(t)
		arguments := s.args(w)
		before := n.head(t)
		got := w.call(tool.Name, arguments)
		for key := range strings.FieldsSeq(s.keys) {
			require.True(t, got.Get(key).Exists(), "the result lacks %s: %s", key, got.Raw)
		}
		require.NotContains(t, got.Raw, "ignored the unknown argument")
		if gjson.Valid(got.Text) {
			require.JSONEq(t, got.Raw, got.Text, "text and structure differ")
		}
		require.Equal(t, tool.Mutates, len(w.changes(tool.Name, before)) > 0, "a command appends events, and a query none")
		if !tool.Mutates {
			queries = append(queries, query{tool.Name, w.token, arguments})
		}
	})

	answers := func() (all []string) {
		for _, q := range queries {
			answer := n.client(t, q.token).call(q.tool, q.arguments).Raw
			for _, key := range samples[q.tool].volatile {
				answer = set(answer, key, nil)
			}
			all = append(all, q.tool+" "+answer)
		}
		return all
	}
	// The samples leave timers and runs behind, so a round counts only if the log stood still.
	eventually(t, func() bool {
		head := n.head(t)
		before, rows := answers(), readModelRows(t, n)
		n.operator(t).rpc("projection.rebuild", `{}`)
		after, rebuilt := answers(), readModelRows(t, n)
		if n.head(t) != head {
			return false
		}
		require.Equal(t, before, after)
		require.Equal(t, rows, rebuilt)
		return true
	})
}

func readModelRows(t *testing.T, n *node) map[string]string {
	n.CatchUp(t.Context())
	return pgtest.ReadModels(t, n.Kernel().DB)
}

func TestEveryToolRefusesTheIDsOfAnotherWorkspace(t *testing.T) {
	t.Parallel()
	n := startForSamples(t)
	everyTool(t, func(tool *mcpapi.Tool) bool { return tool.Reach != mcpapi.Global }, func(t *testing.T, tool *mcpapi.Tool, s sample) {
		mine, theirs := n.world(t), n.world(t)
		own, foreign := s.args(mine), s.args(theirs)
		before := n.head(t)
		// The two samples differ exactly in their ids.
		for name, value := range gjson.Parse(foreign).Map() {
			if value.Raw == gjson.Get(own, name).Raw {
				continue
			}
			got := mine.try(tool.Name, set(own, name, json.RawMessage(value.Raw)))
			if slices.Contains(s.filters, name) && got.Code == "" {
				require.Zero(t, got.Get("count").Int(), "%s matched in another workspace: %s", name, got.Text)
			} else {
				require.Equal(t, "not_found", got.Code, "with a foreign %s: %s", name, got.Text)
			}
		}
		require.Empty(t, mine.changes(tool.Name, before))

		// Naming their workspace changes nothing for a token that is bound to mine.
		got := mine.call(tool.Name, set(own, "workspace_id", theirs.Workspace))
		for _, id := range []string{theirs.Workspace, theirs.Ada, theirs.Space} {
			require.NotContains(t, got.Raw, id)
		}
		for _, event := range mine.made(tool.Name, before) {
			require.NotEqual(t, theirs.Workspace, string(event.Workspace))
		}
	})
}

func TestEachModeAllowsExactlyItsList(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/modes.json")
	require.NoError(t, err)
	var lists map[string][]string
	require.NoError(t, json.Unmarshal(data, &lists))
	n := startForSamples(t)
	everyTool(t, nil, func(t *testing.T, tool *mcpapi.Tool, s sample) {
		w := n.world(t)
		arguments := s.args(w)
		for _, mode := range []string{"plan", "review", "orchestrate", "chat"} {
			inMode := w.with("X-CC-Space-Id", w.rpc("space.create", `{"name": $1, "mode": $1}`, mode).S("id"))
			allowed := mode == "chat" || slices.Contains(lists["always"], tool.Name) || slices.Contains(lists[mode], tool.Name)
			got := inMode.try(tool.Name, arguments)
			require.Equal(t, allowed, got.Code != "mode_restricted", "in %s mode: %s", mode, got.Text)
			listed := inMode.call("list_my_tools", `{}`)
			require.Equal(t, allowed, slices.Contains(listed.Strings("available.#.name"), tool.Name), "list_my_tools in %s mode", mode)
			if !allowed {
				require.Equal(t, got.Text, listed.S(`restricted.#(name=="`+tool.Name+`").reason`))
			}
		}
	})
}

func TestFlaggedToolsRunOnlyOnceApproved(t *testing.T) {
	t.Parallel()
	n := startForSamples(t)
	config := n.config
	config.Data = t.TempDir()
	confirming(&config)
	asking := serve(t, config)
	everyTool(t, func(tool *mcpapi.Tool) bool { return tool.RequiresApproval }, func(t *testing.T, tool *mcpapi.Tool, s sample) {
		w := n.world(t)
		arguments := s.args(w)
		caller, before := w.on(asking), n.head(t)
		require.Contains(t, caller.refused("no_approver", tool.Name, arguments), "wardroom confirmation watch")

		w.approver()
		answer := later(func() reply { return caller.try(tool.Name, arguments) })
		question := w.pending()
		require.Equal(t, tool.Name, question.S("tool"))
		for name, value := range gjson.Parse(arguments).Map() {
			if value.Type == gjson.String {
				require.Equal(t, value.String(), question.S("arguments."+name), "the approver sees the real %s", name)
			}
		}
		require.Empty(t, w.changes(tool.Name, before), "it ran before it was approved")

		w.rpc("confirmation.answer", `{"id": $1, "approve": true}`, question.S("id"))
		got := answer()
		require.Empty(t, got.Code, got.Text)
		approval := n.await(t, before, "ConfirmationApproved")
		changes := w.changes(tool.Name, before)
		require.NotEmpty(t, changes)
		for _, event := range changes {
			require.Equal(t, approval.ID, event.Causation)
		}

		w.rpc("confirmation.unwatch", `{"watch_id": $1}`, w.Workspace)
		caller.refused("no_approver", tool.Name, arguments)
		require.Len(t, w.changes(tool.Name, before), len(changes), "the approval was spent twice")
	})
}

func TestARetryWithTheSameKeyAppendsNothing(t *testing.T) {
	t.Parallel()
	n := startForSamples(t)
	other := n.join(t)
	everyTool(t, (*mcpapi.Tool).Keyed, func(t *testing.T, tool *mcpapi.Tool, s sample) {
		w := n.world(t)
		arguments := set(s.args(w), "idempotency_key", "first")
		start := n.head(t)
		first := w.call(tool.Name, arguments)
		before := n.head(t)
		again := w.on(other).call(tool.Name, arguments)
		require.Equal(t, first.Raw, again.Raw)
		require.Equal(t, first.Text, again.Text)
		require.Empty(t, w.made(tool.Name, before))

		// A crash between the change and its record leaves the key claimed. The
		// handler then runs again, and must find its own work.
		completed := ofType(w.made(tool.Name, start), "CallCompleted")
		require.Len(t, completed, 1)
		w = n.world(t) // in the first, the call may have nothing to do until a job has ended
		arguments = set(s.args(w), "idempotency_key", "interrupted")
		loseOutcomes(t, n, func() { first = w.try(tool.Name, arguments) })
		before = n.head(t)
		// A replayable call may have answered without waiting for the record.
		if again = w.on(other).call(tool.Name, arguments); first.Code != "unavailable" {
			require.True(t, tool.Replayable)
			require.Equal(t, first.Text, again.Text)
		}
		require.Empty(t, w.changes(tool.Name, before))
	})
}
