package projections

import (
	"regexp"
	"strings"
	"unicode"
)

// Words returns the patterns for `~ ALL` that find each word of a query in any
// letter case. ILIKE would fold only ASCII in a database with the C locale.
func Words(query string) []string {
	patterns := []string{}
	for word := range strings.FieldsSeq(query) {
		var pattern strings.Builder
		for _, c := range word {
			cases := string(c)
			for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
				cases += string(other)
			}
			if cases == string(c) {
				pattern.WriteString(regexp.QuoteMeta(cases))
			} else {
				pattern.WriteString("[" + cases + "]")
			}
		}
		patterns = append(patterns, pattern.String())
	}
	return patterns
}
