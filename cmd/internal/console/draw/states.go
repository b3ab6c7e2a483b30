package draw

import (
	"cmp"
	"fmt"
	"strings"
)

type states struct {
	scoped
	// region counts the concurrent parts so far, each of which has a start and an end of its own.
	region map[*Node]int
}

const stateID = `(\[\*\]|"[^"]*"|[^\s:{}"-]+(?:-[^\s:{}">-]+)*)(?::::([\w-]+))?`

var (
	stateArrow  = lazy(`^` + stateID + `\s*-->\s*` + stateID + `\s*(?::(.*))?$`)
	stateNamed  = lazy(`^state\s+(?:"([^"]*)"\s+as\s+)?` + stateID + `(?:\s+as\s+"([^"]*)")?\s*(?:(?:<<|\[\[)(\w+)(?:>>|\]\]))?\s*(?::([^{]*))?(\{)?\s*(\})?$`)
	stateText   = lazy(`^` + stateID + `\s*(?::(.*))?$`)
	stateNote   = lazy(`^(?i:note\s+(?:left|right)\s+of)\s+` + stateID + `\s*(:.*)?$`)
	stateRemark = lazy(`^note\s+("[^"]*")\s+as\s+\S+$`)
	stateInert  = lazy(`^(?:hide empty description|scale \d+ width)$`)
	stateBrace  = lazy(`\A\s*\{`)
)

var stateShapes = map[string]shape{"choice": diamond, "fork": bar, "join": bar}

func newStates(rest string) (diagram, string) {
	return &states{newScoped("A state diagram"), map[*Node]int{}}, rest
}

func (d *states) read(s *script) bool {
	switch text, m := s.line(), []string(nil); {
	case text == "}":
		return d.close()
	case text == "--":
		d.region[d.innermost()]++
	case match(stateArrow, text, &m):
		d.Connect(Edge{From: d.state(m[1], m[2], startDot).Key, To: d.state(m[3], m[4], endDot).Key, Label: label(m[5])})
	case match(stateNamed, text, &m):
		n := d.state(m[2], m[3], startDot)
		if n.Label = cmp.Or(label(m[1]+m[4]+m[6]), n.Label); m[5] != "" {
			n.Label, n.shape = "", stateShapes[m[5]]
		}
		if m[8] == "" && (m[7] != "" || s.take(stateBrace) != nil) {
			n.shape, d.open = group, append(d.open, n)
		}
	case match(stateNote, text, &m):
		remark, ended := strings.TrimPrefix(m[3], ":"), true
		if m[3] == "" {
			remark, ended = s.until("end note")
		}
		d.note(remark, d.state(m[1], "", startDot).Key)
		return ended
	case match(stateRemark, text, &m):
		d.note(m[1], "")
	case stateInert().MatchString(text), d.setting(text):
	case match(stateText, text, &m):
		// The first description takes the place of the name, and later ones go under it.
		if n := d.state(m[1], m[2], startDot); m[3] != "" && n.Label == n.Key {
			n.Label = label(m[3])
		} else if m[3] != "" {
			n.Notes = append(n.Notes, label(m[3]))
		}
	default:
		return false
	}
	return true
}

// state returns the one with a name. [*] stands for a dot of the given kind.
func (d *states) state(name, class string, dot shape) *Node {
	key, kind, in := strings.Trim(name, `"`), rounded, d.innermost()
	if name == "[*]" {
		key, kind = fmt.Sprintf("\x00%p %d %d", in, d.region[in], dot), dot
	}
	n := d.find(key)
	if n == nil {
		n = d.Add(key, key)
		n.shape = kind
	}
	n.adopt(in)
	d.classes[key] = append(d.classes[key], class)
	return n
}
