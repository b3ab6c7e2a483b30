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

func TestNothingOverlapsAndGroupsHoldExactlyTheirMembers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 400 {
		g := &Graph{Direction: []Direction{Down, Up, Left, Right}[round%4]}
		name := func() string { return strings.Repeat("step ", random.IntN(16)) }
		for range random.IntN(30) {
			g.Connect(Edge{From: name(), To: name(), Label: name()})
		}
		for _, n := range g.Nodes {
			if random.IntN(3) < round%3 {
				n.adopt(g.Nodes[random.IntN(min(len(g.Nodes), 4))])
			}
		}
		l, err := lay(g, nil, g.Direction)
		require.NoError(t, err)
		const slack = 0.01
		for i, a := range l.slots {
			require.True(t, a.at.x >= a.size.x/2 && a.at.y >= a.size.y/2 && a.at.x+a.size.x/2 <= l.size.x && a.at.y+a.size.y/2 <= l.size.y, "round %d", round)
			for _, b := range l.slots[:i] {
				require.True(t, math.Abs(a.at.x-b.at.x)+slack >= (a.size.x+b.size.x)/2 || math.Abs(a.at.y-b.at.y)+slack >= (a.size.y+b.size.y)/2, "round %d", round)
			}
			for _, k := range l.clusters {
				inside := k.from < a.at.x && a.at.x < k.to && k.low.at.y < a.at.y && a.at.y < k.high.at.y
				require.True(t, a.node == nil || inside == a.node.within(k.node), "round %d", round)
			}
		}
		for _, r := range l.routes {
			if from, to := r.slots[0], r.slots[len(r.slots)-1]; !r.loop && from.node != nil && to.node != nil {
				require.Less(t, from.at.x, to.at.x, "round %d", round)
				require.Equal(t, r.backward, from.node.Key != r.From, "round %d", round)
			}
		}
		require.NotRegexp(t, `NaN|Inf|%!`, g.SVG())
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
	for value, want := range map[float64]string{4e6: "4,000,000", -1234.5: "-1,234.5", 0.1 + 0.2: "0.3", 1234567.891: "1,234,567.891", 0: "0"} {
		assert.Equal(t, want, number(value))
	}
	low, high, step := scale([]blocks.Series{{Points: []blocks.Point{{Y: -3}, {Y: 17}}}})
	assert.Equal(t, []float64{-5, 20, 5}, []float64{low, high, step})
}

func TestSeriesWithDifferentPointsShareOneOrder(t *testing.T) {
	for given, want := range map[string]string{
		"Jan Mar | Feb Apr": "Jan Feb Mar Apr", "2 10 | 1 9": "1 2 9 10", "2026-02 | 2026-01 2026-03": "2026-01 2026-02 2026-03",
		"plan ship | plan build ship": "plan build ship", "v9 v10 | v10 v11": "v9 v10 v11", "c a | b": "c a b",
	} {
		var all []blocks.Series
		for series := range strings.SplitSeq(given, "|") {
			var s blocks.Series
			for x := range strings.FieldsSeq(series) {
				s.Points = append(s.Points, blocks.Point{X: x})
			}
			all = append(all, s)
		}
		assert.Equal(t, want, strings.Join(categories(all), " "))
	}
}
