package bridge

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSchemasAreRewrittenForEveryClient(t *testing.T) {
	for theirs, ours := range map[string]string{
		`true`:              `{"type":"object","properties":{}}`,
		`{"type":"string"}`: `{"type":"object","properties":{}}`,
		`{"oneOf":[{"properties":{"a":{"type":"integer"}},"required":["a"]},{"properties":{"b":true},"required":["b"]}]}`: `{"type":"object","properties":{"a":{"type":"integer"},"b":{"type":"string"}}}`,
		`{"properties":{"a":{"type":["null","array"]},"b":{"enum":["","x",1]},"c":{"type":"integer","enum":[1,2]}},"required":["a","z"]}`: `{"type":"object","required":["a"],
			"properties":{"a":{"type":"array","items":{"type":"string"}},"b":{"type":"string","enum":["x"]},"c":{"type":"integer"}}}`,
		`{"properties":{"a":{"description":"Mine.","anyOf":[{"type":"null"},{"$ref":"#/$defs/a.b"}]}},"$defs":{"a.b":{"type":"number","minimum":1}}}`: `{"type":"object",
			"properties":{"a":{"type":"number","description":"Mine.","minimum":1}}}`,
	} {
		got, err := json.Marshal(portable(json.RawMessage(theirs)))
		require.NoError(t, err)
		require.JSONEq(t, ours, string(got), theirs)
	}
	endless, err := json.Marshal(portable(json.RawMessage(`{"type":"object","properties":{"a":{"$ref":"#"},"b":{"$ref":"#"},"c":{"$ref":"#"},"d":{"$ref":"#"}}}`)))
	require.NoError(t, err)
	require.Less(t, len(endless), 20_000)
	require.NotContains(t, string(endless), "$ref")
}

func TestNamesStayShortAndDistinct(t *testing.T) {
	long := strings.Repeat("x", 70)
	names := localNames("s", []string{"a.b", "a/b", "a_b", "get time", long + "1", long + "2"})
	require.Equal(t, "mcp__s__a_b", names["a_b"])
	require.Equal(t, "mcp__s__get_time", names["get time"])
	local := slices.Compact(slices.Sorted(maps.Values(names)))
	require.Len(t, local, 6)
	for _, name := range local {
		require.Regexp(t, `^[A-Za-z0-9_-]{1,64}$`, name)
	}
}

func TestCleanRemovesTerminalCodesAndCuts(t *testing.T) {
	require.Equal(t, "red\tand\nplain", clean("\x1b[31mred\x1b[0m\tand\r\n\x1b]0;title\x07\x00pl\u009bain", 100))
	cut := []rune(clean(strings.Repeat("語", 200), 100))
	require.Len(t, cut, 100)
	require.Contains(t, string(cut), "too long")
}
