package markup

import (
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
)

// maxRows bounds a table, since a row takes a hundred bytes to show a line of one.
const maxRows = 20_000

// Diff shows a patch, each file under its name.
func Diff(patch string) template.HTML {
	if strings.Count(patch, "\n") > maxRows {
		return Code(patch, "", 0)
	}
	var out strings.Builder
	for _, f := range ParsePatch(patch) {
		out.WriteString(`<div class="file">`)
		if f.Name != "" {
			out.WriteString(`<header>` + string(f.Heading()) + `</header>`)
		}
		out.WriteString(string(f.Table(nil)) + `</div>`)
	}
	return template.HTML(out.String())
}

// Heading has the file's name and what happened to it.
func (f *File) Heading() template.HTML {
	name := spelled(f.Name)
	if f.OldName != "" {
		name = spelled(f.OldName) + " → " + name
	}
	html := `<b class="path">` + name + `</b>`
	for _, tag := range f.Tags {
		html += `<span class="tag">` + spelled(tag) + `</span>`
	}
	return template.HTML(html) + Stat(f.Added, f.Removed)
}

// Stat shows how many lines were added and removed.
func Stat(added, removed int) template.HTML {
	if added+removed == 0 {
		return ""
	}
	return template.HTML(fmt.Sprintf(`<span class="stat"><ins>+%d</ins> <del>−%d</del></span>`, added, removed))
}

// Table shows the file's lines. Below has what goes under some of them, by their index.
func (f *File) Table(below map[int]template.HTML) template.HTML {
	lines := f.Lines[:min(len(f.Lines), maxRows)]
	if len(lines) == 0 {
		return ""
	}
	code := colourHunks(lines, f.Name)
	partners := pair(lines)
	var out strings.Builder
	out.WriteString(`<table class="code diff"><tbody>`)
	for i, line := range lines {
		fmt.Fprintf(&out, `<tr class="%s"><td class="gutter">%s</td><td class="gutter">%s</td><td>`, line.Kind, number(line.Old), number(line.New))
		if other, paired := partners[i]; paired {
			writeChanged(&out, code[i], code[other].text)
		} else {
			code[i].write(&out, spelled)
		}
		out.WriteString(`</td></tr>`)
		if html := below[i]; html != "" {
			out.WriteString(`<tr class="below"><td colspan="3">` + string(html) + `</td></tr>`)
		}
	}
	if more := len(f.Lines) - len(lines); more > 0 {
		fmt.Fprintf(&out, `<tr class="remark"><td colspan="3">%d more lines are left out.</td></tr>`, more)
	}
	return template.HTML(out.String() + `</tbody></table>`)
}

func number(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// spelled escapes code, and spells out the characters that could hide or reorder it.
func spelled(text string) string {
	var out strings.Builder
	_, _ = terminal.Safe(&out).Write([]byte(text)) // a Builder does not fail
	return template.HTMLEscapeString(out.String())
}

// colourHunks highlights each run of code by itself. A carriage return shows only in a file that has both kinds of line end.
func colourHunks(lines []Line, name string) (code []coloured) {
	mixed := slices.ContainsFunc(lines, func(l Line) bool { return l.Kind != Remark && !strings.HasSuffix(l.Text, "\r") })
	for len(lines) > 0 {
		length, language := slices.IndexFunc(lines, func(l Line) bool { return l.Kind == Remark }), name
		if length == 0 {
			length, language = 1, ""
		} else if length < 0 {
			length = len(lines)
		}
		var texts []string
		for _, l := range lines[:length] {
			if !mixed {
				l.Text = strings.TrimSuffix(l.Text, "\r")
			}
			texts = append(texts, l.Text)
		}
		code, lines = append(code, colouredLines(strings.Join(texts, "\n"), language)...), lines[length:]
	}
	return code
}

// pair matches the lines of each block of removals with those of an equally long block of additions that follows it.
func pair(lines []Line) map[int]int {
	partners := map[int]int{}
	run := func(from int, kind Kind) (n int) {
		for from+n < len(lines) && lines[from+n].Kind == kind {
			n++
		}
		return n
	}
	for i := 0; i < len(lines); {
		removed := run(i, Removed)
		if removed > 0 && run(i+removed, Added) == removed {
			for n := i; n < i+removed; n++ {
				partners[n], partners[n+removed] = n+removed, n
			}
		}
		i += max(removed, 1)
	}
	return partners
}

// writeChanged marks the words between what a line shares with its partner at each end.
func writeChanged(out *strings.Builder, line coloured, other string) {
	text, from, shared := line.text, 0, 0
	for from < min(len(text), len(other)) && text[from] == other[from] {
		from++
	}
	for from+shared < min(len(text), len(other)) && text[len(text)-1-shared] == other[len(other)-1-shared] {
		shared++
	}
	inWord := func(i int) bool {
		return 0 <= i && i < len(text) && (text[i] >= utf8.RuneSelf || unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	to := len(text) - shared
	for inWord(from-1) && inWord(from) {
		from--
	}
	for inWord(to-1) && inWord(to) {
		to++
	}
	if from == to || strings.TrimSpace(text[:from]+text[to:]) == "" {
		line.write(out, spelled)
		return
	}
	line.slice(0, from).write(out, spelled)
	out.WriteString("<mark>")
	line.slice(from, to).write(out, spelled)
	out.WriteString("</mark>")
	line.slice(to, len(text)).write(out, spelled)
}
