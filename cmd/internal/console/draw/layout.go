package draw

import (
	"cmp"
	"slices"
)

// layout places a graph in layers, after Sugiyama. It works as if from left to
// right, with x along the arrows; turn gives the real direction.
type layout struct {
	across bool
	// slots begins with one for each node. The rest are where edges pass a layer.
	slots  []*slot
	routes []route
	size   point
}

type slot struct {
	layer         int
	at, size      point
	before, after []*slot
}

type route struct {
	Edge
	slots []*slot
	// backward says that the edge closes a cycle, and so runs against its slots.
	backward bool
}

func (l *layout) turn(p point) point {
	if l.across {
		return p
	}
	return point{p.y, p.x}
}

// lay returns nil for a graph whose arrows are too long.
func lay(g *Graph) *layout {
	l := &layout{across: g.Across}
	for _, n := range g.Nodes {
		l.slots = append(l.slots, &slot{size: l.turn(n.size())})
	}
	l.orient(g)
	l.rank()
	spans := 0
	for _, r := range l.routes {
		spans += r.slots[1].layer - r.slots[0].layer
	}
	if spans > spareSpan+meanSpan*len(l.routes) {
		return nil
	}
	for i := range l.routes {
		l.thread(&l.routes[i])
	}
	l.place()
	return l
}

// orient makes a route of each edge, and reverses those that close a cycle.
func (l *layout) orient(g *Graph) {
	seen, open := make([]bool, len(g.Nodes)), make([]bool, len(g.Nodes))
	var walk func(from int)
	walk = func(from int) {
		if seen[from] {
			return
		}
		seen[from], open[from] = true, true
		for _, e := range g.Edges {
			if e.From != g.Nodes[from].Key {
				continue
			}
			switch to := g.index(e.To); {
			case to < 0:
			case to == from:
				g.Nodes[from].Notes = append(g.Nodes[from].Notes, "↻ "+e.Label)
				l.slots[from].size = l.turn(g.Nodes[from].size())
			case open[to]:
				l.routes = append(l.routes, route{e, []*slot{l.slots[to], l.slots[from]}, true})
			default:
				l.routes = append(l.routes, route{e, []*slot{l.slots[from], l.slots[to]}, false})
				walk(to)
			}
		}
		open[from] = false
	}
	for i := range g.Nodes {
		walk(i)
	}
}

// rank puts nodes in the even layers, which leaves the odd ones for labels.
func (l *layout) rank() {
	for moved := true; moved; {
		moved = false
		for _, r := range l.routes {
			if from, to := r.slots[0], r.slots[1]; to.layer < from.layer+2 {
				to.layer, moved = from.layer+2, true
			}
		}
	}
}

// thread gives a route a slot in each layer that it crosses.
func (l *layout) thread(r *route) {
	from, to := r.slots[0], r.slots[1]
	r.slots = r.slots[:1]
	for layer := from.layer + 1; layer < to.layer; layer++ {
		passage := &slot{layer: layer}
		if layer == from.layer+1 && r.Label != "" {
			passage.size = l.turn(point{width(clip(r.Label, maxLabel)), line})
		}
		l.slots, r.slots = append(l.slots, passage), append(r.slots, passage)
	}
	r.slots = append(r.slots, to)
	for i, next := range r.slots[1:] {
		r.slots[i].after, next.before = append(r.slots[i].after, next), append(next.before, r.slots[i])
	}
}

// place sweeps to and fro, moving each slot towards the middle of its neighbours.
func (l *layout) place() {
	const layerGap = 22.0
	var layers [][]*slot
	for _, s := range l.slots {
		for len(layers) <= s.layer {
			layers = append(layers, nil)
		}
		layers[s.layer] = append(layers[s.layer], s)
	}
	for sweep := range 5 {
		order, neighbours := slices.All(layers), func(s *slot) []*slot { return s.before }
		if sweep%2 == 1 {
			order, neighbours = slices.Backward(layers), func(s *slot) []*slot { return s.after }
		}
		for _, layer := range order {
			settle(layer, neighbours)
		}
	}
	top := 0.0
	for i, s := range l.slots {
		if edge := s.at.y - s.size.y/2; i == 0 || edge < top {
			top = edge
		}
	}
	l.size.x = margin
	for _, layer := range layers {
		depth := 0.0
		for _, s := range layer {
			depth = max(depth, s.size.x)
		}
		for _, s := range layer {
			s.at = point{l.size.x + depth/2, s.at.y - top + margin}
			l.size.y = max(l.size.y, s.at.y+s.size.y/2+margin)
		}
		l.size.x += depth + layerGap
	}
	l.size.x = max(l.size.x+margin-layerGap, 0)
}

// settle orders a layer, and packs it as near to where its slots want to be as their sizes allow.
func settle(layer []*slot, neighbours func(*slot) []*slot) {
	const gap = 16.0
	for _, s := range layer {
		if near := neighbours(s); len(near) > 0 {
			s.at.y = 0
			for _, n := range near {
				s.at.y += n.at.y / float64(len(near))
			}
		}
	}
	slices.SortStableFunc(layer, func(a, b *slot) int { return cmp.Compare(a.at.y, b.at.y) })
	pushed := 0.0
	for i := 1; i < len(layer); i++ {
		least := layer[i-1].at.y + (layer[i-1].size.y+layer[i].size.y)/2 + gap
		pushed += max(least-layer[i].at.y, 0)
		layer[i].at.y = max(layer[i].at.y, least)
	}
	for _, s := range layer {
		s.at.y -= pushed / float64(len(layer))
	}
}
