package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/blocks"
	"github.com/wardroom-mcp/wardroom/domain/es"
)

// mermaidSyntax is what could end a label or start markup in one.
var mermaidSyntax = regexp.MustCompile("[\"#<>&`]")

// Blocks is the plan as a revision of its conversation's artifact.
func (d Draft) Blocks() []blocks.Block {
	graph := "flowchart TD"
	steps := blocks.Block{Type: "table", Columns: columns("Key", "Type", "Title", "Depends on", "Description")}
	for i, n := range d.Nodes {
		label := mermaidSyntax.ReplaceAllStringFunc(es.Clip(n.Title, 80), func(c string) string { return fmt.Sprintf("#%d;", c[0]) })
		graph += fmt.Sprintf("\n  n%d[\"%s\"]", i, label)
		for _, key := range n.DependsOn {
			graph += fmt.Sprintf("\n  n%d --> n%d", slices.IndexFunc(d.Nodes, func(o Node) bool { return o.Key == key }), i)
		}
		steps.Rows = append(steps.Rows, []string{n.Key, n.Type, n.Title, strings.Join(n.DependsOn, ", "), n.Description})
	}
	all := []blocks.Block{{Type: "markdown", Text: d.Goal}, {Type: "mermaid", Source: graph}, steps}
	settled := blocks.Block{Type: "table", Columns: columns("Question", "Answer")}
	for _, c := range d.Clarifications {
		settled.Rows = append(settled.Rows, []string{c.Question, c.Answer})
	}
	if len(settled.Rows) > 0 {
		all = append(all, settled)
	}
	return all
}

func columns(labels ...string) (all []blocks.Column) {
	for _, label := range labels {
		all = append(all, blocks.Column{Key: strings.ToLower(label), Label: label})
	}
	return all
}
