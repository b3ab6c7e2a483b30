package draw

import (
	"html/template"
	"slices"
)

const (
	// Past these, a drawing is too dense to read, and slow to lay out.
	maxNodes, maxEdges = 150, 400
	maxLabel           = 32
	padding            = 12.0

	// An arrow costs a curve for each layer that it spans, so long ones make megabytes of a short text.
	meanSpan, spareSpan = 16, 200
)

const tooLarge = `<p class="quiet">This is too large to draw.</p>`

// Graph is boxes and arrows.
type Graph struct {
	Title string
	// Across lays it out from left to right, instead of downwards.
	Across bool
	Nodes  []Node
	Edges  []Edge
}

// Node is a box. Notes are small lines under its label.
type Node struct {
	Key, Label, Class string
	Notes             []string
}

// Edge is an arrow between two keys.
type Edge struct {
	From, To, Label string
	Dashed          bool
}

func (e Edge) class() string {
	if e.Dashed {
		return "edge dashed"
	}
	return "edge"
}

func (g *Graph) index(key string) int {
	return slices.IndexFunc(g.Nodes, func(n Node) bool { return n.Key == key })
}

// Add returns the node with a key, which it first adds if it is new.
func (g *Graph) Add(key, label string) *Node {
	if i := g.index(key); i >= 0 {
		return &g.Nodes[i]
	}
	g.Nodes = append(g.Nodes, Node{Key: key, Label: label})
	return &g.Nodes[len(g.Nodes)-1]
}

// Connect adds an edge, and those of its ends that are new.
func (g *Graph) Connect(e Edge) {
	g.Add(e.From, e.From)
	g.Add(e.To, e.To)
	g.Edges = append(g.Edges, e)
}

func (g *Graph) oversized() bool { return len(g.Nodes) > maxNodes || len(g.Edges) > maxEdges }

// SVG draws the graph in layers.
func (g *Graph) SVG() template.HTML {
	if g.oversized() {
		return tooLarge
	}
	l := lay(g)
	if l == nil {
		return tooLarge
	}
	var c canvas
	for _, r := range l.routes {
		l.arrow(&c, r)
	}
	for i, n := range g.Nodes {
		n.box(&c, l.turn(l.slots[i].at))
	}
	return c.figure(g.Title, l.turn(l.size))
}

func (n Node) size() point {
	lines := wrap(n.Label)
	size := point{0, line * float64(len(lines)+len(n.Notes))}
	for _, text := range append(lines, n.Notes...) {
		size.x = max(size.x, width(clip(text, maxLabel)))
	}
	return point{size.x + 2*padding, size.y + 1.5*padding}
}

func (n Node) box(c *canvas, centre point) {
	size := n.size()
	c.add(`<g class="node %s"><title>%s</title><rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="6"/>`,
		n.Class, n.Label, centre.x-size.x/2, centre.y-size.y/2, size.x, size.y)
	at := point{centre.x, centre.y - size.y/2 + 0.75*padding + line/2}
	for _, text := range wrap(n.Label) {
		c.text(at, "label", text)
		at.y += line
	}
	for _, text := range n.Notes {
		c.text(at, "note", clip(text, maxLabel))
		at.y += line
	}
	c.add(`</g>`)
}

// arrow curves from slot to slot, and runs straight through each on the way.
func (l *layout) arrow(c *canvas, r route) {
	var stops []point
	for _, s := range r.slots {
		if s.size == (point{}) && s.layer%2 == 1 && !r.backward {
			continue // one curve looks calmer than two
		}
		stops = append(stops, point{s.at.x - s.size.x/2, s.at.y}, point{s.at.x + s.size.x/2, s.at.y})
	}
	if stops = stops[1 : len(stops)-1]; r.backward {
		slices.Reverse(stops)
	}
	start, pull := l.turn(stops[0]), point{}
	c.add(`<path class="%s" d="M%.1f %.1f`, r.class(), start.x, start.y)
	for i, stop := range stops[1:] {
		half := (stops[i].x + stop.x) / 2
		push, end := l.turn(point{half, stops[i].y}), l.turn(stop)
		pull = l.turn(point{half, stop.y})
		c.add(`C%.1f %.1f %.1f %.1f %.1f %.1f`, push.x, push.y, pull.x, pull.y, end.x, end.y)
	}
	c.add(`"/>`)
	c.head(pull, l.turn(stops[len(stops)-1]))
	if r.Label != "" {
		c.text(l.turn(r.slots[1].at), "note over", clip(r.Label, maxLabel))
	}
}

// Sequence draws the nodes as participants, and the edges as their messages in order.
func (g *Graph) Sequence() template.HTML {
	const row, top = 34.0, 76.0
	if g.oversized() {
		return tooLarge
	}
	column := 120.0
	for _, n := range g.Nodes {
		column = max(column, n.size().x+2*padding)
	}
	for _, e := range g.Edges {
		column = max(column, width(clip(e.Label, maxLabel))+2*padding)
	}
	x := func(key string) float64 { return column * (float64(g.index(key)) + 0.5) }
	size := point{column * float64(len(g.Nodes)), top + row*float64(len(g.Edges)+1)}
	var c canvas
	for _, n := range g.Nodes {
		c.add(`<path class="grid" d="M%.1f %.1fV%.1f"/>`, x(n.Key), top/2, size.y)
		n.box(&c, point{x(n.Key), top / 2})
	}
	for i, e := range g.Edges {
		from, to := point{x(e.From), top + row*(float64(i)+0.6)}, point{x(e.To), top + row*(float64(i)+0.6)}
		c.text(point{(from.x + to.x) / 2, from.y - 10}, "note over", clip(e.Label, maxLabel))
		if e.From == e.To {
			c.add(`<path class="%s" d="M%.1f %.1fh24v10h-24"/>`, e.class(), from.x, from.y)
			from, to = point{from.x + 24, from.y + 10}, point{to.x, to.y + 10}
		} else {
			c.add(`<path class="%s" d="M%.1f %.1fH%.1f"/>`, e.class(), from.x, from.y, to.x)
		}
		c.head(from, to)
	}
	return c.figure(g.Title, size)
}
