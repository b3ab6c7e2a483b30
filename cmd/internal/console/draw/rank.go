package draw

import (
	"math"
	"slices"
)

// precedence is an acyclic graph in which each arc keeps its end at least some distance after its start.
type precedence struct {
	slots []*slot
	arcs  map[*slot][]arc
}

type arc struct {
	to    *slot
	least float64
}

func newPrecedence(slots []*slot) *precedence {
	return &precedence{slots: slices.Clone(slots), arcs: map[*slot][]arc{}}
}

func (p *precedence) add(from, to *slot, least float64) {
	p.arcs[from] = append(p.arcs[from], arc{to, least})
}

func (p *precedence) reaches(from, to *slot) bool { return slices.Contains(p.sorted(from), to) }

// sorted returns what some slots reach, each before all that it reaches.
func (p *precedence) sorted(roots ...*slot) (order []*slot) {
	seen := map[*slot]bool{}
	var visit func(*slot)
	visit = func(s *slot) {
		if !seen[s] {
			seen[s] = true
			for _, a := range p.arcs[s] {
				visit(a.to)
			}
			order = append(order, s)
		}
	}
	for _, s := range roots {
		visit(s)
	}
	slices.Reverse(order)
	return order
}

// rank makes a route of each edge, and puts the nodes in the even layers.
func (l *layout) rank(edges []Edge, known map[string]ends) {
	p := newPrecedence(l.slots)
	enclose := func(k *cluster, e ends) {
		if k != nil {
			p.add(k.entry, e.entry, 0)
			p.add(e.exit, k.exit, 0)
		}
	}
	for _, s := range l.slots {
		enclose(s.in, ends{s, s})
	}
	for _, k := range l.clusters {
		enclose(k.in, ends{k.entry, k.exit})
		p.slots = append(p.slots, k.entry)
	}
	// surplus counts a slot's arrows out, less those in.
	surplus := map[*slot]int{}
	for _, e := range edges {
		if from, to := known[e.From], known[e.To]; from.exit != nil && to.entry != nil {
			r := p.orient(e, from, to)
			l.routes = append(l.routes, r)
			surplus[r.slots[0]]++
			surplus[r.slots[1]]--
		}
	}
	order := p.sorted(p.slots...)
	for _, s := range order {
		for _, a := range p.arcs[s] {
			a.to.layer = max(a.to.layer, s.layer+int(a.least))
		}
	}
	// What has more arrows out than in moves up to its successors, which shortens them.
	const unbounded = math.MaxInt32
	for _, s := range slices.Backward(order) {
		latest := unbounded
		for _, a := range p.arcs[s] {
			latest = min(latest, a.to.layer-int(a.least))
		}
		if surplus[s] > 0 && latest < unbounded/2 || s.anchors != nil && s == s.anchors.exit {
			s.layer = latest
		}
	}
	l.fitClusters(surplus)
}

// orient reverses an edge that would close a cycle with those before it.
func (p *precedence) orient(e Edge, from, to ends) *route {
	r := &route{Edge: e, slots: []*slot{from.exit, to.entry}}
	switch {
	case from == to:
		r.loop, r.slots[1] = true, from.exit
		return r
	case !p.reaches(to.entry, from.exit):
	case !p.reaches(from.entry, to.exit):
		r.backward, r.slots = true, []*slot{to.exit, from.entry}
	default: // one holds the other
		r.backward, r.slots = true, []*slot{to.entry, from.exit}
	}
	p.add(r.slots[0], r.slots[1], 2)
	return r
}

// fitClusters draws each cluster tight around its members, and finds layers for the nodes that have no arrow.
func (l *layout) fitClusters(linked map[*slot]int) {
	for _, k := range l.clusters {
		k.entry.layer, k.exit.layer = math.MaxInt32, -1
	}
	include := func(s *slot) {
		for k := s.in; k != nil; k = k.in {
			k.entry.layer, k.exit.layer = min(k.entry.layer, s.layer), max(k.exit.layer, s.layer)
		}
	}
	var loose []*slot
	free := 0
	for _, s := range l.slots {
		if _, has := linked[s]; has {
			include(s)
			free = max(free, s.layer+2)
		} else if s.in == nil {
			loose = append(loose, s)
		}
	}
	for _, s := range l.slots {
		if _, has := linked[s]; !has && s.in != nil {
			if s.in.exit.layer >= 0 {
				s.layer = s.in.entry.layer
			}
			include(s)
		}
	}
	// In one row, many would make the picture too wide to read.
	if len(loose) > 4 {
		perRow := int(math.Ceil(math.Sqrt(float64(len(loose)))))
		for i, s := range loose {
			s.layer = free + 2*(i/perRow)
		}
	}
}
