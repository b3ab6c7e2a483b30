package console

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/wardroom-mcp/wardroom/cmd/internal/console/markup"
	"github.com/wardroom-mcp/wardroom/commands/changes"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/review"
	"github.com/wardroom-mcp/wardroom/domain/run"
)

// pageRows bounds the lines of a page's diffs. A file past that is opened by itself.
const pageRows = 4000

// changeDiff is one head of a change, with the findings on it.
type changeDiff struct {
	Head           string
	Files          []shownFile
	Added, Removed int
	// Elsewhere are the findings that stand beside no line of the diff.
	Elsewhere []finding
	Truncated bool
	// Trouble says why there is no diff.
	Trouble error
}

type shownFile struct {
	*markup.File
	// Rows is empty if the file is Folded.
	Rows     template.HTML
	Folded   bool
	Findings int
}

// Stat shows the lines that it adds and removes.
func (d changeDiff) Stat() template.HTML { return markup.Stat(d.Added, d.Removed) }

// ChangeDiff returns the head that the page's address names, or the latest.
func (v *visit) ChangeDiff(c change.Change) (d changeDiff, err error) {
	d.Head = cmp.Or(v.Query("head"), c.Head)
	patch, err := ask[changes.Diff](v, "change.diff", "id", c.ID, "head", d.Head)
	if d.Trouble, err = refusalIn(err); err != nil {
		return d, err
	}
	if d.Elsewhere, err = v.findingsAt(c, d.Head); err != nil {
		return d, err
	}
	d.Truncated = patch.Truncated
	room, only := pageRows, v.Query("file")
	for _, file := range markup.ParsePatch(patch.Document) {
		d.Added, d.Removed = d.Added+file.Added, d.Removed+file.Removed
		shown := shownFile{File: file, Folded: file.Name != only && (only != "" || len(file.Lines) > room)}
		if !shown.Folded {
			room -= len(file.Lines)
			if d.Elsewhere, err = v.annotate(&shown, d.Elsewhere); err != nil {
				return d, err
			}
		}
		d.Files = append(d.Files, shown)
	}
	return d, nil
}

// refusalIn parts a refusal, which a page shows in place of a section, from a failure.
func refusalIn(err error) (refusal, failure error) {
	if refused, is := errors.AsType[*es.Error](err); is {
		return refused, nil
	}
	return nil, err
}

// findingsAt returns those that were made on a head. The latest head also has all that are still live.
func (v *visit) findingsAt(c change.Change, head string) (all []finding, _ error) {
	var checked []string
	for _, a := range c.Attempts {
		for _, check := range a.Checks {
			if a.Head == head {
				checked = append(checked, check.Commit)
			}
		}
	}
	for _, space := range c.ReviewSpaces() {
		r, err := ask[review.Review](v, "review.show", "id", space)
		if errors.Is(err, es.ErrNotFound) {
			continue // it is about to be requested
		} else if err != nil {
			return nil, err
		}
		found, err := v.Findings(r)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(found, func(f finding) bool { return !f.about(checked) && (head != c.Head || !f.Live()) })...)
	}
	return all, nil
}

// annotate renders a file with the findings that belong beside its lines, and returns the others.
func (v *visit) annotate(file *shownFile, findings []finding) (others []finding, _ error) {
	below := map[int]template.HTML{}
	for _, f := range findings {
		at := f.placeIn(file.File)
		if f.Inline = at >= 0; !f.Inline {
			others = append(others, f)
			continue
		}
		card, err := render("finding", v.With(f))
		if err != nil {
			return nil, err
		}
		if below[at] += card; f.Live() {
			file.Findings++
		}
	}
	file.Rows = file.Table(below)
	return others, nil
}

// runLog is what a run committed to one repo.
type runLog struct {
	changes.Log
	Trouble error
}

// Committed returns the commits that a run left in a working copy.
func (v *visit) Committed(c run.Copy) (l runLog, err error) {
	l.Log, err = ask[changes.Log](v, "change.commits", "id", c.Change, "head", c.Head)
	l.Trouble, err = refusalIn(err)
	return l, err
}

// away is the period that the first page reports on.
type away struct {
	Since time.Time
	// Days is zero if it began when the visitor last left. Known says that such a time is known.
	Days  int
	Known bool
}

// Away takes the days that the address asks for, else the time that away.js has noted, else one day.
func (v *visit) Away() (a away) {
	if cookie, err := v.request.Cookie("wardroom_away"); err == nil {
		seconds, err := strconv.ParseUint(cookie.Value, 10, 32)
		a.Since, a.Known = time.Unix(int64(seconds), 0).UTC(), err == nil
	}
	if days, err := strconv.Atoi(v.Query("days")); err == nil || !a.Known {
		a.Days = min(max(days, 1), 365)
		a.Since = time.Now().UTC().AddDate(0, 0, -a.Days)
	}
	return a
}

// count puts a number before a noun, in its plural if need be.
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// sentence gives a reason, or a refusal without its code, a capital. One that does not end in a quotation, such as a path, also gets a full stop.
func sentence(reason any) string {
	said := fmt.Sprint(reason)
	if refusal, is := reason.(*es.Error); is {
		said = refusal.Message
	}
	letters := []rune(strings.TrimSpace(said))
	if len(letters) == 0 {
		return ""
	}
	if letters[0] = unicode.ToUpper(letters[0]); !unicode.IsPunct(letters[len(letters)-1]) && !strings.ContainsAny(said, ":\n") {
		letters = append(letters, '.')
	}
	return string(letters)
}
