package roster

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNameBytes = 100
	maxAtSigns   = 200
)

// Mentionable is Mentioned for a reader without the roster. For each of a text's
// first @ signs it returns every name that could be meant, in lower case.
func Mentionable(text string) (signs []int, names []string) {
	seen := 0
	for at := range atSigns(text) {
		if seen++; seen > maxAtSigns {
			break
		}
		rest := text[at+1:]
		for i, last := range rest {
			_, size := utf8.DecodeRuneInString(rest[i:])
			if i+size > maxNameBytes || unicode.IsControl(last) {
				break
			}
			if name := rest[:i+size]; !unicode.IsSpace(last) && startsWithName(rest, name) {
				signs, names = append(signs, at), append(names, strings.ToLower(name))
			}
		}
	}
	return signs, names
}

var (
	fenceLine = regexp.MustCompile("^[ \t>]*(?:[-*+] +|\\d+[.)] +)?(```+|~~~+)([^`]*)$")
	listItem  = regexp.MustCompile(`^\s*(?:[-*+]|\d+[.)])\s`)
	// notProse matches inline code, an escaped sign, a URL, and the start of an address or a path that ends in a sign.
	notProse = regexp.MustCompile("```.+?```|``.+?``|`[^`]+`|<code>.*?</code>|\\\\@|\\w://[!-~]+|(?:^|[\\s(\"'])[\\w.~/-]*/@|\\w[+=-]@")
)

// atSigns yields the place of each @ that may address somebody: outside Markdown's code, and in no word or address.
func atSigns(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		if !strings.Contains(text, "@") {
			return
		}
		start, fence := 0, ""
		inList, mayIndent := false, false
		for whole := range strings.Lines(text) {
			line := strings.TrimRight(whole, " \t\r\n")
			indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
			switch found := fenceLine.FindStringSubmatch(line); {
			case fence != "":
				if found != nil && found[2] == "" && strings.HasPrefix(found[1], fence) || fence[0] == '`' && strings.HasSuffix(line, fence) && found == nil {
					fence = ""
				}
			case found != nil:
				fence = found[1]
			case line == "" || indented && mayIndent && !inList:
				mayIndent = true
			default:
				inList, mayIndent = listItem.MatchString(line) || inList && indented, false
				if !strings.Contains(line, "@") {
					break
				}
				prose := notProse.ReplaceAllStringFunc(line, func(part string) string { return strings.Repeat(" ", len(part)) })
				for at, c := range prose {
					if before, _ := utf8.DecodeLastRuneInString(line[:at]); c == '@' && !inWord(before) && !yield(start+at) {
						return
					}
				}
			}
			start += len(whole)
		}
	}
}
