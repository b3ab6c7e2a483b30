package draw

import (
	"cmp"
	"fmt"
	"html/template"
	"strconv"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/blocks"
)

func pie(b blocks.Block) template.HTML {
	const radius = 70.0
	points, total := b.Series[0].Points, 0.0
	for _, p := range points {
		total += max(p.Y, 0)
	}
	var c canvas
	var labels []string
	turned := 0.0
	for i, p := range points {
		share := 100 * (max(p.Y, 0) / cmp.Or(total, 1))
		labels = append(labels, fmt.Sprintf("%s: %s (%.3g%%)", p.X, number(p.Y), float64(int(share*10+0.5))/10))
		c.add(`<circle class="slice" stroke="%s" cx="90" cy="90" r="%.0f" pathLength="100" stroke-dasharray="%.2f 100" stroke-dashoffset="%.2f" transform="rotate(-90 90 90)"><title>%s</title></circle>`,
			colourOf(i), radius, share, -turned, labels[i])
		turned += share
	}
	return c.figure(cmp.Or(b.Title, "A pie chart"), point{180, 180}) + legend(labels)
}

// mermaidPie reads Mermaid's notation for one.
type mermaidPie struct{ blocks.Series }

var pieSlice = lazy(`^("[^"]*"|'[^']*'|[^:]+?)\s*:\s*(\d+\.?\d*|\.\d+)$`)

func newPie(rest string) (diagram, string) {
	return &mermaidPie{}, strings.TrimPrefix(rest, "showData")
}

func (d *mermaidPie) oversized() bool { return len(d.Points) > maxNodes }

func (d *mermaidPie) read(s *script) bool {
	text := s.line()
	m := pieSlice().FindStringSubmatch(text)
	if m == nil {
		return text == "showData"
	}
	value, err := strconv.ParseFloat(m[2], 64)
	d.Points = append(d.Points, blocks.Point{X: label(m[1]), Y: value})
	return err == nil && value <= maxValue
}

func (d *mermaidPie) draw() (template.HTML, error) {
	if d.Points == nil {
		return "", errEmpty
	}
	return pie(blocks.Block{Series: []blocks.Series{d.Series}}), nil
}
