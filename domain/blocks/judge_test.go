package blocks

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

func TestJudge(t *testing.T) {
	const table, chart = `{"type": "table", "columns": [{"key": "a"}], "rows": `, `{"type": "chart", "chartKind": "pie", "series": `
	for _, c := range []struct{ block, plain, warning, problem string }{
		{block: `{"type": "Markdown", "text": 12.50}`, plain: "12.50"},
		{block: `{"type": "markdown", "text": " "}`, problem: "text must not be blank"},
		{block: `{"type": "html"}`, problem: "type must be"},
		{block: table + `[[true]]}`, plain: "a\ntrue"},
		{block: table + `[[1, 2]]}`, plain: "a\n1 | 2", warning: "rows[0] has 2 cells"},
		{block: table + `[[1], "x"]}`, problem: "rows[1]"},
		{block: `{"type": "table", "columns": [{}], "rows": [[1]]}`, problem: "columns[0]"},
		{block: chart + `[{"points": [{"x": 1, "y": "2.5"}]}]}`, plain: "pie chart\n1=2.5"},
		{block: chart + `[{"points": [{"y": "NaN"}]}]}`, problem: "points[0].y"},
		{block: chart + `[{"points": []}]}`, problem: "no points"},
		{block: chart + `[{"points": [{"y": 1}]}, {"points": [{"y": 1}]}]}`, plain: "=1", warning: "first series"},
		{block: `{"type": "mermaid", "source": "---\ntitle: x\n---\n%% note\nstateDiagram-v2\n a"}`, plain: "```mermaid"},
		{block: `{"type": "mermaid", "source": "sankey"}`, plain: "sankey", warning: "cannot be drawn"},
		{block: `{"type": "code", "code": "x", "lineStart": 0}`, problem: "lineStart"},
		{block: `{"type": "data", "json": false}`, plain: "false"},
		{block: `{"type": "data", "json": null}`, problem: "json"},
	} {
		j, err := Judge([]Draft{{raw: json.RawMessage(c.block)}})
		if c.problem != "" {
			require.ErrorContains(t, err, c.problem, c.block)
			continue
		}
		require.NoError(t, err, c.block)
		require.Contains(t, j.Blocks[0].Plain(), c.plain)
		require.Equal(t, c.warning == "", len(j.Warnings) == 0, c.block)
		require.Contains(t, strings.Join(j.Warnings, ""), c.warning)
	}
}

func TestARetiredIDIsNeverGivenAgain(t *testing.T) {
	j := Of(Block{}, Block{ID: "b1"}, Block{ID: "b2"}, Block{ID: "b2"}, Block{ID: "b3"}).Numbered([]string{"b2"}, map[string]bool{"b1": true, "b2": true})
	require.Equal(t, []string{"b4", "b5", "b2", "b6", "b3"}, IDs(j.Blocks))
	require.Len(t, j.Warnings, 2)
}

func TestADocumentIsCapped(t *testing.T) {
	_, err := Encode([]Block{{Text: strings.Repeat("x", maxBytes)}})
	require.ErrorIs(t, err, es.ErrTooLarge)
}
