package es

import (
	"fmt"
	"strings"
)

// Violation is one thing wrong with a document, at a path such as steps[2].id.
type Violation struct{ Path, Text string }

// Violations gathers all that is wrong, so that one refusal can list it.
type Violations []Violation

// Add notes a violation if bad is true.
func (v *Violations) Add(bad bool, path, format string, args ...any) {
	if bad {
		*v = append(*v, Violation{path, fmt.Sprintf(format, args...)})
	}
}

// Err returns the refusal, or nil if nothing is wrong.
func (v Violations) Err() error {
	const most = 100
	if len(v) == 0 {
		return nil
	}
	var lines strings.Builder
	for _, one := range v[:min(len(v), most)] {
		fmt.Fprintf(&lines, "\n- %.200s: %.400s", one.Path, one.Text)
	}
	return ErrInvalid.Withf("nothing was stored; mend each of these (%d) and send it again:%s", len(v), lines.String())
}

// Loop returns a cycle among the nodes, as a path that ends where it began, or nil.
func Loop(nodes []string, edges func(string) []string) []string {
	const open, closed = 1, 2
	marks := map[string]int{}
	var visit func(path []string, node string) []string
	visit = func(path []string, node string) []string {
		switch marks[node] {
		case open:
			for path[0] != node {
				path = path[1:]
			}
			return append(path, node)
		case closed:
			return nil
		}
		marks[node] = open
		for _, next := range edges(node) {
			if loop := visit(append(path, node), next); loop != nil {
				return loop
			}
		}
		marks[node] = closed
		return nil
	}
	for _, node := range nodes {
		if loop := visit(nil, node); loop != nil {
			return loop
		}
	}
	return nil
}

// Clip returns text on one line, in at most limit characters.
func Clip(text string, limit int) string {
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' || r >= 0x7f && r <= 0x9f }), " "))
	return strings.TrimSpace(string(runes[:min(len(runes), limit)]))
}
