package report

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/review"
)

func TestAnAgentsTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"**Ask** @acme/team of #12":        "**Ask** @\u200bacme/team of #\u200b12",
		"</details><!-- &#64;bo":           "&lt;/details>&lt;!-- &amp;#\u200b64;bo",
		"![x](y) `a*b` `<T>`":              "!\\[x](y) `a*b` <code>&lt;T></code>",
		"Open\r```go\n@kept":               "Open\n\n```go\n@kept\n```",
		"~~~\n```\n@kept\n~~~\n@out":       "````\n```\n@kept\n````\n\n@\u200bout",
		"> ```\n> quoted":                  "> \\`\\`\\`\n> quoted",
		"```suggestion\nnot offered\n````": "```\nnot offered\n```",
	} {
		require.Equal(t, want, prose(text))
	}
	require.Contains(t, Inline(review.Finding{Claim: review.Claim{Suggestion: "````\n@x"}}), "`````suggestion\n````\n@x\n`````")
}

func TestNamesInADiagramAreNeverSyntax(t *testing.T) {
	d := review.Drawing{Messages: []review.Call{{Arrow: review.Arrow{From: "a;b", To: "c\n%%", Label: "<go>"}}}}
	require.Equal(t, "sequenceDiagram\nparticipant n0 as a b\nparticipant n1 as c\nn0->>n1: go (not found in the code)\n", mermaid(d.Against(review.Graph{}, false)))
}
