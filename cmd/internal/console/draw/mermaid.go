package draw

import (
	"cmp"
	"html/template"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/blocks"
)

// Mermaid draws the plain forms of flowcharts, state and sequence diagrams and
// pies. If it does not understand every line it draws nothing, because a
// picture with parts left out would mislead.
func Mermaid(source string) (_ template.HTML, drawn bool) {
	var lines []string
	for line := range strings.Lines(source) {
		if line = strings.Trim(line, " \t\r\n;"); line != "" && !strings.HasPrefix(line, "%%") {
			lines = append(lines, line)
		}
	}
	if len(lines) < 2 || len(source) > 64<<10 {
		return "", false
	}
	kind, rest, _ := strings.Cut(lines[0], " ")
	g := &Graph{Title: kind, Across: rest == "LR" || rest == "RL"}
	understood := func(read func(string) bool) bool {
		return !slices.ContainsFunc(lines[1:], func(line string) bool { return !read(line) || g.oversized() })
	}
	switch {
	case (kind == "graph" || kind == "flowchart") && understood(g.flow):
		return g.SVG(), true
	case strings.HasPrefix(kind, "stateDiagram") && understood(g.state):
		return g.SVG(), true
	case kind == "sequenceDiagram" && understood(g.message):
		return g.Sequence(), true
	case kind == "pie":
		return mermaidPie(lines)
	}
	return "", false
}

var (
	flowNode    = regexp.MustCompile(`^\s*(\w+)(?:[\[({]+"([^"]*)"[\])}]+|[\[({]+([^\[\](){}]*)[\])}]+)?`)
	flowArrow   = regexp.MustCompile(`^\s*(?:(?:-{2,}>|={2,}>|(-\.+->))(?:\s*\|([^|]*)\|)?|--\s([^>]+?)\s-->)`)
	flowStyle   = regexp.MustCompile(`^(style|classDef|class|linkStyle)\s`)
	lineBreak   = regexp.MustCompile(`<br\s*/?>`)
	stateArrow  = regexp.MustCompile(`^(\w+|\[\*\])\s*-->\s*(\w+|\[\*\])\s*(?::\s*(.*))?$`)
	stateName   = regexp.MustCompile(`^state "([^"]*)" as (\w+)$`)
	participant = regexp.MustCompile(`^(?:participant|actor)\s+(\w+)(?:\s+as\s+(.+))?$`)
	sent        = regexp.MustCompile(`^(\w+)\s*(--?)>>?[+-]?\s*(\w+)\s*:\s*(.*)$`)
	pieSlice    = regexp.MustCompile(`^"([^"]*)"\s*:\s*([\d.]+)$`)
)

// flow reads a chain such as A[One] --> B -->|label| C.
func (g *Graph) flow(line string) bool {
	if flowStyle.MatchString(line) {
		return true
	}
	for edge := (Edge{}); !g.oversized(); {
		node := flowNode.FindStringSubmatch(line)
		if node == nil || node[1] == "end" {
			return false
		}
		added := g.Add(node[1], node[1])
		added.Label = cmp.Or(lineBreak.ReplaceAllString(node[2]+node[3], " "), added.Label)
		if edge.To = node[1]; edge.From != "" {
			g.Connect(edge)
		}
		line = line[len(node[0]):]
		arrow := flowArrow.FindStringSubmatch(line)
		if arrow == nil {
			return line == ""
		}
		edge, line = Edge{From: node[1], Label: strings.Trim(arrow[2]+arrow[3], `" `), Dashed: arrow[1] != ""}, line[len(arrow[0]):]
	}
	return false
}

func (g *Graph) state(line string) bool {
	if named := stateName.FindStringSubmatch(line); named != nil {
		g.Add(named[2], "").Label = named[1]
		return true
	}
	if direction, ok := strings.CutPrefix(line, "direction "); ok {
		g.Across = direction == "LR" || direction == "RL"
		return true
	}
	arrow := stateArrow.FindStringSubmatch(line)
	if arrow != nil {
		g.Connect(Edge{From: strings.Replace(arrow[1], "[*]", "●", 1), To: strings.Replace(arrow[2], "[*]", "◉", 1), Label: arrow[3]})
	}
	return arrow != nil
}

func (g *Graph) message(line string) bool {
	if named := participant.FindStringSubmatch(line); named != nil {
		g.Add(named[1], cmp.Or(named[2], named[1]))
		return true
	}
	arrow := sent.FindStringSubmatch(line)
	if arrow != nil {
		g.Connect(Edge{From: arrow[1], To: arrow[3], Label: arrow[4], Dashed: arrow[2] == "--"})
	}
	return arrow != nil
}

func mermaidPie(lines []string) (template.HTML, bool) {
	_, title, _ := strings.Cut(lines[0], "title ")
	var series blocks.Series
	for _, line := range lines[1:] {
		if named, ok := strings.CutPrefix(line, "title "); ok {
			title = named
			continue
		}
		slice := pieSlice.FindStringSubmatch(line)
		if slice == nil {
			return "", false
		}
		value, err := strconv.ParseFloat(slice[2], 64)
		if err != nil {
			return "", false
		}
		series.Points = append(series.Points, blocks.Point{X: slice[1], Y: value})
	}
	return Chart(blocks.Block{ChartKind: "pie", Title: title, Series: []blocks.Series{series}}), series.Points != nil
}
