package draw

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/blocks"
)

func TestBoxesNeverOverlapAndArrowsRunForward(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		g := &Graph{Across: round%2 == 0}
		name := func() string { return strings.Repeat("step ", random.IntN(12)) }
		for range random.IntN(30) {
			g.Connect(Edge{From: name(), To: name(), Label: name()})
		}
		l := lay(g)
		for i, a := range l.slots {
			require.True(t, a.at.x >= a.size.x/2 && a.at.y >= a.size.y/2 && a.at.x+a.size.x/2 <= l.size.x && a.at.y+a.size.y/2 <= l.size.y, "round %d", round)
			for _, b := range l.slots[:i] {
				require.True(t, math.Abs(a.at.x-b.at.x) >= (a.size.x+b.size.x)/2 || math.Abs(a.at.y-b.at.y) >= (a.size.y+b.size.y)/2, "round %d", round)
			}
		}
		for _, r := range l.routes {
			require.Equal(t, !r.backward, l.slots[g.index(r.From)].at.x < l.slots[g.index(r.To)].at.x, "round %d", round)
		}
	}
}

func TestAGraphOfManyLongArrowsIsNotDrawn(t *testing.T) {
	g := &Graph{}
	for i := range 100 {
		g.Connect(Edge{From: fmt.Sprint(i), To: fmt.Sprint(i + 1)})
	}
	g.Connect(Edge{From: "100", To: "0"})
	require.Contains(t, g.SVG(), "<svg")
	for range 100 {
		g.Connect(Edge{From: "0", To: "100"})
	}
	require.EqualValues(t, tooLarge, g.SVG())
}

func TestMermaidIsDrawnWholeOrNotAtAll(t *testing.T) {
	for source, want := range map[string]string{
		"graph LR\r\n  %% note\r\n  a[One] --> b{Two?} -->|yes| c((Three));\r\n b -- no --> a": "3 nodes, 3 edges",
		"stateDiagram-v2\n[*] --> Open\nOpen --> Done: close\nDone --> [*]":                    "4 nodes, 3 edges",
		"sequenceDiagram\nparticipant a as Ada\na->>b: hi\nb-->>a: ho\nb->>b: think":           "2 nodes, 3 edges",
		"graph TD\nsubgraph one\na --> b\nend":                                                 "",
		"graph TD\na & b --> c":                                                                "",
		"sequenceDiagram\nloop daily\na->>b: hi\nend":                                          "",
		"classDiagram\nA <|-- B":                                                               "",
	} {
		got := ""
		if svg, drawn := Mermaid(source); drawn {
			got = fmt.Sprintf("%d nodes, %d edges", strings.Count(string(svg), `class="node`), strings.Count(string(svg), `class="edge`))
		}
		assert.Equal(t, want, got, source)
	}
}

func TestChartsTakeAnyValues(t *testing.T) {
	for _, kind := range []string{"bar", "line", "pie"} {
		for _, values := range [][]float64{{0}, {-3, 7}, {1e-320, 0}, {1e299, -1e299}, {5, 5, 5}} {
			var s blocks.Series
			for i, y := range values {
				s.Points = append(s.Points, blocks.Point{X: fmt.Sprint("<", i), Y: y})
			}
			svg := string(Chart(blocks.Block{ChartKind: kind, Series: []blocks.Series{s}}))
			assert.Equal(t, len(values), strings.Count(svg, "<title>&lt;"), "%s %v", kind, values)
			assert.NotRegexp(t, `NaN|Inf|%!`, svg)
		}
	}
	low, high, step := scale([]blocks.Series{{Points: []blocks.Point{{Y: -3}, {Y: 17}}}})
	assert.Equal(t, []float64{-5, 20, 5}, []float64{low, high, step})
}
