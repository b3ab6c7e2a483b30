package draw

import (
	"encoding/xml"
	"errors"
	"html"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// samples have each diagram's texts in drawing order, and its number of lines.
var samples = []struct {
	source, texts string
	edges         int
}{
	{"graph LR\r\n  %% note\r\n  a[One] --> b{Two?} -->|yes| c((Three));\r\n b -- no --> a", "One|Two?|Three|yes|no", 3},
	{"---\ntitle: T\n---\n%%{init: {\n}}%%\nflowchart TD\napi-gw --- db-1[(Orders)] -.-> c\nc == big ==> d & e:::hot\nclassDef hot fill:#f96", "api-gw|Orders|c|d|e|big|big", 4},
	{"flowchart TD\na & b --> c & d\na ~~~ b", "a|b|c|d", 4},
	{"flowchart TD\nsubgraph s[\"Shop [v2]\"]\ndirection LR\na --> b\nend\nc --> s", "a|b|c|Shop [v2]", 2},
	{"graph TD;a[/api/users]-->b[/in/];b-. maybe .->c(\"f(x) #quot;y#quot;<br/>Vec<T>\");c-->c", `/api/users|in|f(x) "y"|Vec<T>|maybe`, 3},
	{"flowchart RL\na@{ shape: cyl, label: \"A, b\" } e1@<--> order\ne1@{ animate: true }", "A, b|order", 1},
	{"stateDiagram-v2\n[*] --> Open\nstate Open {\n[*] --> New\n}\nOpen --> Done: close\nnote right of Done\nfor good\nend note", "New|Done|for good|close|Open", 4},
	{"sequenceDiagram\nautonumber\nactor a as Ada\na->>+web-x: hi\nalt known\nweb-x-->>-a: ho\nelse new\nloop daily\nweb-x-)web-x: think\nend\nend\nNote over a,web-x: done",
		"Ada|Ada|web-x|web-x|1. hi|2. ho|3. think|loop daily|alt known|else new|done", 3},
	{"classDiagram\nclass Cart~T~ {\n<<interface>>\n+List~List~int~~ items\n+total() int\n}\nCart \"1\" *-- \"n\" Item : holds\nItem <|.. Book\nBook : isbn",
		"1|n|+total() int|+List<List<int>> items|Cart<T>|«interface»|Item|isbn|Book|holds", 2},
	{"erDiagram\nUSER ||--o{ LINE-ITEM : \"has many\"\nUSER {\nint id PK \"key\"\ndecimal(10, 2) sum\n}", "int id PK key|decimal(10, 2) sum|USER|LINE-ITEM|has many", 1},
	{"mindmap\n  root((Shop))\n    Pay\n      ::icon(fa fa-book)\n      Cards (all)\n    Ship", "Shop|Pay|Cards (all)|Ship", 3},
	{"timeline\ntitle T\nsection Early\n2024 : One : Two\n: Three\n10:30 : Four", "Early|One|Two|Three|2024|Four|10:30", 0},
	{"gantt\naxisFormat %d\nsection A\nBuild :done, b, 2026-01-01, 3d\nTest :after b, 2d", "01|02|03|04|05|06|A|Build|Test", 0},
}

func TestMermaidIsDrawnWithItsWholeLabels(t *testing.T) {
	texts := regexp.MustCompile(`<text[^>]*>([^<]*)`)
	for _, sample := range samples {
		svg, err := Mermaid(sample.source)
		require.NoError(t, err, sample.source)
		var got []string
		for _, m := range texts.FindAllStringSubmatch(string(svg), -1) {
			got = append(got, strings.Join(strings.Fields(html.UnescapeString(m[1])), " "))
		}
		assert.Equal(t, sample.texts, strings.Join(got, "|"), sample.source)
		assert.Equal(t, sample.edges, strings.Count(string(svg), `class="edge`), sample.source)
	}
}

func TestAGanttChartsDates(t *testing.T) {
	svg, err := Mermaid("gantt\nexcludes weekends\nLate :after a b, 1w\nA :a, 2026-01-02, 2d\nB :b, 2026-01-01, until a\nNext :1d")
	require.NoError(t, err)
	for _, want := range []string{"A: 2026-01-02 to 2026-01-06", "B: 2026-01-01 to 2026-01-02", "Late: 2026-01-06 to 2026-01-15", "Next: 2026-01-02 to 2026-01-05"} {
		assert.Contains(t, svg, want)
	}
}

func TestMermaidSaysWhyItCannotDraw(t *testing.T) {
	for source, why := range map[string]string{
		"---\na: b\n---\ngraph TD\n%% c\na --> b\nb -> c": "line 7 is not understood: b -> c",
		"graph TD\nsubgraph one\na":                       `the group "one" is never closed`,
		"sequenceDiagram\nloop\na->>b: hi":                `"loop" has no end`,
		"sankey-beta\na,b,1":                              `"sankey-beta" is not among the kinds`,
		"journey\nsection Go":                             `"journey" is not among the kinds`,
		"gitGraph:\ncommit":                               `"gitGraph" is not among the kinds`,
		"xychart-beta\nbar [1, 2]":                        `"xychart-beta" is not among the kinds`,
		"quadrantChart\ntitle Reach":                      `"quadrantChart" is not among the kinds`,
		"gantt\nA :a, after b, 1d\nB :b, after a, 1d":     "waits for itself",
		"graph TD;" + strings.Repeat("a;", 4000):          "too large",
		"graph TD\n" + strings.Repeat("a & ", 20) + "a -->|" + strings.Repeat("word ", 800) + "| b": "too large",
		"graph TD": "nothing in it",
		"graph TD\n" + strings.Repeat("a & ", 40) + "a --> " + strings.Repeat("b & ", 40) + "b": "too large",
	} {
		_, err := Mermaid(source)
		assert.ErrorContains(t, err, why)
	}
}

func FuzzMermaid(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.source)
	}
	f.Add("pie title <script>\n\"<a>\" : 1")
	f.Add("graph TD\nsubgraph a\nsubgraph b\nx\nend\nend\nx --> a\na --> b\nb --> b\nstyle x fill:red\"onload=1")
	ours := regexp.MustCompile(`^(figure|svg|g|path|rect|circle|text|title|p|ul|li)$`)
	f.Fuzz(func(t *testing.T, source string) {
		svg, _ := Mermaid(source)
		printable := strings.Map(func(r rune) rune { return min(max(r, ' '), '~') }, string(svg))
		for decoder := xml.NewDecoder(strings.NewReader(printable)); ; {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				return
			}
			require.NoError(t, err)
			if element, is := token.(xml.StartElement); is {
				require.Regexp(t, ours, element.Name.Local)
				for _, a := range element.Attr {
					require.NotRegexp(t, `^(on|style|href)`, a.Name.Local)
					require.NotRegexp(t, `NaN|Inf|%!`, a.Value)
				}
			}
		}
	})
}
