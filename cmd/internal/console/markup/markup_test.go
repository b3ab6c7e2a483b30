package markup

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"a **b** Vec<T> c":                   "<p>a <strong>b</strong> Vec&lt;T&gt; c</p>",
		"<script>\nx()\n</script>":           "<pre>&lt;script&gt;\nx()\n&lt;/script&gt;</pre>",
		"[a](javascript:x())":                "<p>a</p>",
		"[a](/signout)":                      "<p>a</p>",
		"![cat](https://example.com/c.png)":  `<p><a href="https://example.com/c.png" rel="noreferrer noopener" target="_blank">Image: cat</a></p>`,
		"|a|\n|-:|\n|1|":                     `<td align="right">1</td>`,
		"```go\nreturn \"<b>\"\n```":         `<span class="keyword">return</span> <span class="string">&#34;&lt;b&gt;&#34;</span>`,
		"```mermaid\ngraph TD\na --> b\n```": "<svg",
		"```mermaid\ngantt\n<b>\n```\n":      `because line 2 is not understood: &lt;b&gt;</p><pre class="code" tabindex="0">gantt` + "\n&lt;b&gt;</pre>",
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

func TestSlowCodeIsPlainAndCostsItsTimeOnce(t *testing.T) {
	now, lexed := time.Now(), 0
	h := newHighlighter(func() time.Time { lexed++; now = now.Add(10 * time.Millisecond); return now })
	plain := func(source string) bool { return slices.Max(h.colours(source, "go")) == 0 }
	slow := strings.Repeat("return 1\n", 1000)
	assert.False(t, plain("return 1"))
	assert.True(t, plain(slow))
	lexed = 0
	assert.True(t, plain(slow))
	assert.Zero(t, lexed, "what was too slow is remembered")

	for i := range 1000 {
		plain(fmt.Sprint(slow, i))
	}
	assert.True(t, plain("return 2"), "many slow texts use up the time that all share")
	assert.False(t, plain("return 1"), "what is known costs none")
	now = now.Add(time.Minute)
	assert.False(t, plain("return 2"))
}

func TestAPatchIsReadByFile(t *testing.T) {
	for patch, want := range map[string]string{
		"diff --git a/a b.go b/a b.go\nindex 1..2 100644\n--- a/a b.go\t\n+++ b/a b.go\t\n@@ -1,2 +1,2 @@\n--- x\n+++ y\n same\n" +
			"diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new\n": "[a b.go  +1 -1 []] [new old +0 -0 []]",
		"diff --git a/x b/x\ndeleted file mode 100644\n--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n":     "[x  +0 -1 [Deleted]]",
		"diff --git a/p.png b/p.png\nnew file mode 100755\nBinary files /dev/null and b/p.png differ\n": "[p.png  +0 -0 [New, executable Binary]]",
		"diff --git \"a/\\tx\" \"b/\\tx\"\nold mode 100644\nnew mode 100755\n":                          "[\tx  +0 -0 [Mode 100755]]",
		"--- a/one\n+++ b/one\n@@ -1,9 +1,9 @@\n-a\n+b\n--- a/two\n+++ b/two\n@@\n+c\n":                 "[one  +1 -1 []] [two  +1 -0 []]",
		"--- a/one\n+++ b/one\n@@ -1 +1 @@\n--- a\n+++ b\n@@ -5 +5 @@\n-c\n+d\n":                        "[one  +2 -2 []]",
		"-a\n+b\n": "[  +1 -1 []]",
	} {
		var got []string
		for _, f := range ParsePatch(patch) {
			got = append(got, fmt.Sprintf("[%s %s +%d -%d %v]", f.Name, f.OldName, f.Added, f.Removed, f.Tags))
		}
		assert.Equal(t, want, strings.Join(got, " "), patch)
	}
	shown := Diff("Why\n--- a/f\n+++ b/f\n@@ -7 +9 @@\n-pay <1> now\n+pay <2\u202e> now\n")
	assert.Contains(t, shown, "Why")
	assert.Contains(t, shown, `<tr class="added"><td class="gutter"></td><td class="gutter">9</td><td>pay &lt;<mark>2\u202e</mark>&gt; now</td></tr>`)
}

func FuzzDiff(f *testing.F) {
	f.Add("diff --git a/x.go b/x.go\n--- a/x.go\n+++ b/x.go\n@@ -1 +1 @@\n-é\r\n+è\xff\n\\ No newline\n")
	f.Fuzz(func(t *testing.T, patch string) { assert.NotContains(t, Diff(patch+"<script>"), "<script>") })
}
