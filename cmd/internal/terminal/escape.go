// Package terminal prints for people, and keeps agents' text from acting on
// their terminal.
package terminal

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Safe wraps w so that nothing written to it can move the cursor, reorder text
// or hide in it. Line breaks and tabs pass, so put untrusted text through Line
// too. The escapes are JSON's, so JSON keeps its value. A write must not end
// inside a character.
func Safe(w io.Writer) io.Writer { return safeWriter{w} }

type safeWriter struct{ w io.Writer }

func (s safeWriter) Write(p []byte) (int, error) {
	if _, err := io.WriteString(s.w, escape(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Line escapes text so that it stays on its line and in its column.
func Line(text string) string { return layout.Replace(escape(text)) }

var layout = strings.NewReplacer("\n", `\n`, "\t", `\t`)

func escape(text string) string {
	var out strings.Builder
	for _, r := range text { // a byte that is not UTF-8 arrives as U+FFFD
		if !hidden(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func hidden(r rune) bool {
	const emojiStyle = 0xFE0F
	switch {
	case ' ' <= r && r <= '~', r == '\n', r == '\t', r == emojiStyle:
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
