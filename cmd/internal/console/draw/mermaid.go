package draw

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"html/template"
	"regexp"
	"strings"
	"sync"
)

// maxSource is a little more than Mermaid itself takes.
const maxSource = 64 << 10

// maxStatements bounds those that add nothing, and so reach no other limit.
const maxStatements = 3000

// diagram is one kind's reader.
type diagram interface {
	// read takes one statement, or more, from the script, and reports whether it understood them.
	read(s *script) bool
	oversized() bool
	draw() (template.HTML, error)
}

// kinds start a diagram from the rest of its first line, and return what they leave of that.
var kinds = map[string]func(rest string) (diagram, string){
	"graph": newFlowchart, "flowchart": newFlowchart, "sequencediagram": newSequence, "classdiagram": newClasses,
	"statediagram": newStates, "erdiagram": newEntities, "mindmap": newMindmap, "timeline": newTimeline, "gantt": newGantt, "pie": newPie,
}

// pattern is compiled on first use, so that the command line does not pay for it.
type pattern func() *regexp.Regexp

func lazy(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	frontMatter = lazy(`(?s)\A\s*---[ \t]*\n(.*?\n)?\s*---[ \t]*\n`)
	frontTitle  = lazy(`(?m)^title:[ \t]*(.*)$`)
	ignored     = lazy(`(?ms)%%\{.*?\}%%|^[ \t]*%%[^\n]*|^[ \t]*accDescr\s*\{.*?\}|^[ \t]*acc(?:Title|Descr)\s*:[^\n]*`)
	kindName    = lazy(`\A\s*([A-Za-z]+)[\w-]*[ \t:;]*`)
	titleLine   = lazy(`(?i)\Atitle(?::\s*|\s+)([^\s<>=.|&*:-].*)`)
)

// Mermaid draws a diagram, or says why it cannot. If it does not understand
// every line it draws nothing, because a picture with parts left out would mislead.
func Mermaid(source string) (template.HTML, error) {
	if len(source) > maxSource {
		return "", errTooLarge
	}
	// What is left out keeps its line ends, so that an error names the right line.
	blank := func(text string) string { return strings.Repeat("\n", strings.Count(text, "\n")) }
	source = strings.NewReplacer("\r", "", "\x00", "", "\ufeff", "", "\u00a0", " ").Replace(strings.ToValidUTF8(source, "\ufffd"))
	var title string
	if found := frontTitle().FindStringSubmatch(frontMatter().FindString(source)); found != nil {
		title = label(strings.Trim(found[1], "' "))
	}
	source = ignored().ReplaceAllStringFunc(frontMatter().ReplaceAllStringFunc(source, blank), blank)
	head := kindName().FindStringSubmatch(source)
	if head == nil {
		return "", errors.New("its first line names no kind of diagram")
	}
	start := kinds[strings.ToLower(head[1])]
	if start == nil {
		return "", fmt.Errorf("%.40q is not among the kinds that are drawn: flowchart, sequence, class, state, ER, mind map, timeline, Gantt and pie", strings.Trim(head[0], " \t\n:;"))
	}
	d, rest := start(source[len(head[0]):])
	for s, read := (&script{rest: rest}), 0; s.advance(); read++ {
		at := len(source) - len(s.rest)
		if named := titleLine().FindStringSubmatch(s.peek()); named != nil && !strings.EqualFold(head[1], "mindmap") {
			title, s.rest = label(named[1]), s.rest[len(named[0]):]
		} else if statement := s.peek(); !d.read(s) {
			return "", fmt.Errorf("line %d is not understood: %.80s", 1+strings.Count(source[:at], "\n"), statement)
		}
		if d.oversized() || read > maxStatements {
			return "", errTooLarge
		}
	}
	picture, err := d.draw()
	if title != "" && err == nil {
		picture = template.HTML(`<p class="caption">`+template.HTMLEscapeString(title)+`</p>`) + picture
	}
	return picture, err
}

var errEmpty = errors.New("it has nothing in it")

// script is the source that is still to be read.
type script struct {
	rest string
	// indent is that of the present line.
	indent int
}

// advance moves to the next statement, and reports whether there is one.
func (s *script) advance() bool {
	for {
		next := strings.TrimLeft(s.rest, " \t\n;")
		skipped := s.rest[:len(s.rest)-len(next)]
		s.rest, s.indent = next, len(skipped)-strings.LastIndexByte(skipped, '\n')
		if !strings.HasPrefix(next, "%%") {
			return next != ""
		}
		s.line()
	}
}

// peek returns the rest of the present line.
func (s *script) peek() string {
	text, _, _ := strings.Cut(s.rest, "\n")
	return text
}

// line takes the rest of the present line, without a comment or a semicolon at its end.
func (s *script) line() string {
	text := s.peek()
	s.rest = s.rest[len(text):]
	if code, _, found := strings.Cut(text, "%%"); found && strings.Count(code, `"`)%2 == 0 {
		text = code
	}
	if text = strings.TrimSpace(text); !endsInEntity().MatchString(text) {
		text = strings.TrimRight(text, "; \t")
	}
	return text
}

// take consumes what an anchored pattern matches.
func (s *script) take(p pattern) []string {
	found := p().FindStringSubmatch(s.rest)
	if found != nil {
		s.rest = s.rest[len(found[0]):]
	}
	return found
}

// until consumes the text before an end, and the end.
func (s *script) until(end string) (text string, found bool) {
	text, rest, found := strings.Cut(s.rest, end)
	if found {
		s.rest = rest
	}
	return text, found
}

// match stores what a pattern finds in a text, so that it can be a case of a switch.
func match(p pattern, text string, found *[]string) bool {
	*found = p().FindStringSubmatch(text)
	return *found != nil
}

var (
	endsInEntity = lazy(`[#&]\w+;$`)
	lineBreak    = lazy(`(?i)</?br\s*/?>|\\n|</(?:p|div|li)>|<hr\s*/?>`)
	decoration   = lazy(`(?i)</?(?:b|i|u|s|em|strong|small|big|code|sub|sup|span|div|p|font|center|ul|li|a|h[1-6])(?:\s[^<>]*)?>|\bfa[bsrlk]?:fa-[\w-]+`)
	entity       = lazy(`&?#(\d+|[a-zA-Z]+);`)
	emphasis     = lazy(`\*\*([^*]+)\*\*|\*([^*]+)\*`)
)

// label turns Mermaid's notation for a text into the text.
func label(text string) string {
	text = strings.TrimSpace(text)
	unwrap := func(quote string) bool {
		wrapped := len(text) > 1 && strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote)
		if wrapped {
			text = text[1 : len(text)-1]
		}
		return wrapped
	}
	if unwrap(`"`); unwrap("`") || strings.Contains(text, "**") {
		text = emphasis().ReplaceAllString(text, "$1$2")
	}
	text = decoration().ReplaceAllString(lineBreak().ReplaceAllString(text, "\n"), "")
	return strings.TrimSpace(html.UnescapeString(entity().ReplaceAllStringFunc(text, func(code string) string {
		name := strings.TrimLeft(code, "&#")
		if name[0] <= '9' {
			return "&#" + name
		}
		if html.UnescapeString("&"+name) == "&"+name {
			return code
		}
		return "&" + name
	})))
}

// scoped is a graph that is being read, with the groups that are open and the colours that were named.
type scoped struct {
	Graph
	open    []*Node
	tints   map[string]string
	classes map[string][]string
}

func newScoped(title string) scoped {
	return scoped{Graph: Graph{Title: title}, tints: map[string]string{}, classes: map[string][]string{}}
}

func (g *scoped) innermost() *Node {
	if len(g.open) == 0 {
		return nil
	}
	return g.open[len(g.open)-1]
}

func (g *scoped) close() bool {
	was := len(g.open)
	g.open = g.open[:max(was-1, 0)]
	return was > 0
}

var (
	directionLine = lazy(`^direction\s+(TB|TD|BT|LR|RL)$`)
	styleLine     = lazy(`^(style|classDef)\s+([^\s,]+(?:\s*,\s*[^\s,:]+)*)\s+(.*:.*)$`)
	classLine     = lazy(`^(?:class|cssClass)\s+"?([^\s,"]+(?:\s*,\s*[^\s,"]+)*)"?\s+([\w,-]+)$`)
	inertLine     = lazy(`^(?:linkStyle|click|link|callback|classDef|style)\s+[^\s=<&.-]`)
	fillColour    = lazy(`\bfill:\s*(#[0-9a-fA-F]{3,8}\b|[a-zA-Z]+\b)`)
)

// setting reads a line that sets a direction or a style. Of a style only the fill is kept, and links are dropped.
func (g *scoped) setting(text string) bool {
	names := func(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
	switch m := []string(nil); {
	case match(directionLine, text, &m):
		if in := g.innermost(); in != nil {
			in.direction = Direction(m[1])
		} else {
			g.Direction = Direction(m[1])
		}
	case match(styleLine, text, &m):
		if fill := fillColour().FindStringSubmatch(m[3]); fill != nil && !strings.HasPrefix(fill[1], "rgb") && !strings.HasPrefix(fill[1], "hsl") && fill[1] != "var" {
			for _, name := range names(m[2]) {
				g.tints[m[1]+" "+name] = fill[1]
			}
		}
	case match(classLine, text, &m):
		for _, key := range names(m[1]) {
			g.classes[key] = append(g.classes[key], m[2])
		}
	default:
		return inertLine().MatchString(text)
	}
	return true
}

func (g *scoped) draw() (template.HTML, error) {
	if len(g.Nodes) == 0 {
		return "", errEmpty
	}
	if in := g.innermost(); in != nil {
		return "", fmt.Errorf("the group %.40q is never closed", in.Label)
	}
	for _, n := range g.Nodes {
		for _, class := range g.classes[n.Key] {
			n.tint = cmp.Or(g.tints["classDef "+class], n.tint)
		}
		n.tint = cmp.Or(g.tints["style "+n.Key], n.tint)
	}
	return g.Graph.draw()
}

// note adds a remark, tied to a node unless that is "".
func (g *scoped) note(text, about string) {
	n := g.Add(fmt.Sprint("\x00note", len(g.Nodes)), label(text))
	n.shape, n.parent = sticky, g.innermost()
	if about != "" {
		n.parent = g.Add(about, about).parent
		g.Connect(Edge{From: about, To: n.Key, Dashed: true, head: noMarker})
	}
}
