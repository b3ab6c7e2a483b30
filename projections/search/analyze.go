package search

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// maxWordBytes fits a SHA-512 in hex. A longer word is found by its start.
const maxWordBytes = 128

type tokenKind int

const (
	// plain is a word, or one part of an identifier.
	plain tokenKind = iota
	// joined is a whole identifier without its connectors, so that max_retries,
	// maxRetries and --max-retries are one term.
	joined
	// pair is two neighbouring characters of a script without spaces.
	pair
	// inner is one such character among others. Only a query of one looks for it.
	inner
	// symbol is an operator or emoji that stands alone.
	symbol
)

type token struct {
	text string
	kind tokenKind
}

const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー`

var (
	unspacedRun = regexp.MustCompile(`[` + unspaced + `]+`)
	identifier  = regexp.MustCompile(`[\pL\pN\pM]+(?:[._'-]+[\pL\pN\pM]+)*(?:\+\+|#)?`)
	fold        = cases.Fold()

	stopWords = sync.OnceValue(func() analysis.TokenMap {
		words := analysis.NewTokenMap()
		_ = words.LoadBytes(en.EnglishStopWords) // a constant list
		return words
	})
)

func tokenize(text string) (tokens []token) {
	for chunk := range strings.FieldsSeq(unaccent(text)) {
		before := len(tokens)
		if !isASCII(chunk) {
			chunk = unspacedRun.ReplaceAllStringFunc(chunk, func(run string) string {
				tokens = appendGrams(tokens, run)
				return " "
			})
		}
		for _, name := range identifier.FindAllString(chunk, -1) {
			tokens = appendIdentifier(tokens, name)
		}
		if bare := strings.Trim(chunk, "`'\",;()"); len(tokens) == before && bare != "" {
			tokens = append(tokens, token{clip(bare), symbol})
		}
	}
	return tokens
}

func isASCII(s string) bool { return utf8.RuneCountInString(s) == len(s) }

// unaccent drops the marks that writers often leave out: accents, and Hebrew
// and Arabic vowel points. Those of other scripts are part of the spelling.
func unaccent(text string) string {
	if isASCII(text) {
		return text
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case r >= 0x300 && r <= 0x65f && unicode.Is(unicode.Mn, r), unicode.Is(unicode.Variation_Selector, r):
			return -1
		case r == '’':
			return '\''
		}
		return r
	}, norm.NFKD.String(text)))
}

func appendGrams(tokens []token, run string) []token {
	runes := []rune(run)
	if len(runes) == 1 {
		return append(tokens, token{run, pair})
	}
	for i, r := range runes {
		if tokens = append(tokens, token{string(r), inner}); i > 0 {
			tokens = append(tokens, token{string(runes[i-1 : i+1]), pair})
		}
	}
	return tokens
}

func appendIdentifier(tokens []token, name string) []token {
	name = strings.TrimSuffix(name, "'s")
	if lower := fold.String(name); stopWords()[lower] {
		return append(tokens, token{lower, plain}) // keeps "don't" whole
	}
	var whole string
	pieces := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("._'-", r) })
	for _, piece := range pieces {
		parts := humps(piece)
		for _, part := range parts {
			tokens = append(tokens, token{clip(fold.String(part)), plain})
		}
		if piece = fold.String(piece); len(parts) > 1 {
			tokens = append(tokens, token{clip(piece), joined})
		}
		if whole != "" && isDigit(whole[len(whole)-1]) && isDigit(piece[0]) {
			whole += "." // 1.23 is not 12.3
		}
		whole = clip(whole + piece)
	}
	if len(pieces) > 1 {
		if tokens = append(tokens, token{whole, joined}); whole[0] == 'v' && isDigit(whole[1]) {
			tokens = append(tokens, token{whole[1:], joined}) // v1.2 is 1.2
		}
	}
	return tokens
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

// humps splits parseHTTPReply into parse, HTTP and Reply, and leaves URLs whole.
func humps(word string) (parts []string) {
	runes, start := []rune(word), 0
	for i := 1; i < len(runes); i++ {
		lowerNext := i+1 < len(runes) && unicode.IsLower(runes[i+1]) && (i+2 < len(runes) || runes[i+1] != 's')
		if unicode.IsUpper(runes[i]) && (unicode.IsLower(runes[i-1]) || lowerNext) {
			parts, start = append(parts, string(runes[start:i])), i
		}
	}
	return append(parts, string(runes[start:]))
}

func clip(word string) string {
	if len(word) <= maxWordBytes {
		return word
	}
	return strings.ToValidUTF8(word[:maxWordBytes], "")
}

func stem(word string) string {
	if len(word) < 4 || !isASCII(word) {
		return word
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// spelled marks a term that is a word as written. Such terms are never scored:
// they let a prefix that is longer than the stem ("configurat") find the stem.
const spelled = "\x01"

// terms returns what a document is indexed under. The title counts twice.
func terms(d Doc) (all []string) {
	for _, t := range tokenize(d.Title + "\n" + d.Title + "\n" + d.Text) {
		stemmed := stem(t.text)
		if all = append(all, stemmed); stemmed != t.text {
			all = append(all, t.text+spelled)
		}
	}
	return all
}

// queryTokens leaves out stop words and stray symbols, unless the query has nothing else.
func queryTokens(text string) []token {
	var strong, weak []token
	seen := map[string]bool{}
	for _, t := range tokenize(text) {
		if t.kind == inner || seen[stem(t.text)] {
			continue
		}
		seen[stem(t.text)] = true
		if stopWords()[t.text] || t.kind == symbol && len(t.text) == 1 {
			weak = append(weak, t)
		} else {
			strong = append(strong, t)
		}
	}
	if strong == nil {
		return weak
	}
	return strong
}
