package projections

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzATextThatMatchesHasTheQuerysTerms(f *testing.F) {
	for _, seed := range [][2]string{
		{"The login page", "OGI pag"}, {"Корзина пуста", "КОРЗ"}, {"購入できない", "入"}, {"ſtop at 5 \u212a!", "STOP k!"},
		{"ΟΔΟΣ", "οδος"}, {"a.b(c)\u00a0next", ".b( NEXT"}, {"short", "s"},
	} {
		f.Add(seed[0], seed[1])
	}
	split := func(terms string) []string {
		return strings.FieldsFunc(terms, func(c rune) bool { return strings.ContainsRune("{,}", c) })
	}
	f.Fuzz(func(t *testing.T, text, query string) {
		if !utf8.ValidString(text) || !utf8.ValidString(query) {
			t.Skip("the gate refuses it")
		}
		for _, word := range Words(query) {
			if !regexp.MustCompile(word).MatchString(text) {
				t.Skip("it does not match")
			}
		}
		require.Subset(t, split(Terms(text)), split(Terms(query)))
	})
}
