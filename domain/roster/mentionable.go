package roster

import (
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
	for at, c := range text {
		if before, _ := utf8.DecodeLastRuneInString(text[:at]); c != '@' || inWord(before) {
			continue
		}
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
