package draw

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"
)

// sequence is participants, which are the graph's nodes, and the steps between them.
type sequence struct {
	Graph
	steps []step
	// blocks has the keyword of each that is open.
	blocks []string
	box    *Node
	// number is that of the next message, or zero.
	number, increment int
}

type stepKind int

const (
	message stepKind = iota
	remark
	activate
	deactivate
	destroy
	openBlock
	divideBlock
	closeBlock
)

// step is a row. Its edge has the participants that it is about, and its text.
type step struct {
	kind stepKind
	Edge
	// word is a block's keyword, or the side that a remark is on.
	word string
}

var (
	participantLine = lazy(`^(?i:(?:create\s+)?(participant|actor))\s+(.+?)(@\{.*\})?(?:\s+(?i:as)\s+(.*))?$`)
	participantData = lazy(`alias"?\s*:\s*"([^"]*)"`)
	messageLine     = lazy(`^([^:]+?)\s*(?:\(\))?(<<)?(--?)(>>|>|[xX]|\))(?:\(\))?\s*([+-]?)\s*([^:>)-][^:>]*?)\s*(?::(?:(?:no)?wrap:)?(.*))?$`)
	arrowLine       = lazy(`^([^:]+?)\s*(?:\(\))?(<<)?(--?)(>>|>)(?:\(\))?\s*([+-]?)\s*([^:>]+?)\s*(?::(?:(?:no)?wrap:)?(.*))?$`)
	remarkLine      = lazy(`^(?i:note\s+(left|right|over)(?:\s+of)?)\s+([^:]+?)\s*:(?:(?:no)?wrap:)?(.*)$`)
	keywordLine     = lazy(`^(?i:(loop|alt|opt|par_over|par|critical|break|rect|else|and|option|end|box|activate|deactivate|destroy|autonumber|links?|properties|details))(?:\s+(.*))?$`)
	boxColour       = lazy(`^(?i:rgba?\(.*?\)|hsla?\(.*?\)|#\w+|transparent|(?:light|dark)?(?:aqua|blue|green|gr[ae]y|red|yellow|purple|pink|orange|cyan|white))(?:\s+|$)`)
)

var messageHeads = map[string]marker{">>": arrowHead, ">": noMarker, "x": crossHead, "X": crossHead, ")": openHead}

func newSequence(rest string) (diagram, string) {
	return &sequence{Graph: Graph{Title: "A sequence diagram"}}, rest
}

// Sequence draws the nodes as participants, and the edges as their messages in order.
func (g *Graph) Sequence() template.HTML {
	d := &sequence{Graph: *g}
	for _, e := range g.Edges {
		d.steps = append(d.steps, step{Edge: e})
	}
	return orTooLarge(d.draw())
}

func (d *sequence) oversized() bool { return len(d.Nodes) > maxNodes/3 || len(d.steps) > 2*maxEdges }

func (d *sequence) read(s *script) bool {
	switch text, m := s.line(), []string(nil); {
	case strings.IndexAny(text, "#%") == 0: // a comment
	case match(participantLine, text, &m):
		n := d.participant(m[2])
		if alias := participantData().FindStringSubmatch(m[3]); alias != nil {
			n.Label = alias[1]
		}
		if n.Label = cmp.Or(label(m[4]), n.Label); strings.EqualFold(m[1], "actor") {
			n.shape = stadium
		} else if strings.Contains(m[3], "database") {
			n.shape = cylinder
		}
		n.adopt(d.box)
	case match(remarkLine, text, &m):
		first, last, _ := strings.Cut(m[2], ",")
		last = last[strings.LastIndexByte(last, ',')+1:]
		d.steps = append(d.steps, step{remark, Edge{From: d.participant(first).Key, To: d.participant(cmp.Or(last, first)).Key, Label: label(m[3])}, strings.ToLower(m[1])})
	case match(keywordLine, text, &m) && !strings.HasPrefix(m[2], "-"):
		return d.keyword(strings.ToLower(m[1]), m[2])
	case match(arrowLine, text, &m), match(messageLine, text, &m): // in this order, since a name may hold -x
		d.send(m)
	default:
		return false
	}
	return true
}

func (d *sequence) participant(name string) *Node {
	name = strings.TrimSpace(name)
	return d.Add(strings.Trim(name, `"`), label(name))
}

func (d *sequence) send(m []string) {
	e := Edge{From: d.participant(m[1]).Key, To: d.participant(m[6]).Key, Label: label(m[7]), Dashed: m[3] == "--", head: messageHeads[m[4]]}
	if m[2] != "" {
		e.tail = arrowHead
	}
	if d.number > 0 {
		e.Label, d.number = fmt.Sprintf("%d. %s", d.number, e.Label), d.number+d.increment
	}
	d.steps = append(d.steps, step{Edge: e})
	switch m[5] {
	case "+":
		d.steps = append(d.steps, step{kind: activate, Edge: Edge{From: e.To}})
	case "-":
		d.steps = append(d.steps, step{kind: deactivate, Edge: Edge{From: e.From}})
	}
}

func (d *sequence) keyword(word, rest string) bool {
	switch word {
	case "activate", "deactivate", "destroy":
		kind := map[string]stepKind{"activate": activate, "deactivate": deactivate, "destroy": destroy}[word]
		d.steps = append(d.steps, step{kind: kind, Edge: Edge{From: d.participant(rest).Key}})
		return rest != ""
	case "autonumber":
		numbers := append(strings.Fields(rest), "1", "1")
		d.number, _ = strconv.Atoi(numbers[0]) // "off" gives zero
		d.increment, _ = strconv.Atoi(numbers[1])
	case "link", "links", "properties", "details": // menus, which a picture does not have
	case "box":
		d.box = &Node{Label: label(boxColour().ReplaceAllString(rest, "")), shape: group}
	case "else", "and", "option":
		d.steps = append(d.steps, step{divideBlock, Edge{Label: label(rest)}, word})
		return len(d.blocks) > 0
	case "end":
		if d.box != nil {
			d.box = nil
			return true
		}
		if len(d.blocks) == 0 {
			return false
		}
		d.steps, d.blocks = append(d.steps, step{kind: closeBlock}), d.blocks[:len(d.blocks)-1]
	case "rect":
		d.steps, d.blocks = append(d.steps, step{kind: openBlock}), append(d.blocks, word)
	default:
		d.steps, d.blocks = append(d.steps, step{openBlock, Edge{Label: label(rest)}, word}), append(d.blocks, word)
	}
	return true
}

func (d *sequence) column(key string) int {
	return slices.IndexFunc(d.Nodes, func(n *Node) bool { return n.Key == key })
}
