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
	var out strings.Builder
	for i, line := range colouredLines(strings.TrimSuffix(source, "\n"), language) {
		if i > 0 {
			out.WriteByte('\n')
		}
		if first > 0 {
			fmt.Fprintf(&out, `<span class="gutter">%d</span>`, first+i)
		}
		line.write(&out, template.HTMLEscapeString)
	}
	return template.HTML(`<pre class="code" tabindex="0">` + out.String() + `</pre>`)
}

// coloured is text with a colour for each of its bytes.
type coloured struct {
	text    string
	colours []colour
}

func colouredLines(source, language string) (lines []coloured) {
	source = strings.ToValidUTF8(source, "\uFFFD")
	colours := shared.colours(source, language)
	for line := range strings.SplitSeq(source, "\n") {
		lines, colours = append(lines, coloured{line, colours[:len(line)]}), colours[min(len(line)+1, len(colours)):]
	}
	return lines
}

func (c coloured) slice(from, to int) coloured { return coloured{c.text[from:to], c.colours[from:to]} }

func (c coloured) write(out *strings.Builder, escape func(string) string) {
	for from, to := 0, 0; from < len(c.text); from = to {
		for to < len(c.text) && c.colours[to] == c.colours[from] {
			to++
		}
		if class := classes[c.colours[from]]; class != "" {
			out.WriteString(`<span class="` + class + `">` + escape(c.text[from:to]) + `</span>`)
		} else {
			out.WriteString(escape(c.text[from:to]))
		}
	}
}
