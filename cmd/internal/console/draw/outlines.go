package draw

import (
	"cmp"
	"fmt"
	"html/template"
	"strings"
)

// mindmap is a tree, read from its indentation.
type mindmap struct {
	scoped
	// path leads from the root to the latest node.
	path []branch
}

type branch struct {
	*Node
	indent int
}

var (
	mindDecoration = lazy(`\A(?:::icon\(|:::)[^\n]*`)
	mindQuoted     = lazy(`\A[^\s"(\[{)]*(?:\(\(|\)\)|\{\{|[(\[)])\s*"[^"]*"\s*(?:\)\)|\(\(|\}\}|[)\](])`)
	mindShaped     = lazy(`(?s)^(?:[^(\[{)]*?(\(\(|\{\{)|[^\s(\[{)]*(\(\(|\)\)|\{\{|[(\[)]))(.*?)(?:\)\)|\(\(|\}\}|[)\](])\s*(?::::.*)?$`)
)

var mindShapes = map[string]shape{"((": circle, "(": rounded, "[": box, "{{": hexagon, "))": flag, ")": stadium}

func newMindmap(rest string) (diagram, string) {
	d := &mindmap{scoped: newScoped("A mind map")}
	d.Direction = Right
	return d, rest
}

func (d *mindmap) read(s *script) bool {
	if s.take(mindDecoration) != nil {
		return true
	}
	var text string
	if m := s.take(mindQuoted); m != nil { // it may have several lines
		text = m[0]
	} else {
		text = s.line()
	}
	n := d.Add(fmt.Sprint(len(d.Nodes)), label(text))
	if n.shape = rounded; mindShaped().MatchString(text) {
		m := mindShaped().FindStringSubmatch(text)
		n.shape, n.Label = mindShapes[m[1]+m[2]], cmp.Or(label(m[3]), n.Label)
	}
	for len(d.path) > 0 && d.path[len(d.path)-1].indent >= s.indent {
		d.path = d.path[:len(d.path)-1]
	}
	if depth := len(d.path); depth > 0 {
		parent := d.path[depth-1]
		d.Edges = append(d.Edges, Edge{From: parent.Key, To: n.Key, head: noMarker})
		n.Class = cmp.Or(parent.Class, fmt.Sprint("hued hue", len(d.Nodes)%6))
	}
	d.path = append(d.path, branch{n, s.indent})
	return true
}

// timeline runs downwards, so that its texts have room however many periods it has.
type timeline struct{ periods []period }

// period without a name only begins a section.
type period struct {
	section, name string
	events        []string
}

var (
	sectionLine    = lazy(`^(?i:section)\s+(.*)$`)
	eventSeparator = lazy(`(?:^|\s):\s*|:\s+`)
)

func newTimeline(rest string) (diagram, string) {
	s := script{rest: rest}
	s.take(flowDirection)
	return &timeline{}, s.rest
}

func (d *timeline) oversized() bool { return len(d.periods) > maxNodes }

func (d *timeline) read(s *script) bool {
	text := s.line()
	if m := sectionLine().FindStringSubmatch(text); m != nil {
		d.periods = append(d.periods, period{section: label(m[1])})
		return true
	}
	parts := eventSeparator().Split(text, -1)
	if parts[0] != "" {
		d.periods = append(d.periods, period{name: label(parts[0])})
	}
	if len(d.periods) == 0 {
		return false
	}
	last := &d.periods[len(d.periods)-1]
	for _, event := range parts[1:] {
		if strings.TrimSpace(event) != "" {
			last.events = append(last.events, label(event))
		}
	}
	return true
}

func (d *timeline) draw() (template.HTML, error) {
	if len(d.periods) == 0 {
		return "", errEmpty
	}
	axis := 0.0
	for _, p := range d.periods {
		axis = max(axis, bold*extent(wrap(p.name, labelWidth)).x+margin+2*padding)
	}
	var c canvas
	size, hue := point{axis, margin}, 0
	write := func(text, class string, x, y, across float64) float64 {
		lines := wrap(text, across)
		c.lines(point{x, y + extent(lines).y/2}, class, lines)
		if strings.HasSuffix(class, "start") {
			size.x = max(size.x, x+bold*extent(lines).x+margin)
		}
		return y + extent(lines).y + margin/2
	}
	for _, p := range d.periods {
		if p.section != "" {
			hue, size.y = hue+1, write(p.section, "heading start", axis+padding+margin, size.y+margin/2, 2*messageWidth)+margin/2
		}
		top, y := size.y, size.y
		for _, event := range p.events {
			y = write(event, "label start", axis+padding+margin, y, 2*messageWidth)
		}
		if size.y = max(y, write(p.name, "heading end", axis-padding-margin, top, labelWidth)); p.name != "" {
			size.y += margin
			c.add(`<g class="series hue%d"><path class="stem" d="M%.1f %.1fV%.1f"/><circle cx="%.1[2]f" cy="%.1[3]f" r="5"/></g>`, hue%colours, axis, top+line/2, size.y+2)
		}
	}
	return c.figure("A timeline", size.plus(0, margin)), nil
}
