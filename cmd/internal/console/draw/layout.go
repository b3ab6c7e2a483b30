package draw

import (
	"cmp"
	"math"
	"slices"
)

// layout places a graph in layers, after Sugiyama: rank.go chooses the layers, order.go the order within
// them, and place.go the coordinates. It works as if from left to right; turn gives the real direction.
type layout struct {
	direction Direction
	// slots begins with the nodes. The rest are where edges pass a layer.
	slots []*slot
	// clusters has each group before those that lie in it.
	clusters []*cluster
	routes   []*route
	// layers has each one's slots in order, with the borders of the clusters that span it.
	layers [][]*slot
	depths []float64
	size   point
}

type slot struct {
	layer         int
	at, size      point
	before, after []*slot
	in            *cluster

	node *Node
	// inner is set for a group that no arrow enters, which is laid out by itself.
	inner *layout
	// anchors is set where an arrow ends at a cluster's border, and borders for the border itself.
	anchors, borders *cluster
}

// cluster is a group whose members take part in the layout around it.
type cluster struct {
	node  *Node
	in    *cluster
	depth int
	// entry and exit are its first and last layer, low and high its borders across them, and from and to those along them.
	entry, exit, low, high *slot
	from, to               float64
}

type route struct {
	Edge
	slots []*slot
	label *slot
	ports [2]float64
	// backward says that the edge closes a cycle, and so runs against its slots. A loop ends where it begins.
	backward, loop bool
}

func (r *route) lines() []string { return wrap(r.Label, labelWidth) }

func (l *layout) across() bool { return l.direction == Right || l.direction == Left }

// swap converts a size, in either direction.
func (l *layout) swap(p point) point {
	if l.across() {
		return p
	}
	return point{p.y, p.x}
}

func (l *layout) turn(p point) point {
	if l.direction == Up || l.direction == Left {
		p.x = l.size.x - p.x
	}
	return l.swap(p)
}

// ends are where arrows enter and leave a node or a cluster.
type ends struct{ entry, exit *slot }

// lay places what lies in a group, or with nil the whole graph.
func lay(g *Graph, scope *Node, direction Direction) (*layout, error) {
	l, known := &layout{direction: direction}, map[string]ends{}
	if err := l.gather(g, scope, nil, known); err != nil {
		return nil, err
	}
	l.rank(g.Edges, known)
	spans := 0
	for _, r := range l.routes {
		spans += r.slots[1].layer - r.slots[0].layer
	}
	if spans > spareSpan+meanSpan*len(l.routes) {
		return nil, errTooLarge
	}
	for _, r := range l.routes {
		l.thread(r)
	}
	l.order()
	l.placeAcross()
	l.placeAlong()
	l.spreadPorts()
	return l, nil
}

// gather makes a slot or a cluster of each of a group's members.
func (l *layout) gather(g *Graph, parent *Node, in *cluster, known map[string]ends) (err error) {
	for _, n := range g.Nodes {
		if n.parent != parent {
			continue
		}
		holds := slices.ContainsFunc(g.Nodes, func(member *Node) bool { return member.parent == n })
		if holds && g.entered(n) {
			k := &cluster{node: n, in: in, depth: in.level() + 1}
			k.entry, k.exit, k.low, k.high = &slot{anchors: k}, &slot{anchors: k}, &slot{borders: k}, &slot{borders: k}
			l.clusters, known[n.Key] = append(l.clusters, k), ends{k.entry, k.exit}
			if err := l.gather(g, n, k, known); err != nil {
				return err
			}
			continue
		}
		s := &slot{node: n, in: in, size: l.swap(n.size())}
		if holds {
			if s.inner, err = lay(g, n, cmp.Or(n.direction, l.direction)); err != nil {
				return err
			}
			inner, title := s.inner.swap(s.inner.size), n.title()
			s.size = l.swap(point{max(inner.x+margin, title.x+2*padding), inner.y + title.y + 1.5*margin})
		}
		l.slots, known[n.Key] = append(l.slots, s), ends{s, s}
	}
	return nil
}

// entered reports whether an edge joins one of a group's members to something else.
func (g *Graph) entered(group *Node) bool {
	inside := map[string]bool{}
	for _, n := range g.Nodes {
		inside[n.Key] = n.within(group)
	}
	return slices.ContainsFunc(g.Edges, func(e Edge) bool { return inside[e.From] != inside[e.To] })
}

func (k *cluster) level() int {
	if k == nil {
		return 0
	}
	return k.depth
}

func (k *cluster) spans(layer int) bool { return k.entry.layer <= layer && layer <= k.exit.layer }

// around returns the innermost cluster, from k outwards, that spans a layer.
func (k *cluster) around(layer int) *cluster {
	for k != nil && !k.spans(layer) {
		k = k.in
	}
	return k
}

// thread gives a route a slot in each layer that it crosses.
func (l *layout) thread(r *route) {
	for i, s := range r.slots {
		if s.anchors != nil { // each arrow gets a place of its own on the border
			r.slots[i] = &slot{layer: s.layer, in: s.anchors, anchors: s.anchors}
			l.slots = append(l.slots, r.slots[i])
		}
	}
	from, to := r.slots[0], r.slots[1]
	end := to.layer
	if r.loop {
		end = from.layer + 2
	}
	r.slots = r.slots[:1]
	for layer := from.layer + 1; layer < end; layer++ {
		passage := &slot{layer: layer, in: from.in.around(layer)}
		if other := to.in.around(layer); other.level() > passage.in.level() {
			passage.in = other
		}
		l.slots, r.slots = append(l.slots, passage), append(r.slots, passage)
	}
	// Labels go in the odd layers, which have no boxes.
	if passages := r.slots[1:]; len(passages) > 0 && (r.Label != "" || r.loop) {
		r.label = passages[(len(passages)-1)/2&^1]
		r.label.size = l.swap(extent(r.lines()))
	}
	r.slots = append(r.slots, to)
	for i, next := range r.slots[1:] {
		if next.layer > r.slots[i].layer {
			r.slots[i].after, next.before = append(r.slots[i].after, next), append(next.before, r.slots[i])
		}
	}
}

func mean(slots []*slot) float64 {
	sum := 0.0
	for _, s := range slots {
		sum += s.at.y
	}
	return sum / math.Max(float64(len(slots)), 1)
}
