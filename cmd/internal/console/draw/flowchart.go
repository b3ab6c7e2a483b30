package draw

import (
	"cmp"
	"strings"
)

type flowchart struct {
	scoped
	// mentioned has the nodes of each open subgraph. As in Mermaid, the first subgraph to close takes a node.
	mentioned [][]*Node
	// links are the ids of edges, which only animations use.
	links map[string]bool
}

// flowID may have a hyphen or a dot where that cannot begin a link.
const flowID = `[\pL\pN\pM\p{So}_$#/\\'?!*+]+(?:[-.:&][\pL\pN_$/]+[\pL\pN\pM_$#/\\'?!*+]*)*`

var (
	flowDirection = lazy(`\A(?i:(TB|TD|BT|LR|RL)\b)`)
	flowSetting   = lazy(`\A(?:(?:direction|style|classDef|class|linkStyle)[ \t][^\n;]*|click[ \t][^\n]*)`)
	flowEnd       = lazy(`\Aend[ \t]*(?:[\n;]|\z|%%[^\n]*)`)
	flowGroup     = lazy(`\Asubgraph\b[ \t]*((?:"[^"]*"|\[[^\]"\n]*\]|[^\n;])*)`)
	flowGroupName = lazy(`(?s)^([^\["]+?)\s*\[(.*)\](?::::[\w-]+)?$`)
	flowNode      = lazy(`\A\s*(` + flowID + `)`)
	flowOpening   = lazy(`\A[ \t]*(\(\(\(|\(\(|\(\[|\[\[|\[\(|\[/|\[\\|\{\{|[\[({>])`)
	flowQuoted    = lazy(`\A\s*"[^"]*"\s*`)
	flowData      = lazy(`\A@\{((?:"[^"]*"|[^}"])*)\}`)
	flowField     = lazy(`(\w+)\s*:\s*("[^"]*"|'[^']*'|[^,\n]*)`)
	flowClass     = lazy(`\A[ \t]*:::[ \t]*(\w+(?:-\w+)*)`)
	flowAnd       = lazy(`\A[ \t]*&`)
	flowLinkID    = lazy(`\A[ \t]*(\w+)@[-=<~]`)
	flowLink      = lazy(`\A\s*([<xo]?)(-{2,}[>xo]|-{3,}|={2,}[>xo]|={3,}|-?\.+-[>xo]?|~{3,})`)
	flowTextLink  = lazy(`\A\s*([<xo]?)(?:--\s*("[^"]*"|[^\n]+?)\s*(-{2,}[>xo]|-{3,})|==\s*("[^"]*"|[^\n]+?)\s*(={2,}[>xo]|={3,})|-\.\s*("[^"]*"|[^\n]+?)\s*(-?\.+-[>xo]?))`)
	flowLinkText  = lazy(`\A[ \t]*\|(\s*"[^"]*"\s*|[^|]*)\|`)
	flowStop      = lazy(`\A[ \t]*(?:[\n;]|\z|%%[^\n]*)`)
)

type closing struct {
	text  string
	shape shape
}

// brackets has the ways to close each opening. A slash may also be only the start of a label.
var brackets = map[string][]closing{
	"[": {{"]", box}}, "(": {{")", rounded}}, "{": {{"}", diamond}}, ">": {{"]", flag}}, "([": {{"])", stadium}}, "[[": {{"]]", subroutine}},
	"[(": {{")]", cylinder}}, "((": {{"))", circle}}, "(((": {{")))", doubleCircle}}, "{{": {{"}}", hexagon}},
	"[/": {{"/]", leanRight}, {`\]`, trapezoid}}, `[\`: {{`\]`, leanLeft}, {"/]", invertedTrapezoid}},
}

// namedShapes are those of @{shape: …}. Any other is drawn as a box.
var namedShapes = map[shape]string{
	rounded: "rounded event delay", stadium: "stadium pill terminal", subroutine: "subproc subprocess subroutine fr-rect framed-rectangle",
	cylinder: "cyl cylinder database db disk lin-cyl das h-cyl", circle: "circle circ", doubleCircle: "dbl-circ double-circle",
	diamond: "diam diamond decision question", hexagon: "hex hexagon prepare", leanRight: "lean-r lean-right in-out", leanLeft: "lean-l lean-left out-in",
	trapezoid: "trap-b trapezoid priority", invertedTrapezoid: "trap-t inv-trapezoid manual", flag: "odd flag",
	document: "doc document docs documents lin-doc tag-doc", sticky: "comment brace braces brace-r",
	startDot: "sm-circ small-circle start f-circ junction", endDot: "fr-circ framed-circle stop", bar: "fork join",
}

var linkEnds = map[byte]marker{'>': arrowHead, '<': arrowHead, 'x': crossHead, 'o': circleHead}

func newFlowchart(rest string) (diagram, string) {
	f, s := &flowchart{scoped: newScoped("A flowchart"), links: map[string]bool{}}, script{rest: rest}
	if m := s.take(flowDirection); m != nil {
		f.Direction = Direction(strings.ToUpper(m[1]))
	}
	return f, s.rest
}

func (f *flowchart) read(s *script) bool {
	if m := flowSetting().FindString(s.rest); m != "" && f.setting((&script{rest: m}).line()) {
		s.rest = s.rest[len(m):]
		return true
	}
	if m := s.take(flowGroup); m != nil {
		f.begin((&script{rest: strings.ReplaceAll(m[1], "\n", `\n`)}).line())
		return true
	}
	if s.take(flowEnd) != nil {
		return f.end()
	}
	from := f.nodes(s)
	for from != nil && !f.oversized() {
		edge, linked := f.link(s)
		if !linked {
			return s.take(flowStop) != nil
		}
		to := f.nodes(s)
		for _, edge.From = range from {
			for _, edge.To = range to {
				f.Edges = append(f.Edges, edge)
			}
		}
		from = to
	}
	return from != nil
}

func (f *flowchart) begin(name string) {
	key, title := label(name), label(name)
	if m := flowGroupName().FindStringSubmatch(name); m != nil {
		key, title = m[1], label(m[2])
	}
	n := f.mention(cmp.Or(key, "\x00"+strings.Repeat(" ", len(f.Nodes))))
	n.Label, n.shape = title, group
	f.open, f.mentioned = append(f.open, n), append(f.mentioned, nil)
}

func (f *flowchart) end() bool {
	if len(f.open) == 0 {
		return false
	}
	last := len(f.mentioned) - 1
	for _, n := range f.mentioned[last] {
		n.adopt(f.innermost())
	}
	f.mentioned = f.mentioned[:last]
	return f.close()
}

func (f *flowchart) mention(key string) *Node {
	n := f.Add(key, key)
	if last := len(f.mentioned) - 1; last >= 0 {
		f.mentioned[last] = append(f.mentioned[last], n)
	}
	return n
}

// nodes reads a list such as A[One] & B, and returns its keys, or nil.
func (f *flowchart) nodes(s *script) (keys []string) {
	for more := true; more && len(keys) <= maxNodes; more = s.take(flowAnd) != nil {
		m := s.take(flowNode)
		if m == nil {
			return nil
		}
		if keys = append(keys, m[1]); f.links[m[1]] && s.take(flowData) != nil {
			continue
		}
		n := f.mention(m[1])
		f.class(s, n)
		if !n.readShape(s) {
			return nil
		}
		f.class(s, n)
		if data := s.take(flowData); data != nil {
			n.readData(data[1])
		}
		f.class(s, n)
	}
	return keys
}

func (f *flowchart) class(s *script, n *Node) {
	if m := s.take(flowClass); m != nil {
		f.classes[n.Key] = append(f.classes[n.Key], m[1])
	}
}

// readShape reads a node's brackets, if it has any.
func (n *Node) readShape(s *script) bool {
	m := s.take(flowOpening)
	if m == nil {
		return true
	}
	// If a double bracket is not closed, its second half belongs to the label.
	for opening, start := m[1], ""; opening != ""; opening, start = opening[:len(opening)-1], opening[len(opening)-1:]+start {
		text := start + s.rest
		end, found := closingOf(text, opening)
		if end >= 0 {
			if s.rest, n.Label = text[end+len(found.text):], label(text[:end]); n.shape != group {
				n.shape = found.shape
			}
			return true
		}
	}
	return false
}

// closingOf finds where a label ends: after its quotes, or else where its brackets balance.
func closingOf(text, opening string) (int, closing) {
	shuts := brackets[opening][0].text
	depth := 0
	for i := len(flowQuoted().FindString(text)); i < len(text); i++ {
		for _, c := range brackets[opening] {
			if depth == 0 && strings.HasPrefix(text[i:], c.text) {
				return i, c
			}
		}
		switch text[i] {
		case opening[0]:
			if opening != ">" {
				depth++
			}
		case shuts[len(shuts)-1]:
			if depth--; depth < 0 {
				return -1, closing{}
			}
		}
	}
	return -1, closing{}
}

func (n *Node) readData(fields string) {
	for _, field := range flowField().FindAllStringSubmatch(fields, -1) {
		value := label(strings.Trim(field[2], "' "))
		for s, names := range namedShapes {
			if field[1] == "shape" && n.shape != group && strings.Contains(" "+names+" ", " "+value+" ") {
				n.shape = s
			}
		}
		if field[1] == "label" {
			n.Label = value
		}
	}
}

func (f *flowchart) link(s *script) (e Edge, found bool) {
	if id := flowLinkID().FindStringSubmatch(s.rest); id != nil {
		f.links[id[1]], s.rest = true, s.rest[len(id[0])-1:]
	}
	var tail, stroke string
	if m := s.take(flowLink); m != nil {
		tail, stroke = m[1], m[2]
	} else if m := s.take(flowTextLink); m != nil {
		tail, stroke, e.Label = m[1], m[3]+m[5]+m[7], label(m[2]+m[4]+m[6])
	} else {
		return e, false
	}
	if m := s.take(flowLinkText); m != nil {
		e.Label = label(m[1])
	}
	e.Dashed, e.thick, e.invisible = strings.Contains(stroke, "."), stroke[0] == '=', stroke[0] == '~'
	e.tail, e.head = linkEnds[(tail + " ")[0]], cmp.Or(linkEnds[stroke[len(stroke)-1]], noMarker)
	return e, true
}
