package draw

import (
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
)

type shape int

const (
	box shape = iota
	rounded
	stadium
	subroutine
	cylinder
	circle
	doubleCircle
	diamond
	hexagon
	leanRight
	leanLeft
	trapezoid
	invertedTrapezoid
	flag
	document
	sticky
	startDot
	endDot
	bar
	// A group holds other nodes, and a record has sections.
	group
	record
)

// slant is how far a sloping side leans.
const slant = 12.0

// rowLetter is the width of a character in a record's rows, whose font is monospaced.
const rowLetter = 6.7

func (n *Node) lines() []string {
	switch n.shape {
	case diamond, circle, doubleCircle:
		return wrap(n.Label, max(math.Sqrt(2.2*line*width(n.Label)), 70))
	case group, sticky, record:
		return wrap(n.Label, 1.5*labelWidth)
	}
	return wrap(n.Label, labelWidth)
}

func (n *Node) notes() (lines []string) {
	for _, note := range n.Notes {
		lines = append(lines, wrap(note, 1.5*labelWidth)...)
	}
	return lines
}

func (n *Node) size() point {
	text := extent(slices.Concat(n.lines(), n.notes()))
	if n.shape == record || n.shape == group {
		text.x *= bold
	}
	size := point{text.x + 2*padding, max(text.y, line) + 1.5*padding}
	switch n.shape {
	case startDot, endDot:
		return point{16, 16}
	case bar:
		return point{56, 8}
	case circle, doubleCircle:
		across := math.Hypot(text.x, text.y) + 1.5*padding
		return point{across, across}
	case diamond:
		return point{1.6*text.x + 2*padding, 2.7*text.y + 2*padding}
	case cylinder, document:
		return size.plus(0, slant)
	case stadium, subroutine, hexagon, leanRight, leanLeft, trapezoid, invertedTrapezoid, flag:
		return size.plus(1.5*slant, 0)
	}
	for _, rows := range n.sections {
		for _, row := range rows {
			size.x = max(size.x, max(rowLetter*float64(utf8.RuneCountInString(row)), 0.8*width(row))+2*padding)
		}
		size.y += sectionHeight(rows)
	}
	return size
}

func sectionHeight(rows []string) float64 {
	if len(rows) == 0 {
		return 0
	}
	return line*float64(len(rows)) + margin
}

// outline is a path around the origin, whose half width and height are w and h.
func (s shape) outline(w, h float64) string {
	polygon := func(corners ...float64) (d string) {
		for i := 0; i < len(corners); i += 2 {
			d += fmt.Sprintf(" %.1f %.1f", corners[i], corners[i+1])
		}
		return "M" + d + "z"
	}
	roundedBy := func(w, h, r float64) string {
		return fmt.Sprintf("M%.1f %.1fh%.1fa%.1[4]f %.1[4]f 0 0 1 %.1[4]f %.1[4]fv%.1[5]fa%.1[4]f %.1[4]f 0 0 1 -%.1[4]f %.1[4]f"+
			"h-%.1[3]fa%.1[4]f %.1[4]f 0 0 1 -%.1[4]f -%.1[4]fv-%.1[5]fa%.1[4]f %.1[4]f 0 0 1 %.1[4]f -%.1[4]fz", r-w, -h, 2*(w-r), r, 2*(h-r))
	}
	switch s {
	case rounded:
		return roundedBy(w, h, 10)
	case stadium, circle, startDot:
		return roundedBy(w, h, min(w, h))
	case doubleCircle, endDot:
		return roundedBy(w, h, h) + roundedBy(w-4, h-4, h-4)
	case subroutine:
		return roundedBy(w, h, 2) + fmt.Sprintf("M%.1f %.1fV%.1fM%.1f %.1[2]fV%.1[3]f", 7-w, -h, h, w-7)
	case cylinder:
		return fmt.Sprintf("M%.1f %.1fa%.1f 6 0 0 1 %.1f 0V%.1fa%.1[3]f 6 0 0 1 -%.1[4]f 0zM%.1[3]f %.1[2]fa%.1[3]f 6 0 0 1 -%.1[4]f 0", -w, 6-h, w, 2*w, h-6)
	case document:
		return fmt.Sprintf("M%.1f %.1fH%.1fV%.1fq%.1f -9 %.1[1]f 0t%.1[1]f 0z", -w, -h, w, h-4, -w/2)
	case diamond:
		return polygon(-w, 0, 0, -h, w, 0, 0, h)
	case hexagon:
		return polygon(-w, 0, slant-w, -h, w-slant, -h, w, 0, w-slant, h, slant-w, h)
	case leanRight:
		return polygon(slant-w, -h, w, -h, w-slant, h, -w, h)
	case leanLeft:
		return polygon(-w, -h, w-slant, -h, w, h, slant-w, h)
	case trapezoid:
		return polygon(slant-w, -h, w-slant, -h, w, h, -w, h)
	case invertedTrapezoid:
		return polygon(-w, -h, w, -h, w-slant, h, slant-w, h)
	case flag:
		return polygon(-w, -h, w, -h, w, h, -w, h, slant-w, 0)
	}
	return roundedBy(w, h, 3)
}

// reach returns how far the outline is from the centre, as a share of the most, at a share of the way to its side.
func (s shape) reach(aside float64) float64 {
	switch s {
	case diamond:
		return 1 - math.Abs(aside)
	case circle, doubleCircle, startDot, endDot:
		return math.Sqrt(1 - aside*aside)
	}
	return 1
}

var shapeClasses = map[shape]string{sticky: "sticky", startDot: "solid", endDot: "solid final", bar: "solid", record: "record"}

func (n *Node) box(c *canvas, centre point) {
	size := n.size()
	outline := n.shape.outline(size.x/2, size.y/2)
	c.add(`<g class="node %s %s" transform="translate(%.1f %.1f)"><path class="outline" d="%s"/>`, n.Class, shapeClasses[n.shape], centre.x, centre.y, outline)
	if n.tint != "" {
		c.add(`<path class="tint" fill="%s" stroke="%[1]s" d="%s"/>`, n.tint, outline)
	}
	top := size.y / 2
	for _, rows := range slices.Backward(n.sections) {
		if len(rows) > 0 {
			top -= sectionHeight(rows)
			c.add(`<path class="rule" d="M%.1f %.1fh%.1f"/>`, -size.x/2, top, size.x)
			c.lines(point{padding - size.x/2, top + sectionHeight(rows)/2}, "row start", rows)
		}
	}
	if shapeClasses[n.shape] != "solid" && n.shape != endDot {
		lines, notes := n.lines(), n.notes()
		middle := (top - size.y/2) / 2
		if n.shape == cylinder {
			middle += 4
		}
		c.lines(point{0, middle - extent(notes).y/2}, "label", lines)
		c.lines(point{0, middle + extent(lines).y/2}, "note", notes)
	}
	c.add(`</g>`)
}

// title returns the room that a group's heading takes.
func (n *Node) title() point {
	text := extent(n.lines())
	return point{bold * text.x, text.y}
}

// frame draws a group's border.
func (n *Node) frame(c *canvas, corner, size point) {
	c.rect("group", corner, size, 8)
	if n.tint != "" {
		c.add(`<rect class="tint faint" fill="%s" stroke="%[1]s" x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="8"/>`, n.tint, corner.x, corner.y, size.x, size.y)
	}
}

func (n *Node) heading(c *canvas, corner point) {
	lines := n.lines()
	c.lines(corner.plus(padding, margin/2+2+extent(lines).y/2), "heading start", lines)
}
