package draw

import (
	"errors"
	"html/template"
	"slices"
)

const (
	// Past these, a drawing is too dense to read, and slow to lay out.
	maxNodes, maxEdges = 300, 600
	padding            = 12.0

	// An arrow costs a curve for each layer that it spans, so long ones make megabytes of a short text.
	meanSpan, spareSpan = 16, 200
)

const tooLarge = `<p class="quiet">This is too large to draw.</p>`

var errTooLarge = errors.New("it is too large")

// Direction is the way that arrows point.
type Direction string

// The directions, as Mermaid names them. The zero one is Down.
const (
	Down  Direction = "TB"
	Up    Direction = "BT"
	Right Direction = "LR"
	Left  Direction = "RL"
)

// Graph is boxes and arrows.
type Graph struct {
	Title     string
	Direction Direction
	Nodes     []*Node
	Edges     []Edge
}

// Node is a box. Notes are small lines under its label.
type Node struct {
	Key, Label, Class string
	Notes             []string

	shape shape
	// sections are the compartments of a class or an entity.
	sections [][]string
	// tint is a colour that the author chose.
	tint string
	// parent is the group that it lies in. A group may have a direction of its own.
	parent    *Node
	direction Direction
}

// Edge is an arrow between two keys.
type Edge struct {
	From, To, Label string
	Dashed          bool

	thick, invisible bool
	// head is an arrow's unless it is set.
	tail, head           marker
	tailLabel, headLabel string
}

func (e Edge) class() string {
	switch {
	case e.Dashed:
		return "edge dashed"
	case e.thick:
		return "edge thick"
	}
	return "edge"
}

func (g *Graph) find(key string) *Node {
	if i := slices.IndexFunc(g.Nodes, func(n *Node) bool { return n.Key == key }); i >= 0 {
		return g.Nodes[i]
	}
	return nil
}

// Add returns the node with a key, which it first adds if it is new.
func (g *Graph) Add(key, label string) *Node {
	n := g.find(key)
	if n == nil {
		n = &Node{Key: key, Label: label}
		g.Nodes = append(g.Nodes, n)
	}
	return n
}

// Connect adds an edge, and those of its ends that are new.
func (g *Graph) Connect(e Edge) {
	g.Add(e.From, e.From)
	g.Add(e.To, e.To)
	g.Edges = append(g.Edges, e)
}

// within reports whether a node lies in a group, at any depth.
func (n *Node) within(group *Node) bool {
	return n.parent != nil && (n.parent == group || n.parent.within(group))
}

// adopt puts a node into a group, unless it has one or would then lie in itself.
func (n *Node) adopt(group *Node) {
	if group != nil && n.parent == nil && n != group && !group.within(n) {
		n.parent = group
	}
}

func (g *Graph) oversized() bool { return len(g.Nodes) > maxNodes || len(g.Edges) > maxEdges }

// wordy reports whether the labels are too long. One statement can give the same label to hundreds of edges.
func (g *Graph) wordy() bool {
	const maxLabel = 4 << 10
	total := 0
	for _, e := range g.Edges {
		total += len(e.Label)
	}
	return total > maxSource || slices.ContainsFunc(g.Nodes, func(n *Node) bool { return len(n.Label) > maxLabel })
}

// SVG draws the graph in layers.
func (g *Graph) SVG() template.HTML { return orTooLarge(g.draw()) }

func orTooLarge(picture template.HTML, err error) template.HTML {
	if err != nil {
		return tooLarge
	}
	return picture
}

func (g *Graph) draw() (template.HTML, error) {
	if g.oversized() || g.wordy() {
		return "", errTooLarge
	}
	l, err := lay(g, nil, g.Direction)
	if err != nil {
		return "", err
	}
	var c canvas
	l.draw(&c)
	return c.figure(g.Title, l.swap(l.size)), nil
}

func (l *layout) draw(c *canvas) {
	for _, k := range l.clusters {
		a, b := l.turn(point{k.from, k.low.at.y}), l.turn(point{k.to, k.high.at.y})
		k.node.frame(c, point{min(a.x, b.x), min(a.y, b.y)}, l.swap(point{k.to - k.from, k.high.at.y - k.low.at.y}))
	}
	for _, r := range l.routes {
		l.arrow(c, r)
	}
	for _, s := range l.slots {
		switch centre, size := l.turn(s.at), l.swap(s.size); {
		case s.inner != nil:
			s.node.frame(c, centre.plus(-size.x/2, -size.y/2), size)
			inner := s.inner.swap(s.inner.size)
			c.add(`<g transform="translate(%.1f %.1f)">`, centre.x-inner.x/2, centre.y+size.y/2-inner.y-margin/2)
			s.inner.draw(c)
			c.add(`</g>`)
		case s.node != nil:
			s.node.box(c, centre)
		}
	}
	for _, r := range l.routes {
		if r.label != nil {
			c.lines(l.turn(r.label.at), "note over", r.lines())
		}
	}
	for _, k := range l.clusters { // over the arrows that cross them
		a, b := l.turn(point{k.from, k.low.at.y}), l.turn(point{k.to, k.high.at.y})
		k.node.heading(c, point{min(a.x, b.x), min(a.y, b.y)})
	}
	for _, s := range l.slots {
		if size := l.swap(s.size); s.inner != nil {
			s.node.heading(c, l.turn(s.at).plus(-size.x/2, -size.y/2))
		}
	}
}
