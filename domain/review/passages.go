package review

import (
	"regexp"
	"strings"
)

// Passage is a stretch of prose, or what one fence holds.
type Passage struct {
	Text     string
	Code     bool
	Language string
}

var (
	opening  = regexp.MustCompile("^ {0,3}(`{3,}|~{3,})\\s*([\\w+#-]*)[^`]*$")
	newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// Passages splits Markdown at its fences. One that is never closed runs to the end.
func Passages(markdown string) (all []Passage) {
	var current Passage
	var lines []string
	var fence string
	flush := func(next Passage) {
		if current.Text = strings.Join(lines, "\n"); current.Text != "" {
			all = append(all, current)
		}
		current, lines = next, nil
	}
	for line := range strings.SplitSeq(newlines.Replace(markdown), "\n") {
		bare, opened := strings.TrimSpace(line), opening.FindStringSubmatch(line)
		switch {
		case current.Code && strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]) == "":
			flush(Passage{})
		case !current.Code && opened != nil:
			fence = opened[1]
			flush(Passage{Code: true, Language: opened[2]})
		default:
			lines = append(lines, line)
		}
	}
	flush(Passage{})
	return all
}
