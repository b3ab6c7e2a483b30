// Package draw makes SVG of graphs, charts and Mermaid diagrams. The stylesheet colours
// it, so it follows the theme, and every label is escaped on its way in.
package draw

import (
	"fmt"
	"html/template"
	"strings"
	"unicode"
)

const (
	// letter is about the width of a character, and line the height of a line of them.
	letter = 6.8
	line   = 16.0
	margin = 8.0
	// bold is how much wider a heading is.
	bold = 1.16
	// labelWidth is where a label wraps.
	labelWidth = 190.0
	// shrinkable is the widest picture that is still legible when it is scaled down to a page's column.
	shrinkable = 1100.0
)

type point struct{ x, y float64 }

func (p point) plus(dx, dy float64) point { return point{p.x + dx, p.y + dy} }

type canvas struct{ strings.Builder }

// add writes an element. Any string among the values is escaped.
func (c *canvas) add(format string, values ...any) {
	for i, value := range values {
		if text, ok := value.(string); ok {
			values[i] = template.HTMLEscapeString(text)
		}
	}
	fmt.Fprintf(c, format, values...)
}

func (c *canvas) text(at point, class, text string) {
	if text != "" {
		c.add(`<text x="%.1f" y="%.1f" class="%s">%s</text>`, at.x, at.y, class, text)
	}
}

// lines writes some around a point's height.
func (c *canvas) lines(at point, class string, lines []string) {
	for i, text := range lines {
		c.text(at.plus(0, line*(float64(i)-float64(len(lines)-1)/2)), class, text)
	}
}

func (c *canvas) rect(class string, corner, size point, radius float64) {
	c.add(`<rect class="%s" x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%.0f"/>`, class, corner.x, corner.y, size.x, size.y, radius)
}

func (c *canvas) figure(title string, size point) template.HTML {
	var out canvas
	class := "fits"
	if size.x > shrinkable {
		class = "broad"
	}
	out.add(`<figure tabindex="0"><svg class="%s" role="img" aria-label="%s" width="%.0f" height="%.0f" viewBox="0 0 %.0[3]f %.0[4]f">`, class, title, size.x, size.y)
	return template.HTML(out.String() + c.String() + `</svg></figure>`)
}

// width estimates a text's, since the server does not know the font.
func width(text string) (sum float64) {
	for _, r := range text {
		switch {
		case r >= 0x2190:
			sum += 1.9 * letter // East Asian scripts, and symbols
		case strings.ContainsRune(" iljtfr.,:;'|!()[]", r):
			sum += 0.65 * letter
		case unicode.IsUpper(r), r == 'm', r == 'w', r > unicode.MaxLatin1:
			sum += 1.28 * letter
		default:
			sum += 1.08 * letter
		}
	}
	return sum
}

func extent(lines []string) (size point) {
	for _, text := range lines {
		size = point{max(size.x, width(text)), size.y + line}
	}
	return size
}

// wrap breaks a text at its own line ends and at spaces, and leaves nothing out. A word is broken only if it is twice too wide.
func wrap(text string, across float64) (lines []string) {
	for paragraph := range strings.Lines(text) {
		var current strings.Builder
		used := 0.0
		flush := func() { lines, used = append(lines, current.String()), 0; current.Reset() }
		for word := range strings.FieldsSeq(paragraph) {
			if used > 0 && used+width(" "+word) > across {
				flush()
			} else if used > 0 {
				word = " " + word
			}
			for _, r := range word {
				if used > 2*across {
					flush()
				}
				current.WriteRune(r)
				used += width(string(r))
			}
		}
		if used > 0 {
			flush()
		}
	}
	return lines
}
