// Package draw makes SVG of graphs and charts. The stylesheet colours it, so it
// follows the theme, and every label is escaped on its way in.
package draw

import (
	"fmt"
	"html/template"
	"math"
	"strings"
	"unicode/utf8"
)

const (
	// letter is about the width of a character, and line the height of a line of them.
	letter = 6.8
	line   = 16.0
	margin = 8.0
)

type point struct{ x, y float64 }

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
	c.add(`<text x="%.1f" y="%.1f" class="%s">%s</text>`, at.x, at.y, class, text)
}

// head draws the tip of an arrow that comes from a direction.
func (c *canvas) head(from, tip point) {
	c.add(`<path class="head" d="M0 0l-7 -3.5v7z" transform="translate(%.1f %.1f) rotate(%.0f)"/>`,
		tip.x, tip.y, math.Atan2(tip.y-from.y, tip.x-from.x)*180/math.Pi)
}

func (c *canvas) figure(title string, size point) template.HTML {
	var out canvas
	out.add(`<figure tabindex="0"><svg role="img" aria-label="%s" width="%.0f" height="%.0f" viewBox="0 0 %.0[2]f %.0[3]f">`, title, size.x, size.y)
	return template.HTML(out.String() + c.String() + `</svg></figure>`)
}

func width(text string) float64 { return letter * float64(utf8.RuneCountInString(text)) }

func clip(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return fmt.Sprintf("%.*s…", most-1, text)
}

// wrap breaks a label into at most three short lines.
func wrap(text string) []string {
	const across, most = 22, 3
	lines := []string{""}
	for word := range strings.FieldsSeq(clip(text, 2*across*most)) {
		last := &lines[len(lines)-1]
		if *last != "" && len(lines) < most && utf8.RuneCountInString(*last+word) >= across {
			lines = append(lines, word)
		} else {
			*last = strings.TrimSpace(*last + " " + word)
		}
	}
	for i := range lines {
		lines[i] = clip(lines[i], across+6)
	}
	return lines
}
