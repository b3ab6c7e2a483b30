package draw

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"
)

type entities struct{ scoped }

const (
	entityName  = `("[^"]*"|[\pL\pN_$*]+(?:[.-][\pL\pN_$]+)*)(?:[ \t]*\[("[^"]*"|[^\]]*)\])?(?::::([\w,-]+))?`
	cardinality = `([|}o][|{o]|(?:one|zero) or (?:zero|one|more|many)|only one|many\([01]\)|[01]\+|one|many|1)`
)

var (
	entityRelation = lazy(`^` + entityName + `\s*` + cardinality + `\s*(--|\.\.|\.-|-\.|optionally to|to)\s*` + cardinality + `\s*` + entityName + `\s*(?::(.*))?$`)
	entityBlock    = lazy(`\A` + entityName + `\s*\{((?:"[^"\n]*"|[^}])*)\}`)
	entityAlone    = lazy(`^` + entityName + `$`)
	attribute      = lazy(`\A\s*((?:\([^)\n]*\)|~[^~\n]*~|[^\s"])+)(?:[ \t]+([^\s"]+))?((?:[ \t,]+(?i:PK|FK|UK)\b)*)[ \t]*(?:"([^"\n]*)")?`)
)

func newEntities(rest string) (diagram, string) {
	return &entities{newScoped("An entity relationship diagram")}, rest
}

func (d *entities) read(s *script) bool {
	if m := s.take(entityBlock); m != nil {
		return addAttributes(d.entity(m[1:4]), &script{rest: m[4]})
	}
	switch text, m := s.line(), []string(nil); {
	case match(entityRelation, text, &m):
		d.Connect(Edge{
			From: d.entity(m[1:4]).Key, To: d.entity(m[7:10]).Key, Label: label(m[10]),
			Dashed: m[5] != "--" && m[5] != "to", tail: crowsFoot(m[4]), head: crowsFoot(m[6]),
		})
	case d.setting(text):
	case match(entityAlone, text, &m):
		d.entity(m[1:4])
	default:
		return false
	}
	return true
}

// entity takes a name, an alias and a class.
func (d *entities) entity(m []string) *Node {
	key := strings.Trim(m[0], `"`)
	n := d.Add(key, label(key))
	n.shape, n.Label, d.classes[key] = record, cmp.Or(label(m[1]), n.Label), append(d.classes[key], m[2])
	return n
}

func crowsFoot(notation string) marker {
	has := func(parts ...string) bool {
		for _, part := range parts {
			if strings.Contains(notation, part) {
				return true
			}
		}
		return false
	}
	optional := has("zero", "0") || notation == "many" || len(notation) == 2 && has("o")
	switch many := has("{", "}", "more", "many", "+"); {
	case many && optional:
		return zeroOrMore
	case many:
		return oneOrMore
	case optional:
		return zeroOrOne
	}
	return exactlyOne
}

// addAttributes sets them in columns: type, name, keys and comment.
func addAttributes(n *Node, body *script) bool {
	var table [][]string
	var widths [4]int
	for body.advance() {
		m := body.take(attribute)
		if m == nil {
			return false
		}
		row := []string{angled(m[1]), m[2], strings.Trim(m[3], " \t,"), m[4]}
		for i, cell := range row {
			widths[i] = max(widths[i], min(utf8.RuneCountInString(cell), 40))
		}
		table = append(table, row)
	}
	var lines []string
	for _, row := range table {
		text := fmt.Sprintf("%-*s  %-*s  %-*s  %s", widths[0], row[0], widths[1], row[1], widths[2], row[2], row[3])
		lines = append(lines, strings.ReplaceAll(strings.TrimSpace(text), " ", "\u00a0"))
	}
	n.sections = append(n.sections, lines)
	return true
}
