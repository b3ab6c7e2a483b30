package markup

import (
	"fmt"
	"html/template"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// maxHighlighted bounds the work of a lexer, whose expressions backtrack.
const maxHighlighted = 32 << 10

// classes are the stylesheet's, by a token's category.
var classes = map[chroma.TokenType]string{
	chroma.Keyword: "keyword", chroma.Comment: "comment", chroma.LiteralString: "string", chroma.LiteralNumber: "number",
	chroma.NameFunction: "function", chroma.NameTag: "function",
}

// languages holds each name, alias and extension. lexers.Get takes milliseconds
// for all but the first two, and one text can have thousands of fences.
var languages = sync.OnceValue(func() map[string]func() chroma.Lexer {
	all := map[string]func() chroma.Lexer{}
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		config := lexer.Config()
		for _, pattern := range slices.Concat([]string{config.Name}, config.Aliases, config.Filenames) {
			name := strings.TrimPrefix(pattern, "*.")
			all[strings.ToLower(name)] = sync.OnceValue(func() chroma.Lexer { return lexers.Get(name) })
		}
	}
	return all
})

func lexerFor(language string) chroma.Lexer {
	name := strings.ToLower(path.Base(language))
	for _, key := range []string{name, strings.TrimPrefix(path.Ext(name), ".")} {
		if find := languages()[key]; find != nil {
			return find()
		}
	}
	return nil
}

// Code highlights source in a language, or in that of a file name. It
// numbers its lines from first unless that is zero.
func Code(source, language string, first int) template.HTML {
	source = strings.TrimSuffix(source, "\n")
	tokens := []chroma.Token{{Type: chroma.Text, Value: source}}
	if language != "" && len(source) <= maxHighlighted {
		if lexer := lexerFor(language); lexer != nil {
			if lexed, err := chroma.Tokenise(chroma.Coalesce(lexer), nil, source); err == nil {
				tokens = lexed
			}
		}
	}
	var out strings.Builder
	for i, line := range chroma.SplitTokensIntoLines(tokens) {
		if first > 0 {
			fmt.Fprintf(&out, `<span class="gutter">%d</span>`, first+i)
		}
		for _, token := range line {
			span(&out, classOf(token.Type), token.Value)
		}
	}
	return template.HTML(`<pre class="code" tabindex="0">` + out.String() + `</pre>`)
}

func classOf(t chroma.TokenType) string {
	for _, kind := range []chroma.TokenType{t, t.SubCategory(), t.Category()} {
		if class := classes[kind]; class != "" {
			return class
		}
	}
	return ""
}

// Diff colours a unified diff, without the lines that name its two sides.
func Diff(unified string) template.HTML {
	if hunk := strings.Index(unified, "\n@@"); hunk >= 0 && strings.HasPrefix(unified, "diff ") {
		unified = unified[hunk+1:]
	}
	var out strings.Builder
	for line := range strings.Lines(unified) {
		span(&out, map[byte]string{'+': "added", '-': "removed", '@': "hunk"}[line[0]], line)
	}
	return template.HTML(`<pre class="code diff" tabindex="0">` + out.String() + `</pre>`)
}

func span(out *strings.Builder, class, text string) {
	if text = template.HTMLEscapeString(text); class != "" {
		text = `<span class="` + class + `">` + text + `</span>`
	}
	out.WriteString(text)
}
