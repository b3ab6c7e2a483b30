package draw

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"
	"time"
)

type gantt struct {
	layout, axisLayout string
	// excluded has weekdays and dates, in lower case.
	excluded  map[string]bool
	inclusive bool
	section   string
	tasks     []*task
}

type task struct {
	section, name, id string
	tags              []string
	// from and until are as they were written. An empty from follows the task before.
	from, until string
	start, end  time.Time
	// resolving guards against tasks that wait for each other.
	resolving, resolved bool
}

var (
	ganttSetting = lazy(`^(dateFormat|axisFormat|excludes|includes|todayMarker|tickInterval|weekday|weekend|inclusiveEndDates|topAxis|displayMode|click)(?:\s+(.*))?$`)
	ganttTask    = lazy(`^(.+?)\s*:\s*((?:[^:]|\d:\d)*)$`)
	duration     = lazy(`^(\d{1,7}(?:\.\d+)?)\s*(ms|[smhdwMy])$`)

	dateLayout = strings.NewReplacer("YYYY", "2006", "yyyy", "2006", "YY", "06", "MMMM", "January", "MMM", "Jan", "MM", "1", "M", "1", "DD", "2", "dd", "2", "D", "2",
		"HH", "15", "H", "15", "hh", "3", "mm", "4", "m", "4", "ss", "5", "s", "5", "SSS", "000", "A", "PM", "Z", "Z07:00")
	axisLayout = strings.NewReplacer("%Y", "2006", "%y", "06", "%B", "January", "%b", "Jan", "%m", "01", "%d", "02", "%e", "2", "%a", "Mon", "%A", "Monday",
		"%H", "15", "%I", "03", "%M", "04", "%S", "05", "%p", "PM")
	units = map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day, "M": 30 * day, "y": 365 * day}
)

const (
	day = 24 * time.Hour
	// longest bounds a task, whose excluded days are counted one by one.
	longest = 50 * 365 * day
)

func newGantt(rest string) (diagram, string) {
	return &gantt{layout: "YYYY-MM-DD", excluded: map[string]bool{}}, rest
}

func (d *gantt) oversized() bool { return len(d.tasks) > maxNodes }

func (d *gantt) read(s *script) bool {
	switch text, m := s.line(), []string(nil); {
	case match(sectionLine, text, &m):
		d.section = label(m[1])
	case match(ganttSetting, text, &m):
		d.set(m[1], m[2])
	case match(ganttTask, text, &m):
		t := &task{section: d.section, name: label(m[1])}
		var fields []string
		for field := range strings.SplitSeq(m[2], ",") {
			if field = strings.TrimSpace(field); slices.Contains([]string{"done", "active", "crit", "milestone", "vert"}, field) {
				t.tags = append(t.tags, field)
			} else {
				fields = append(fields, field)
			}
		}
		if len(fields) == 0 || len(fields) > 3 {
			return false
		}
		fields = append(make([]string, 3-len(fields)), fields...)
		t.id, t.from, t.until, d.tasks = fields[0], fields[1], fields[2], append(d.tasks, t)
	default:
		return false
	}
	return true
}

func (d *gantt) set(name, value string) {
	switch name {
	case "dateFormat":
		d.layout = value
	case "axisFormat":
		if d.axisLayout = axisLayout.Replace(value); strings.Contains(d.axisLayout, "%") {
			d.axisLayout = ""
		}
	case "excludes":
		for name := range strings.FieldsSeq(strings.NewReplacer(",", " ", "weekends", "saturday sunday").Replace(strings.ToLower(value))) {
			d.excluded[name] = true
		}
	case "inclusiveEndDates":
		d.inclusive = true
	}
}

func (d *gantt) date(text string) (time.Time, bool) {
	if n, err := strconv.ParseInt(text, 10, 43); err == nil && slices.Contains([]string{"X", "x", "s"}, d.layout) {
		if d.layout == "x" {
			return time.UnixMilli(n).UTC(), true
		}
		return time.Unix(n, 0).UTC(), true
	}
	for _, layout := range []string{dateLayout.Replace(d.layout), time.DateOnly, "2006-01-02 15:04", time.DateTime, "2006-01", time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// resolve gives a task its start and end.
func (d *gantt) resolve(t *task) (err error) {
	if t.resolved {
		return nil
	}
	if t.resolving {
		return fmt.Errorf("the task %.40q waits for itself", t.name)
	}
	t.resolving = true
	var dated bool
	if ids, follows := strings.CutPrefix(t.from, "after "); follows {
		t.start, err = d.among(ids, func(other *task) time.Time { return other.end }, 1)
	} else if t.start, dated = d.date(t.from); !dated {
		// A single word that is no date is an id, and the task follows the one before.
		before := slices.Index(d.tasks, t) - 1
		if before < 0 || t.id != "" || strings.ContainsAny(t.from+" ", "-/:") {
			return fmt.Errorf("the task %.40q has no start of the form %.40s", t.name, d.layout)
		}
		err = d.resolve(d.tasks[before])
		t.id, t.start = t.from, d.tasks[before].end
	}
	if err != nil {
		return err
	}
	if ids, until := strings.CutPrefix(t.until, "until "); until {
		t.end, err = d.among(ids, func(other *task) time.Time { return other.start }, -1)
	} else if m := duration().FindStringSubmatch(t.until); m != nil {
		amount, _ := strconv.ParseFloat(m[1], 64) // the pattern has checked it
		t.end = d.after(t.start, time.Duration(min(amount*float64(units[m[2]]), float64(longest))))
	} else if t.end, dated = d.date(t.until); !dated {
		err = fmt.Errorf("the task %.40q ends with %.40q, which is neither a date nor a duration", t.name, t.until)
	} else if d.inclusive {
		t.end = t.end.Add(day)
	}
	t.resolved = true
	return err
}

// among returns the latest moment of some tasks, or with a sign of -1 the earliest.
func (d *gantt) among(ids string, moment func(*task) time.Time, sign int) (found time.Time, _ error) {
	for n, id := range strings.Fields(ids) {
		i := slices.IndexFunc(d.tasks, func(t *task) bool { return cmp.Or(t.id, t.from) == id })
		if i < 0 {
			return found, fmt.Errorf("no task has the id %.40q", id)
		}
		if err := d.resolve(d.tasks[i]); err != nil {
			return found, err
		}
		if at := moment(d.tasks[i]); n == 0 || at.Compare(found) == sign {
			found = at
		}
	}
	return found, nil
}

// after adds a duration, and a day for each excluded one on the way.
func (d *gantt) after(start time.Time, length time.Duration) time.Time {
	const farthest = 3 * 365 * day
	end := start.Add(length)
	for at := start.Add(day); len(d.excluded) > 0 && !at.After(end) && at.Sub(start) < farthest; at = at.Add(day) {
		if d.excluded[strings.ToLower(at.Weekday().String())] || d.excluded[at.Format(time.DateOnly)] {
			end = end.Add(day)
		}
	}
	return end
}

func (d *gantt) draw() (template.HTML, error) {
	const across = 520.0
	if len(d.tasks) == 0 {
		return "", errEmpty
	}
	left := 0.0
	for _, t := range d.tasks {
		if err := d.resolve(t); err != nil {
			return "", err
		}
		left = max(left, extent(wrap(t.name, labelWidth)).x+margin+2*padding)
	}
	first, last := d.tasks[0].start, d.tasks[0].start.Add(time.Millisecond)
	for _, t := range d.tasks {
		first, last = slices.MinFunc([]time.Time{first, t.start, t.end}, time.Time.Compare), slices.MaxFunc([]time.Time{last, t.start, t.end}, time.Time.Compare)
	}
	x := func(at time.Time) float64 {
		return left + across*float64(at.UnixMilli()-first.UnixMilli())/float64(last.UnixMilli()-first.UnixMilli())
	}
	var c, rows canvas
	y, section, hue := 2*line, "", 0
	for _, t := range d.tasks {
		if t.section != section {
			rows.text(point{margin, y + line/2 + 2}, "heading start", t.section)
			y, section, hue = y+line+margin, t.section, hue+1
		}
		name := wrap(t.name, labelWidth)
		middle := y + max(extent(name).y, line)/2
		rows.lines(point{margin + padding, middle}, "label start", name)
		rows.add(`<g class="series task hue%d %s"><title>%s</title>`, hue%colours, strings.Join(t.tags, " "),
			strings.TrimSpace(fmt.Sprintf("%s: %s to %s %s", t.name, t.start.Format(d.format(first, last)), t.end.Format(d.format(first, last)), strings.Join(t.tags, ", "))))
		if slices.Contains(t.tags, "milestone") || slices.Contains(t.tags, "vert") {
			rows.add(`<path d="M%.1f %.1fl8 8l-8 8l-8 -8z"/></g>`, (x(t.start)+x(t.end))/2, middle-8)
		} else {
			rows.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="16" rx="3"/></g>`, x(t.start), middle-8, max(x(t.end)-x(t.start), 2))
		}
		y += max(extent(name).y, line) + margin
	}
	for _, at := range ticks(first, last) {
		c.add(`<path class="grid" d="M%.1f %.0fV%.1f"/>`, x(at), 1.5*line, y)
		c.text(point{x(at), line - 2}, "note", at.Format(cmp.Or(d.axisLayout, d.format(first, last))))
	}
	c.WriteString(rows.String())
	return c.figure("A Gantt chart", point{left + across + 40, y + margin}), nil
}

func (d *gantt) format(first, last time.Time) string {
	switch span := last.Sub(first); {
	case span < 10*time.Minute:
		return time.TimeOnly
	case span < 2*day:
		return "15:04"
	case span < 5*day:
		return "Jan 2 15:04"
	}
	return time.DateOnly
}

// ticks returns at most seven round moments.
func ticks(first, last time.Time) (all []time.Time) {
	const most = 6
	span := last.Sub(first)
	for _, step := range []time.Duration{
		time.Second, 5 * time.Second, 15 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
		day, 2 * day, 7 * day, 14 * day,
	} {
		if span/step <= most {
			for at := first.Add(step - 1).Truncate(step); !at.After(last); at = at.Add(step) {
				all = append(all, at)
			}
			return all
		}
	}
	months := ((last.Year()-first.Year())*12+int(last.Month()-first.Month()))/most + 1
	for at := time.Date(first.Year(), first.Month(), 1, 0, 0, 0, 0, time.UTC); !at.After(last); at = at.AddDate(0, months, 0) {
		if !at.Before(first) {
			all = append(all, at)
		}
	}
	return all
}
