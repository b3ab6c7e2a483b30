package draw

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/blocks"
)

const (
	// colours is how many hues the stylesheet has.
	colours   = 6
	maxPoints = 5000
	maxValue  = 1e300
	// maxLabelled is the most categories that each get a label on a line chart.
	maxLabelled = 36
)

// Chart draws a bar, line or pie chart, with its legend.
func Chart(b blocks.Block) template.HTML {
	points := 0
	for _, s := range b.Series {
		for _, p := range s.Points {
			if points++; points > maxPoints || math.Abs(p.Y) > maxValue {
				return tooLarge
			}
		}
	}
	if points == 0 {
		return ""
	}
	if b.ChartKind == "pie" {
		return pie(b)
	}
	return plot(b)
}

// number writes all of a value's digits, in groups of three, unless there would be too many to read.
func number(n float64) string {
	if size := math.Abs(n); n != 0 && (size < 1e-9 || size >= 1e18) {
		return strconv.FormatFloat(n, 'g', 6, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(math.Abs(n), 'g', 15, 64), 64) // without the error of binary fractions
	text := strconv.FormatFloat(rounded, 'f', -1, 64)
	for i := strings.IndexByte(text+".", '.') - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	if n < 0 {
		return "-" + text
	}
	return text
}

// colourOf gives each series or slice its own. Steps of the golden angle keep neighbours apart, and each lightness suits both themes.
func colourOf(i int) string {
	return fmt.Sprintf("oklch(%.2f 0.15 %.1f)", []float64{0.58, 0.74, 0.66}[i%3], math.Mod(275+137.508*float64(i), 360))
}

func legend(labels []string) template.HTML {
	var c canvas
	for i, label := range labels {
		if label != "" {
			c.add(`<li><svg aria-hidden="true" width="10" height="10"><rect width="10" height="10" rx="2" fill="%s"/></svg>%s</li>`, colourOf(i), label)
		}
	}
	return template.HTML(`<ul class="legend">` + c.String() + `</ul>`)
}

// scale returns round bounds that hold zero and every value, and the step between their ticks.
func scale(series []blocks.Series) (low, high, step float64) {
	for _, s := range series {
		for _, p := range s.Points {
			low, high = min(low, p.Y), max(high, p.Y)
		}
	}
	if high-low < 1/maxValue {
		return 0, 1, 0.25
	}
	rough := (high - low) / 4
	step = math.Pow(10, math.Floor(math.Log10(rough)))
	for _, times := range []float64{1, 2, 5, 10} {
		if step*times >= rough || times == 10 {
			step *= times
			break
		}
	}
	return math.Floor(low/step) * step, math.Ceil(high/step) * step, step
}

// categories merges the series' points into one order that keeps each series' own.
// If every series is sorted as numbers, months or text, such as dates, so is the whole.
func categories(series []blocks.Series) (all []string) {
	for _, s := range series {
		next := len(all)
		for _, p := range slices.Backward(s.Points) {
			if at := slices.Index(all, p.X); at >= 0 {
				next = at
			} else {
				all = slices.Insert(all, next, p.X)
			}
		}
	}
	for _, position := range []func(string) (float64, bool){asNumber, asMonth, asDate} {
		compare := func(a, b string) int {
			x, _ := position(a)
			y, _ := position(b)
			return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
		}
		unfit := func(s blocks.Series) bool {
			return slices.ContainsFunc(s.Points, func(p blocks.Point) bool { _, fits := position(p.X); return !fits }) ||
				!slices.IsSortedFunc(s.Points, func(a, b blocks.Point) int { return compare(a.X, b.X) })
		}
		if !slices.ContainsFunc(series, unfit) {
			slices.SortFunc(all, compare)
			break
		}
	}
	return all
}

func asNumber(x string) (float64, bool) {
	n, err := strconv.ParseFloat(x, 64)
	return n, err == nil
}

func asMonth(x string) (float64, bool) {
	i := slices.Index(strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec"), strings.ToLower(fmt.Sprintf("%.3s", x)))
	return float64(i), i >= 0
}

// asDate accepts what sorts as text and has a digit, such as 2026-03 or Q1.
func asDate(x string) (float64, bool) { return 0, strings.ContainsAny(x, "0123456789") }

// axes are a plot's coordinates.
type axes struct {
	categories              []string
	left, band, top, bottom float64
	low, high               float64
}

func (a axes) x(place int) float64 { return a.left + a.band*(float64(place)+0.5) }
func (a axes) y(value float64) float64 {
	return a.bottom - (value-a.low)/(a.high-a.low)*(a.bottom-a.top)
}

// slanted is how far a label at 45 degrees reaches, to the left and downwards, for each unit of its width.
const slanted = 0.71

func plot(b blocks.Block) template.HTML {
	low, high, step := scale(b.Series)
	a := axes{categories: categories(b.Series), top: 28, bottom: 208, low: low, high: high}
	count, every := len(a.categories), 1
	// A bar means nothing without its label, so a bar chart grows. A line's labels may be thinned.
	if a.band = 568 / float64(count); b.ChartKind != "line" {
		a.band = max(a.band, line, 4*float64(len(b.Series)))
	} else {
		every = (count + maxLabelled - 1) / maxLabelled
	}
	widest := extent(a.categories).x
	upright := widest+margin <= a.band*float64(every)
	a.left = max(width(number(low)), width(number(high)), width(number(step))) + 2*margin
	foot := a.bottom + line + margin
	if !upright {
		foot += slanted * widest
		for i, name := range a.categories {
			a.left += max(slanted*width(name)+margin-a.x(i), 0)
		}
	}
	right := a.left + a.band*float64(count)

	var c canvas
	for tick := math.Round(low / step); tick <= math.Round(high/step); tick++ {
		c.add(`<path class="grid" d="M%.0f %.1fH%.0f"/>`, a.left, a.y(tick*step), right)
		c.text(point{a.left - margin, a.y(tick * step)}, "note end", number(tick*step))
	}
	for i := 0; i < count; i += every {
		if upright {
			c.text(point{a.x(i), a.bottom + 14}, "note", a.categories[i])
		} else {
			c.add(`<text class="note end" transform="translate(%.1f %.1f) rotate(-45)">%s</text>`, a.x(i), a.bottom+margin, a.categories[i])
		}
	}
	c.text(point{margin, margin}, "note start", b.YLabel)
	c.text(point{(a.left + right) / 2, foot + margin}, "note", b.XLabel)
	var labels []string
	for i, s := range b.Series {
		labels = append(labels, s.Label)
		a.series(&c, b, i)
	}
	return c.figure(cmp.Or(b.Title, "A chart"), point{max(right, width(b.YLabel)) + margin, foot + line + 2}) + legend(labels)
}

func (a axes) series(c *canvas, b blocks.Block, n int) {
	place := map[string]int{}
	for i, name := range a.categories {
		place[name] = i
	}
	points := slices.SortedStableFunc(slices.Values(b.Series[n].Points), func(p, q blocks.Point) int { return place[p.X] - place[q.X] })
	c.add(`<g class="plotted" fill="%s">`, colourOf(n))
	if b.ChartKind == "line" {
		c.add(`<polyline stroke="%s" points="`, colourOf(n))
		for _, p := range points {
			c.add(`%.1f,%.1f `, a.x(place[p.X]), a.y(p.Y))
		}
		c.add(`"/>`)
	}
	bar := min(0.7*a.band/float64(len(b.Series)), 36)
	for _, p := range points {
		if x, tip := a.x(place[p.X]), p.X+": "+number(p.Y); b.ChartKind == "line" {
			c.add(`<circle cx="%.1f" cy="%.1f" r="3"><title>%s</title></circle>`, x, a.y(p.Y), tip)
		} else {
			c.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="2"><title>%s</title></rect>`,
				x+bar*(float64(n)-float64(len(b.Series))/2), min(a.y(0), a.y(p.Y)), 0.92*bar, math.Abs(a.y(0)-a.y(p.Y)), tip)
		}
	}
	c.add(`</g>`)
}
