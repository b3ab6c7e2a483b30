package draw

import (
	"cmp"
	"strings"
)

type classes struct{ scoped }

const (
	className = "(`[^`]+`|[\\pL\\pN_$]+(?:[.-][\\pL\\pN_$]+)*)(~[^\n\"]*?~+)?"
	// A letter o is a marker only where it cannot be part of a name.
	classLink = `\s*(?:"([^"]*)")?\s*(<\||<|\*|\bo|\(\))?\s*(--|\.\.)(\|>|>|\*|o\b|\(\))?\s*(?:"([^"]*)")?\s*`
)

var (
	classRelation   = lazy(`^` + className + classLink + className + `\s*(?::(.*))?$`)
	classDeclared   = lazy(`\Aclass[ \t]+` + className + `[ \t]*(?:\[("[^"]*"|[^\]]*)\])?[ \t]*(?::::[ \t]*([\w-]+))?[ \t]*(?:<<([^>]*)>>)?(?:\s*(\{)|[ \t]*(?:[\n;]|\z|%%[^\n]*))`)
	classNamespace  = lazy(`\Anamespace\s+([^\s{\[]+)\s*(?:\[("[^"]*")\])?\s*\{`)
	classAnnotation = lazy(`^<<([^>]*)>>\s*(?:` + className + `)?$`)
	classMember     = lazy(`^` + className + `\s*(?::::([\w-]+)|:(.*))?$`)
	classNote       = lazy(`\Anote\s+(?:for\s+` + className + `\s+)?("[^"]*")`)
	// A body ends at a brace that closes its line, or the last line of the script.
	classBody = lazy(`\A((?:\{[^{}\n]*\}|[^}])*)\}`)
	generic   = lazy(`~([^~]*)~`)
)

var classMarkers = map[string]marker{
	"<|": triangleHead, "|>": triangleHead, "<": openHead, ">": openHead, "*": filledDiamond, "o": hollowDiamond, "()": circleHead,
}

func newClasses(rest string) (diagram, string) { return &classes{newScoped("A class diagram")}, rest }

func (d *classes) read(s *script) bool {
	if m := s.take(classDeclared); m != nil {
		return d.declare(s, m)
	}
	if m := s.take(classNamespace); m != nil {
		n := d.Add("\x00"+m[1], cmp.Or(label(m[2]), m[1]))
		n.adopt(d.innermost())
		n.shape, d.open = group, append(d.open, n)
		return true
	}
	if m := s.take(classNote); m != nil {
		if m[1] != "" {
			m[1] = d.class(m[1], m[2]).Key
		}
		d.note(m[3], m[1])
		return true
	}
	switch text, m := s.line(), []string(nil); {
	case text == "}":
		return d.close()
	case match(classRelation, text, &m):
		d.Connect(Edge{
			From: d.class(m[1], m[2]).Key, To: d.class(m[8], m[9]).Key, Label: label(m[10]), Dashed: m[5] == "..",
			tail: classMarkers[m[4]], head: cmp.Or(classMarkers[m[6]], noMarker), tailLabel: label(m[3]), headLabel: label(m[7]),
		})
	case match(classAnnotation, text, &m) && m[2] != "":
		addMember(d.class(m[2], m[3]), "<<"+m[1]+">>")
	case d.setting(text):
	case match(classMember, text, &m):
		n := d.class(m[1], m[2])
		addMember(n, m[4])
		d.classes[n.Key] = append(d.classes[n.Key], m[3])
	default:
		return false
	}
	return true
}

func (d *classes) declare(s *script, m []string) bool {
	n := d.class(m[1], m[2])
	n.adopt(d.innermost())
	n.Label, d.classes[n.Key] = cmp.Or(label(m[3]), n.Label), append(d.classes[n.Key], m[4])
	if m[5] != "" {
		addMember(n, "<<"+m[5]+">>")
	}
	if m[6] == "" {
		return true
	}
	body := s.take(classBody)
	if body == nil {
		return false
	}
	for member := range strings.Lines(body[1]) {
		addMember(n, member)
	}
	return true
}

func (d *classes) class(name, parameters string) *Node {
	name = strings.Trim(name, "`")
	n := d.Add(name, name)
	if n.shape != record {
		n.shape, n.sections = record, make([][]string, 2)
	}
	if parameters != "" && n.Label == name {
		n.Label += angled(parameters)
	}
	return n
}

// addMember files an annotation, an attribute or a method.
func addMember(n *Node, member string) {
	switch member, m := strings.TrimSpace(member), []string(nil); {
	case member == "", strings.HasPrefix(member, "%%"):
	case match(classAnnotation, member, &m) && m[2] == "":
		n.Notes = append(n.Notes, "«"+m[1]+"»")
	case strings.Contains(member, "("):
		n.sections[1] = append(n.sections[1], rows(member[:1]+angled(member[1:]))...)
	default:
		n.sections[0] = append(n.sections[0], rows(member[:1]+angled(member[1:]))...)
	}
}

// rows wraps a long member, and indents what follows.
func rows(member string) []string {
	lines := wrap(member, 2.4*labelWidth)
	for i := 1; i < len(lines); i++ {
		lines[i] = "\u00a0\u00a0\u00a0" + lines[i]
	}
	return lines
}

// angled turns List~Map~K, V~~ into List<Map<K, V>>. A tilde before a name opens.
func angled(text string) string {
	if !generic().MatchString(text) {
		return text
	}
	out, depth := []byte(text), 0
	for i, c := range out {
		if c != '~' {
			continue
		}
		if depth > 0 && (i+1 == len(out) || strings.IndexByte("~ ,()[]$*?;:", out[i+1]) >= 0) {
			out[i], depth = '>', depth-1
		} else {
			out[i], depth = '<', depth+1
		}
	}
	return string(out)
}
