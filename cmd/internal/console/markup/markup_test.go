package markup

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"a **b** Vec<T> c":                    "<p>a <strong>b</strong> Vec&lt;T&gt; c</p>",
		"<script>\nx()\n</script>":            "<pre>&lt;script&gt;\nx()\n&lt;/script&gt;</pre>",
		"[a](javascript:x())":                 "<p>a</p>",
		"[a](/signout)":                       "<p>a</p>",
		"![cat](https://example.com/c.png)":   `<p><a href="https://example.com/c.png" rel="noreferrer noopener" target="_blank">Image: cat</a></p>`,
		"|a|\n|-:|\n|1|":                      `<td align="right">1</td>`,
		"```go\nreturn \"<b>\"\n```":          `<span class="keyword">return</span> <span class="string">&#34;&lt;b&gt;&#34;</span>`,
		"```mermaid\ngraph TD\na --> b\n```":  "<svg",
		"```mermaid\ngantt\ntitle <b>\n```\n": `<div class="prose"><pre class="code" tabindex="0">gantt` + "\ntitle &lt;b&gt;</pre>",
	} {
		assert.Contains(t, Markdown(source), want)
	}
}

func TestATableOfMissingCellsStaysText(t *testing.T) {
	head := strings.Repeat("|a", 100) + "|\n" + strings.Repeat("|-", 100) + "|\n"
	assert.NotContains(t, Markdown(head+strings.Repeat("b\n", 100)), "<table>")
	assert.Contains(t, Markdown(head+strings.Repeat(strings.Repeat("|b", 100)+"|\n", 100)), "<table>")
}

func TestCodeKnowsALanguageByNameOrFile(t *testing.T) {
	for _, language := range []string{"Go", "golang", "pay/pay.go", "py", "lib.rs"} {
		assert.Contains(t, Code("return 1", language, 0), `class="keyword"`, language)
	}
	assert.NotContains(t, Code("return 1", "nothing-known", 0), "<span")
}

func TestDiffMarksLines(t *testing.T) {
	assert.EqualValues(t, `<pre class="code diff" tabindex="0"><span class="hunk">@@ -1 +1 @@`+"\n"+
		`</span><span class="removed">-a`+"\n"+`</span><span class="added">+&lt;b&gt;`+"\n</span></pre>",
		Diff("diff x y\n--- x\n+++ y\n@@ -1 +1 @@\n-a\n+<b>\n"))
}
