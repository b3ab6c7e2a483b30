package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/review"
)

var (
	notPlain    = regexp.MustCompile(`[^\pL\pN_.,()/ -]+`)
	notWord     = regexp.MustCompile(`\W+`)
	cardinality = regexp.MustCompile(`^(\|[o|]|}[o|])(--|\.\.)([o|]\||[o|]\{)$`)
)

// sketch writes Mermaid. Names appear only as labels of numbered nodes, so none can be syntax.
type sketch struct {
	strings.Builder
	// declaration formats a node's number and label.
	declaration string
	names       []string
}

func plain(text string) string { return cmp.Or(oneLine(notPlain.ReplaceAllString(text, " ")), "-") }

func (s *sketch) node(name string) int {
	if !slices.Contains(s.names, name) {
		fmt.Fprintf(s, s.declaration, len(s.names), plain(name))
		s.names = append(s.names, name)
	}
	return slices.Index(s.names, name)
}

func mermaid(d review.Diagram) string {
	if d.Kind == review.EntityRelation {
		return entities(d)
	}
	s, heading, arrow, names := &sketch{declaration: "participant n%d as %s\n"}, "sequenceDiagram\n", "n%d->>n%d: %s\n", d.Participants
	if d.Kind == review.StateMachine {
		s.declaration, heading, arrow, names = "state \"%[2]s\" as n%[1]d\n", "stateDiagram-v2\n", "n%d --> n%d: %s\n", d.States
	}
	for _, name := range names {
		s.node(name)
	}
	if d.Kind == review.StateMachine && d.InitialState != "" {
		fmt.Fprintf(s, "[*] --> n%d\n", s.node(d.InitialState))
	}
	for i, a := range d.Arrows() {
		if slices.Contains(d.Doubtful, i) {
			a.Label += " (not found in the code)"
		}
		fmt.Fprintf(s, arrow, s.node(a.From), s.node(a.To), plain(a.Label))
	}
	return heading + s.String()
}

func entities(d review.Diagram) string {
	s := &sketch{declaration: "n%d[\"%s\"]\n"}
	word := func(text string) string {
		return cmp.Or(strings.TrimLeft(notWord.ReplaceAllString(text, "_"), "0123456789"), "_")
	}
	for _, e := range d.Entities {
		fmt.Fprintf(s, "n%d {\n", s.node(e.Name))
		for _, f := range e.Fields {
			if fmt.Fprintf(s, "  %s %s", word(f.Type), word(f.Name)); f.IsKey {
				s.WriteString(" PK")
			}
			s.WriteString("\n")
		}
		s.WriteString("}\n")
	}
	for _, r := range d.Relations {
		fmt.Fprintf(s, "n%d %s n%d : %q\n", s.node(r.From), cmp.Or(cardinality.FindString(r.Cardinality), "||--o{"), s.node(r.To), plain(r.Label))
	}
	return "erDiagram\n" + s.String()
}
