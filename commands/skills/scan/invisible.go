package scan

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wardroom-mcp/wardroom/domain/skill"
)

// joining are the scripts whose spelling needs joiners and direction marks.
var joining = []*unicode.RangeTable{
	unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya,
	unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala, unicode.Myanmar, unicode.Khmer,
}

// flags drops the only three emoji that are spelt with tag characters.
var flags = strings.NewReplacer(flag("gbeng"), "", flag("gbsct"), "", flag("gbwls"), "")

func flag(region string) string {
	return "\U0001F3F4" + strings.Map(func(r rune) rune { return 0xE0000 + r }, region) + "\U000E007F"
}

func emoji(r rune) bool {
	return r > unicode.MaxASCII && unicode.IsSymbol(r) || r >= 0x1F000 && r <= 0x1FAFF || strings.ContainsRune("‼⁉ℹ〰〽", r)
}

// hidden reports whether r shows nothing and has no business between its neighbours.
func hidden(before, r, after rune) bool {
	switch r {
	case '\uFE0E', '\uFE0F':
		return !emoji(before) && after != '\u20E3' // a keycap
	case '\u200C', '\u200D', '\u200E', '\u200F':
		inEmoji := r == '\u200D' && (emoji(before) || before == '\uFE0F') && emoji(after)
		return !inEmoji && !unicode.In(before, joining...) && !unicode.In(after, joining...)
	}
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

func invisible(text string) (findings []skill.Finding) {
	text = flags.Replace(text)
	found, previous := map[string]bool{}, rune(0)
	for i, r := range text {
		before := previous
		if previous = r; r <= unicode.MaxASCII {
			continue
		}
		after, _ := utf8.DecodeRuneInString(text[min(i+utf8.RuneLen(r), len(text)):])
		rule := "zero_width_chars"
		if r >= '\u202A' && r <= '\u202E' || r >= '\u2066' && r <= '\u2069' {
			rule = "bidi_override"
		}
		if !found[rule] && hidden(before, r, after) {
			found[rule] = true
			findings = append(findings, lineAt(text, i).finding(rule, skill.Quarantine, fmt.Sprintf("holds the invisible character %U", r)))
		}
	}
	return findings
}
