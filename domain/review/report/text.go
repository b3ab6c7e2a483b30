// Package report writes a review as Markdown and as SARIF. Whatever an agent
// wrote stays text: it opens no tag, closes no fence and notifies nobody.
package report

import (
	"regexp"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/review"
)

var (
	// A zero-width space keeps GitHub from reading a mention.
	escapes = []string{"&", "&amp;", "<", "&lt;", "@", "@\u200b", `\`, `\\`, "`", "\\`", "~", `\~`, "[", `\[`, "|", `\|`}
	inert   = strings.NewReplacer(escapes...)
	literal = strings.NewReplacer(append([]string{"*", `\*`, "_", `\_`}, escapes...)...)

	span      = regexp.MustCompile("`[^`\n]+`")
	reference = regexp.MustCompile(`#(\d)`)
	ticks     = regexp.MustCompile("`+")
)

// prose keeps an agent's emphasis, lists and code, and nothing else of its Markdown.
func prose(text string) string {
	var parts []string
	for _, p := range review.Passages(text) {
		switch {
		case !p.Code:
			parts = append(parts, inline(p.Text))
		case strings.HasPrefix(strings.ToLower(p.Language), "suggestion"):
			parts = append(parts, fenced("", p.Text))
		default:
			parts = append(parts, fenced(p.Language, p.Text))
		}
	}
	return strings.Join(parts, "\n\n")
}

func inline(text string) string {
	var out strings.Builder
	plain := func(s string) { out.WriteString(reference.ReplaceAllString(inert.Replace(s), "#\u200b$1")) }
	done := 0
	for _, at := range span.FindAllStringIndex(text, -1) {
		if plain(text[done:at[0]]); at[0] == done && done > 0 {
			out.WriteByte(' ') // two spans that touch would make a longer run of backticks
		}
		out.WriteString(code(text[at[0]+1 : at[1]-1]))
		done = at[1]
	}
	plain(text[done:])
	return out.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func line(text string) string { return inline(oneLine(text)) }

// code trusts backticks only with text that is harmless should they fail to pair.
func code(text string) string {
	if text = oneLine(text); strings.ContainsAny(text, "`<@[") {
		return "<code>" + literal.Replace(text) + "</code>"
	}
	return "`" + text + "`"
}

// fenced uses a fence longer than any in the text.
func fenced(language, text string) string {
	fence := "```"
	for _, run := range ticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}

func collapsed(title, body string) string {
	return "<details>\n<summary>" + title + "</summary>\n\n" + body + "\n\n</details>"
}

// fit joins whole blocks within limit bytes, since a block that was cut could leave a fence open.
func fit(limit int, blocks ...string) string {
	const omission = "_Some of this review did not fit here; `wardroom review report` prints all of it._"
	var kept []string
	room, cut := limit-len(omission), false
	for _, block := range blocks {
		if size := len(block) + 2; size > room {
			cut = true
		} else if block != "" {
			kept, room = append(kept, block), room-size
		}
	}
	if cut {
		kept = append(kept, omission)
	}
	return strings.Join(kept, "\n\n")
}
