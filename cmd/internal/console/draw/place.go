package draw

import (
	"math"
	"slices"
)

// placeAcross moves each slot towards its neighbours, again and again, and each time restores the gaps within the layers.
func (l *layout) placeAcross() {
	const rounds, settling = 48, 8
	gaps := l.gaps()
	spacing := newSpacing(gaps)
	for _, s := range gaps.slots {
		s.at.y = 0
	}
	spacing.restore()
	for round := range rounds {
		visit := slices.All(l.layers)
		if round%2 == 1 {
			visit = slices.Backward(l.layers)
		}
		for _, layer := range visit {
			for _, s := range layer {
				s.approach(round >= rounds-settling)
			}
		}
		spacing.restore()
	}
	top := math.Inf(1)
	for _, s := range gaps.slots {
		top = min(top, s.at.y-s.size.y/2)
	}
	for _, s := range gaps.slots {
		s.at.y += margin - top
		l.size.y = max(l.size.y, s.at.y+s.size.y/2+margin)
	}
}

// approach moves a slot to the middle of its neighbours. At last it lines up with a single one that is near, which straightens the arrow.
func (s *slot) approach(last bool) {
	switch {
	case len(s.before) > 0 && len(s.after) > 0:
		s.at.y = (mean(s.before) + mean(s.after)) / 2
	case len(s.before) > 0:
		s.at.y = mean(s.before)
	case len(s.after) > 0:
		s.at.y = mean(s.after)
	}
	if last && len(s.before) == 1 && math.Abs(s.before[0].at.y-s.at.y) < 2*padding {
		s.at.y = s.before[0].at.y
	}
}

// gaps says how far apart the neighbours in each layer must be.
func (l *layout) gaps() *precedence {
	p := newPrecedence(l.slots)
	for _, k := range l.clusters {
		p.slots = append(p.slots, k.low, k.high)
		if !l.across() {
			p.add(k.low, k.high, k.node.title().x+2*padding)
		}
	}
	for _, layer := range l.layers {
		for i := 1; i < len(layer); i++ {
			a, b := layer[i-1], layer[i]
			gap := padding
			if a.node != nil && b.node != nil {
				gap += padding
			}
			if k := a.borders; k != nil && a == k.low && l.across() {
				gap += k.node.title().y
			}
			p.add(a, b, (a.size.y+b.size.y)/2+gap)
		}
	}
	return p
}

// spacing is a precedence in the form that is quick to apply many times.
type spacing struct {
	order []*slot
	arcs  [][]spaced
}

type spaced struct {
	to    int
	least float64
}

func newSpacing(p *precedence) spacing {
	s, index := spacing{order: p.sorted(p.slots...)}, map[*slot]int{}
	for i, each := range s.order {
		index[each] = i
	}
	s.arcs = make([][]spaced, len(s.order))
	for i, each := range s.order {
		for _, a := range p.arcs[each] {
			s.arcs[i] = append(s.arcs[i], spaced{index[a.to], a.least})
		}
	}
	return s
}

// restore pushes the slots apart once forwards and once backwards. Both results keep every gap, and so does their mean.
func (s spacing) restore() {
	forward := make([]float64, len(s.order))
	for i, each := range s.order {
		forward[i] = each.at.y
	}
	s.hug(forward)
	backward := slices.Clone(forward)
	for i, arcs := range s.arcs {
		for _, a := range arcs {
			forward[a.to] = max(forward[a.to], forward[i]+a.least)
		}
	}
	for i, arcs := range slices.Backward(s.arcs) {
		for _, a := range arcs {
			backward[i] = min(backward[i], backward[a.to]-a.least)
		}
		s.order[i].at.y = (forward[i] + backward[i]) / 2
	}
}

// hug moves each cluster's borders to where its members want to be.
func (s spacing) hug(wanted []float64) {
	is := func(i int, low bool) bool {
		k := s.order[i].borders
		return k != nil && (s.order[i] == k.low) == low
	}
	moved := make([]bool, len(wanted))
	for i, arcs := range s.arcs {
		for _, a := range arcs {
			if is(a.to, false) && !is(i, true) && (!moved[a.to] || wanted[i]+a.least > wanted[a.to]) {
				wanted[a.to], moved[a.to] = wanted[i]+a.least, true
			}
		}
	}
	for i, arcs := range slices.Backward(s.arcs) {
		for _, a := range arcs {
			if is(i, true) && !is(a.to, false) && (!moved[i] || wanted[a.to]-a.least < wanted[i]) {
				wanted[i], moved[i] = wanted[a.to]-a.least, true
			}
		}
	}
}

// placeAlong gives each layer its depth, with room between them for curves and for clusters' borders.
func (l *layout) placeAlong() {
	l.depths = make([]float64, len(l.layers))
	steepest := make([]float64, len(l.layers))
	for _, s := range l.slots {
		l.depths[s.layer] = max(l.depths[s.layer], s.size.x)
		for _, next := range s.after {
			steepest[s.layer] = max(steepest[s.layer], math.Abs(next.at.y-s.at.y))
		}
	}
	// Until the layers are placed, from and to are how far a cluster sticks out of its first and last one.
	lead, trail := make([]float64, len(l.layers)), make([]float64, len(l.layers))
	for _, k := range slices.Backward(l.clusters) {
		first, last, title := k.entry.layer, k.exit.layer, k.node.title()
		k.from, k.to = k.from+padding, k.to+padding
		switch {
		case l.across():
			l.depths[first] = max(l.depths[first], title.x/float64(1+min(last-first, 1)))
			l.depths[last] = max(l.depths[last], title.x/float64(1+min(last-first, 1)))
		case l.direction == Up:
			k.to += title.y + margin
		default:
			k.from += title.y + margin
		}
		lead[first], trail[last] = max(lead[first], k.from), max(trail[last], k.to)
		if outer := k.in; outer != nil && outer.entry.layer == first {
			outer.from = max(outer.from, k.from)
		}
		if outer := k.in; outer != nil && outer.exit.layer == last {
			outer.to = max(outer.to, k.to)
		}
	}
	middles, x := make([]float64, len(l.layers)), margin
	for i, depth := range l.depths {
		middles[i] = x + lead[i] + depth/2
		l.size.x = middles[i] + depth/2 + trail[i] + margin
		x = l.size.x - margin + min(23+steepest[i]/10, 70)
	}
	for _, s := range l.slots {
		s.at.x = middles[s.layer]
	}
	for _, k := range l.clusters {
		first, last := k.entry.layer, k.exit.layer
		k.from, k.to = middles[first]-l.depths[first]/2-k.from, middles[last]+l.depths[last]/2+k.to
	}
}
