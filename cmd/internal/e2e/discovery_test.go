package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var _ = addSamples(map[string]sample{
	"search_tool_bm25": {
		args: func(w *world) string {
			return fill(`{"query": "close a ticket", "space_id": $1, "agent_id": $2}`, w.Space, w.Ada)
		},
		keys: "query limit total_tools conversation_mode matches tools note",
	},
	"list_my_tools": {
		args: func(w *world) string { return fill(`{"space_id": $1}`, w.Space) },
		keys: "conversation_mode total_tools available_count restricted_count available restricted note",
	},
})

func TestSearchFindsToolsWithTheirSchemas(t *testing.T) {
	t.Parallel()
	op := start(t).operator(t)
	found := op.call("search_tool_bm25", `{"query": "closeTícket", "limit": -3}`)
	require.Equal(t, "close_ticket", found.S("matches.0"))
	require.EqualValues(t, 8, found.Get("limit").Int())
	require.Len(t, found.Strings("matches"), 8)
	require.Equal(t, "object", found.S("tools.0.input_schema.properties.output.type"))
	require.True(t, slices.IsSorted(found.Strings("tools.0.schema_keys")))
	require.False(t, found.Get("conversation_mode").Exists())

	require.Equal(t, "[]", op.call("search_tool_bm25", `{"query": "zzzz"}`).Get("tools").Raw)
	op.refused("invalid_argument", "search_tool_bm25", `{"query": "  "}`)
}

// The phrases are model-labelled, and were written from the tools' behaviour
// before any description was read. Never change them, and never tune on the
// held-out ones. docs/clients/README.md has the figures.
func TestSearchPutsTheRightToolInItsTopThree(t *testing.T) {
	t.Parallel()
	op := start(t).operator(t)
	share := func(file string) float64 {
		content, err := os.ReadFile("testdata/" + file)
		require.NoError(t, err)
		lines, found := strings.Split(strings.TrimSpace(string(content)), "\n"), 0
		for _, line := range lines {
			phrase, right, _ := strings.Cut(line, "\t")
			top := op.call("search_tool_bm25", `{"query": $1, "limit": 3}`, phrase).Strings("matches")
			if slices.ContainsFunc(strings.Split(right, ","), func(tool string) bool { return slices.Contains(top, tool) }) {
				found++
			}
		}
		t.Logf("%s: %d of %d", file, found, len(lines))
		return float64(found) / float64(len(lines))
	}
	require.GreaterOrEqual(t, share("phrases.tsv"), 0.9)
	require.GreaterOrEqual(t, share("phrases-held-out.tsv"), 0.75) // a floor under the measured figure, not a target
}

func TestDiscoveryAsksTheGateForTheCallersOwnScope(t *testing.T) {
	t.Parallel()
	w := start(t, confirming).world(t)
	planning := w.rpc("space.create", `{"name": "planning", "mode": "plan"}`).S("id")
	require.Equal(t, "plan", w.as(w.Ada, planning).call("list_my_tools", `{"space_id": $1}`, w.Space).S("conversation_mode"))

	ada := w.as(w.Ada, w.Space)
	before := w.node.head(t)
	hit := ada.call("search_tool_bm25", `{"query": "close_ticket"}`).Get("tools.0")
	require.True(t, hit.Get("callable").Bool())
	require.True(t, hit.Get("needs_confirmation").Bool())
	require.Equal(t, before, w.node.head(t))

	w.rpc("rule.set", `{"class": "vendorSyncWrite", "decision": "deny", "agent_id": "ada"}`)
	hit = ada.call("search_tool_bm25", `{"query": "close_ticket"}`).Get("tools.0")
	require.False(t, hit.Get("callable").Bool())
	require.Equal(t, ada.refused("policy_denied", "close_ticket", `{"ticket_id": "any"}`), hit.Get("restricted_reason").String())
}
