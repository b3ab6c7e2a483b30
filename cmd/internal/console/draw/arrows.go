package draw

import (
	"cmp"
	"math"
	"slices"
)

// marker is what a line ends in.
type marker struct{ class, path string }

// Each path has its tip at the origin, and points along x.
var (
	noMarker      = marker{class: "none"}
	arrowHead     = marker{"head", "M0 0l-8 -4v8z"}
	openHead      = marker{"head open", "M-8 -4L0 0l-8 4"}
	crossHead     = marker{"head open", "M-10 -4l8 8m0 -8l-8 8"}
	circleHead    = marker{"head hollow", "M0 0a4 4 0 1 0 -8 0a4 4 0 1 0 8 0"}
	triangleHead  = marker{"head hollow", "M0 0l-12 -6v12z"}
	filledDiamond = marker{"head", "M0 0l-7 -4.5l-7 4.5l7 4.5z"}
	hollowDiamond = marker{"head hollow", filledDiamond.path}
	exactlyOne    = marker{"head open", "M-6 -5v10m-4 0v-10"}
	zeroOrOne     = marker{"head hollow", "M-5 -5v10M-9 0a3.5 3.5 0 1 0 -7 0a3.5 3.5 0 1 0 7 0"}
	oneOrMore     = marker{"head open", "M0 -5l-9 5l9 5M-11 -5v10"}
	zeroOrMore    = marker{"head hollow", "M0 -5l-9 5M0 5l-9 -5a3.5 3.5 0 1 0 -7 0a3.5 3.5 0 1 0 7 0"}
)

// mark draws a marker at the tip of a line that comes from a point.
func (c *canvas) mark(m marker, from, tip point) {
	if m.path != "" {
		c.add(`<path class="%s" d="%s" transform="translate(%.1f %.1f) rotate(%.0f)"/>`,
			m.class, m.path, tip.x, tip.y, math.Atan2(tip.y-from.y, tip.x-from.x)*180/math.Pi)
	}
}

// spreadPorts gives the arrows on each side of a box their own places, in the order in which they leave.
func (l *layout) spreadPorts() {
	type side struct {
		*slot
		out bool
	}
	type port struct {
		offset  *float64
		towards float64
	}
	sides := map[side][]port{}
	for _, r := range l.routes {
		last := len(r.slots) - 1
		first, final := side{r.slots[0], true}, side{r.slots[last], r.loop}
		sides[first] = append(sides[first], port{&r.ports[0], r.slots[1].at.y})
		sides[final] = append(sides[final], port{&r.ports[1], r.slots[last-1].at.y})
	}
	for s, ports := range sides {
		slices.SortStableFunc(ports, func(a, b port) int { return cmp.Compare(a.towards, b.towards) })
		step := min(0.8*s.size.y/float64(len(ports)), 28)
		for i, p := range ports {
			*p.offset = step * (float64(i) - float64(len(ports)-1)/2)
		}
	}
}

// end returns where a line meets a slot, and where it leaves the slot's layer. Side is 1 after the slot, and -1 before it.
func (l *layout) end(s *slot, offset, side float64) (tip, clear point) {
	tip = point{s.at.x + side*s.size.x/2, s.at.y + offset}
	clear = point{s.at.x + side*l.depths[s.layer]/2, tip.y}
	switch {
	case s.anchors != nil && side > 0:
		tip.x, clear.x = s.anchors.to, s.anchors.to
	case s.anchors != nil:
		tip.x, clear.x = s.anchors.from, s.anchors.from
	case s.node != nil && s.inner == nil:
		tip.x = s.at.x + side*s.size.x/2*s.node.shape.reach(2*offset/s.size.y)
	}
	return tip, clear
}

// arrow runs straight through each layer, and curves only between them, so it crosses no box.
func (l *layout) arrow(c *canvas, r *route) {
	if r.invisible {
		return
	}
	// A line is straight for a little before its marker.
	stub := 8.0
	if r.head.path != "" && r.head != arrowHead || r.tail.path != "" {
		stub = 14
	}
	last, side := len(r.slots)-1, -1.0
	if r.loop {
		side = 1
	}
	start, afterStart := l.end(r.slots[0], r.ports[0], 1)
	tip, beforeTip := l.end(r.slots[last], r.ports[1], side)
	stops := []point{start, afterStart.plus(stub-4, 0)}
	for _, s := range r.slots[1:last] {
		switch depth := l.depths[s.layer]; {
		case r.loop:
			near := s.at.plus(-s.size.x/2, 0)
			stops = append(stops, near.plus(-4, -6), near.plus(0, -2), near.plus(0, 2), near.plus(-4, 6))
		case depth > 0: // else one curve looks calmer than two
			stops = append(stops, s.at.plus(-depth/2, 0), s.at.plus(depth/2, 0))
		}
	}
	if stops = append(stops, beforeTip.plus(side*stub, 0), tip); r.backward {
		slices.Reverse(stops)
	}
	at := l.turn(stops[0])
	c.add(`<path class="%s" d="M%.1f %.1f`, r.class(), at.x, at.y)
	for i, stop := range stops[1:] {
		half := (stops[i].x + stop.x) / 2
		if push, pull, to := l.turn(point{half, stops[i].y}), l.turn(point{half, stop.y}), l.turn(stop); stop.y == stops[i].y {
			c.add(`L%.1f %.1f`, to.x, to.y)
		} else {
			c.add(`C%.1f %.1f %.1f %.1f %.1f %.1f`, push.x, push.y, pull.x, pull.y, to.x, to.y)
		}
	}
	c.add(`"/>`)
	l.finish(c, stops[1], stops[0], r.tail, r.tailLabel)
	l.finish(c, stops[len(stops)-2], stops[len(stops)-1], cmp.Or(r.head, arrowHead), r.headLabel)
}

// finish draws an end's marker, and its label beside it.
func (l *layout) finish(c *canvas, from, tip point, m marker, label string) {
	c.mark(m, l.turn(from), l.turn(tip))
	size := l.swap(point{width(label), line})
	c.text(l.turn(tip.plus(math.Copysign(4+size.x/2, from.x-tip.x), 6+size.y/2)), "note over", label)
}
