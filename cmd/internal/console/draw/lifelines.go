package draw

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"
)

const (
	messageWidth = 260.0
	// selfLoop is how far a message to oneself reaches, and activation half the width of a bar.
	selfLoop, activation = 28.0, 4.0
)

// sheet is a sequence diagram that is being drawn, from the top down.
type sheet struct {
	*sequence
	x []float64
	y float64
	// The layers, from the back.
	frames, bars, front canvas
	// active has the top of each of a participant's open bars.
	active [][]float64
	// open begins with the whole sheet.
	open []block
}

type block struct {
	step
	top, left, right float64
	dividers         []block
}

func (s step) lines() []string { return wrap(s.Label, messageWidth) }

func (d *sequence) draw() (template.HTML, error) {
	switch {
	case d.oversized():
		return "", errTooLarge
	case len(d.Nodes) == 0:
		return "", errEmpty
	case len(d.blocks) > 0:
		return "", fmt.Errorf("a block that begins with %q has no end", d.blocks[len(d.blocks)-1])
	}
	p := &sheet{sequence: d, x: d.columns(), active: make([][]float64, len(d.Nodes)), open: []block{{}}}
	top, tall := margin, 0.0
	for i, n := range d.Nodes {
		if tall = max(tall, n.size().y); n.parent != nil {
			top = max(top, 2*margin+extent(n.parent.lines()).y)
		}
		p.cover(p.x[i]-n.size().x/2-margin, p.x[i]+n.size().x/2+margin)
	}
	p.y = top + tall + margin
	for _, s := range d.steps {
		p.row(s)
	}
	p.y += 2 * margin
	var c canvas
	c.add(`<g transform="translate(%.1f 0)">`, margin-p.open[0].left)
	p.boxes(&c, p.y+tall+margin/2)
	c.WriteString(p.frames.String())
	for i, n := range d.Nodes {
		c.add(`<path class="lifeline" d="M%.1f %.1fV%.1f"/>`, p.x[i], top+tall/2, p.y+tall/2)
		n.box(&c, point{p.x[i], top + tall/2})
		c.add(`<g aria-hidden="true">`)
		n.box(&c, point{p.x[i], p.y + tall/2})
		c.add(`</g>`)
		for len(p.active[i]) > 0 {
			p.endBar(i)
		}
	}
	c.WriteString(p.bars.String() + p.front.String() + `</g>`)
	return c.figure(d.Title, point{p.open[0].right - p.open[0].left + 2*margin, p.y + tall + margin}), nil
}

// columns puts each participant as far left as the texts that end at it allow.
func (d *sequence) columns() []float64 {
	needs := make([]map[int]float64, len(d.Nodes)+1)
	need := func(from, to int, room float64) {
		if needs[to] == nil {
			needs[to] = map[int]float64{}
		}
		if from >= 0 {
			needs[to][from] = max(needs[to][from], room)
		}
	}
	for _, s := range d.steps {
		from, to, room := d.column(s.From), d.column(s.To), extent(s.lines()).x+3*padding
		switch {
		case s.kind != message && s.kind != remark:
		case s.word == "left":
			need(from-1, from, room)
		case from != to:
			need(min(from, to), max(from, to), room)
		case s.word == "over":
			need(from-1, from, room/2)
			need(from, from+1, room/2)
		default:
			need(from, from+1, room)
		}
	}
	x := make([]float64, len(d.Nodes))
	for i := 1; i < len(x); i++ {
		x[i] = x[i-1] + (d.Nodes[i-1].size().x+d.Nodes[i].size().x)/2 + 2*padding
		for from, room := range needs[i] {
			x[i] = max(x[i], x[from]+room)
		}
	}
	return x
}

// cover widens the innermost block.
func (p *sheet) cover(left, right float64) {
	b := &p.open[len(p.open)-1]
	b.left, b.right = min(b.left, left), max(b.right, right)
}

func (p *sheet) row(s step) {
	from := p.column(s.From)
	switch s.kind {
	case message:
		p.message(s, from, p.column(s.To))
	case remark:
		p.remark(s, p.x[from], p.x[p.column(s.To)])
	case activate:
		p.active[from] = append(p.active[from], p.y)
	case deactivate:
		p.endBar(from)
	case destroy:
		p.front.mark(crossHead, point{p.x[from], p.y + 3*line}, point{p.x[from] + 6, p.y + 3*line})
	case openBlock:
		p.open = append(p.open, block{step: s, top: p.y + padding, left: math.Inf(1), right: math.Inf(-1)})
		p.y += padding + s.headroom()
	case divideBlock:
		b := &p.open[len(p.open)-1]
		b.dividers = append(b.dividers, block{step: s, top: p.y + padding})
		p.y += padding + s.headroom()
	case closeBlock:
		p.closeBlock()
	}
}

func (s step) caption() []string {
	if s.word == "" {
		return nil
	}
	return wrap(s.word+" "+s.Label, 1.5*messageWidth)
}

func (s step) headroom() float64 { return extent(s.caption()).y }

func (p *sheet) message(s step, from, to int) {
	lines := s.lines()
	text := extent(lines)
	p.y += text.y + padding + 2
	// An arrow starts and ends at the side of a bar.
	side := func(column int, towards float64) float64 {
		return p.x[column] + math.Copysign(activation*float64(len(p.active[column])), towards)
	}
	start, tip := point{side(from, float64(to-from)), p.y}, point{side(to, float64(from-to)), p.y}
	if from == to {
		p.front.lines(start.plus(margin, -text.y/2-3), "over start", lines)
		p.front.add(`<path class="%s" d="M%.1f %.1fh%.0fv14h-%.0[4]f"/>`, s.class(), start.x, start.y, selfLoop)
		p.cover(start.x, start.x+max(selfLoop, text.x+margin))
		p.y += 14
		start, tip = start.plus(selfLoop, 14), start.plus(0, 14)
	} else {
		p.front.lines(point{(start.x + tip.x) / 2, p.y - text.y/2 - 3}, "over", lines)
		p.front.add(`<path class="%s" d="M%.1f %.1fH%.1f"/>`, s.class(), start.x, start.y, tip.x)
		p.front.mark(s.tail, tip, start)
		p.cover(min(start.x, tip.x), max(start.x, tip.x))
	}
	p.front.mark(cmp.Or(s.head, arrowHead), start, tip)
}

func (p *sheet) remark(s step, a, b float64) {
	size := extent(s.lines()).plus(2*margin, margin)
	size.x = max(size.x, math.Abs(a-b)+2*padding)
	left := map[string]float64{"left": a - padding - size.x, "right": a + padding, "over": (a + b - size.x) / 2}[s.word]
	p.front.rect("sticky", point{left, p.y + padding}, size, 3)
	p.front.lines(point{left + size.x/2, p.y + padding + size.y/2}, "label", s.lines())
	p.cover(left, left+size.x)
	p.y += padding + size.y
}

func (p *sheet) endBar(column int) {
	if depth := len(p.active[column]) - 1; depth >= 0 {
		top := p.active[column][depth]
		p.bars.rect("activation", point{p.x[column] + activation*float64(depth-1), top}, point{2 * activation, max(p.y-top, margin)}, 1)
		p.active[column] = p.active[column][:depth]
	}
}

func (p *sheet) closeBlock() {
	b := p.open[len(p.open)-1]
	if p.open = p.open[:len(p.open)-1]; b.left > b.right {
		b.left, b.right = 0, 0
	}
	b.left, b.right, p.y = b.left-padding, b.right+padding, p.y+padding
	parts := slices.Insert(b.dividers, 0, b)
	for _, part := range parts {
		b.right = max(b.right, b.left+bold*extent(part.caption()).x+3*margin)
	}
	class := "block"
	if b.word == "" {
		class = "shade"
	}
	p.frames.rect(class, point{b.left, b.top}, point{b.right - b.left, p.y - b.top}, 4)
	for i, part := range parts {
		if i > 0 {
			p.frames.add(`<path class="block dashed" d="M%.1f %.1fH%.1f"/>`, b.left, part.top, b.right)
		}
		p.front.lines(point{b.left + margin, part.top + 3 + part.headroom()/2}, "heading start", part.caption())
	}
	p.cover(b.left, b.right)
}

// boxes draws the groups of participants.
func (p *sheet) boxes(c *canvas, bottom float64) {
	for first := 0; first < len(p.Nodes); {
		in, last := p.Nodes[first].parent, first
		for last+1 < len(p.Nodes) && p.Nodes[last+1].parent == in {
			last++
		}
		if in != nil {
			left, right := p.x[first]-p.Nodes[first].size().x/2-margin, p.x[last]+p.Nodes[last].size().x/2+margin
			in.frame(c, point{left, 1}, point{right - left, bottom})
			in.heading(c, point{left - margin/2, 1})
		}
		first = last + 1
	}
}
