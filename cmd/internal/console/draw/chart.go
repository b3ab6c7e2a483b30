package draw

import (
	"cmp"
	"html/template"
	"math"
	"strconv"

	"github.com/wardroom-mcp/wardroom/domain/blocks"
)

const (
	// colours is how many series the stylesheet tells apart.
	colours   = 6
	maxPoints = 5000
	maxValue  = 1e300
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

func number(n float64) string { return strconv.FormatFloat(n, 'g', 6, 64) }

func legend(labels []string) template.HTML {
	var c canvas
	for i, label := range labels {
		if label != "" {
			c.add(`<li class="hue%d">%s</li>`, i%colours, label)
		}
	}
	return template.HTML(`<ul class="legend">` + c.String() + `</ul>`)
}

func pie(b blocks.Block) template.HTML {
	const radius = 70.0
	total := 0.0
	for _, p := range b.Series[0].Points {
		total += max(p.Y, 0)
	}
	var c canvas
	var labels []string
	turned := 0.0
	for i, p := range b.Series[0].Points {
		share := 100 * max(p.Y, 0) / cmp.Or(total, 1)
		labels = append(labels, p.X+": "+number(p.Y))
		c.add(`<circle class="slice hue%d" cx="90" cy="90" r="%.0f" pathLength="100" stroke-dasharray="%.2f 100" stroke-dashoffset="%.2f" transform="rotate(-90 90 90)"><title>%s</title></circle>`,
			i%colours, radius, share, -turned, labels[i])
		turned += share
	}
	return c.figure(b.Title, point{180, 180}) + legend(labels)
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

func plot(b blocks.Block) template.HTML {
	const left, right, top, bottom = 52.0, 620.0, 28.0, 208.0
	var categories, labels []string
	place := map[string]int{}
	for _, s := range b.Series {
		labels = append(labels, s.Label)
		for _, p := range s.Points {
			if _, known := place[p.X]; !known {
				place[p.X], categories = len(categories), append(categories, p.X)
			}
		}
	}
	low, high, step := scale(b.Series)
	band := (right - left) / float64(len(categories))
	x := func(category string) float64 { return left + band*(float64(place[category])+0.5) }
	y := func(value float64) float64 { return bottom - (value-low)/(high-low)*(bottom-top) }

	var c canvas
	for tick := math.Round(low / step); tick <= math.Round(high/step); tick++ {
		c.add(`<path class="grid" d="M%.0f %.1fH%.0f"/>`, left, y(tick*step), right)
		c.text(point{left - margin, y(tick * step)}, "note end", number(tick*step))
	}
	every := (len(categories) + 9) / 10
	for i := 0; i < len(categories); i += every {
		c.text(point{x(categories[i]), bottom + 14}, "note", clip(categories[i], int(band*float64(every)/letter)))
	}
	c.text(point{margin, margin}, "note start", clip(b.YLabel, 80))
	c.text(point{(left + right) / 2, bottom + 32}, "note", clip(b.XLabel, 80))

	bar := min(0.7*band/float64(len(b.Series)), 36)
	for i, s := range b.Series {
		c.add(`<g class="series hue%d">`, i%colours)
		if b.ChartKind == "line" {
			c.add(`<polyline points="`)
			for _, p := range s.Points {
				c.add(`%.1f,%.1f `, x(p.X), y(p.Y))
			}
			c.add(`"/>`)
		}
		for _, p := range s.Points {
			if tip := p.X + ": " + number(p.Y); b.ChartKind == "line" {
				c.add(`<circle cx="%.1f" cy="%.1f" r="3"><title>%s</title></circle>`, x(p.X), y(p.Y), tip)
			} else {
				c.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="2"><title>%s</title></rect>`,
					x(p.X)+bar*(float64(i)-float64(len(b.Series))/2), min(y(0), y(p.Y)), 0.92*bar, math.Abs(y(0)-y(p.Y)), tip)
			}
		}
		c.add(`</g>`)
	}
	return c.figure(b.Title, point{right + margin, bottom + 42}) + legend(labels)
}
