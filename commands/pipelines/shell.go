package pipelines

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
)

var (
	reference   = regexp.MustCompile(`\$\{` + pipeline.ValueVariable + `[^}]*}`)
	wholeNumber = regexp.MustCompile(`^-?\d+$`)
	numberTests = []syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}
)

// fillScript returns a script in which each placeholder gives exactly its value, and the variables that hold those.
func fillScript(s pipeline.Scope, template string) (script string, env []string, err error) {
	if script, env, err = s.Script(template); err != nil || len(env) == 0 {
		return script, env, err
	}
	if script, err = unquote(script); err != nil {
		return "", nil, err
	}
	return script, env, checkPlaces(script, env)
}

func eachNode(script string, visit func(syntax.Node)) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return es.ErrInvalid.Withf("the script cannot be read as Bash: line %v", err)
	}
	for n := range syntax.Preorder(file) {
		visit(n)
	}
	return nil
}

// unquote takes each reference out of the single quotes around it.
func unquote(script string) (string, error) {
	var quotes []*syntax.SglQuoted
	err := eachNode(script, func(n syntax.Node) {
		if q, ok := n.(*syntax.SglQuoted); ok {
			quotes = append(quotes, q)
		}
	})
	slices.SortFunc(quotes, func(a, b *syntax.SglQuoted) int { return cmp.Compare(a.Pos().Offset(), b.Pos().Offset()) })
	var out strings.Builder
	var done uint
	for _, q := range quotes {
		outside := `'${0}'`
		if q.Dollar {
			outside = `'${0}$$'`
		}
		out.WriteString(script[done:q.Pos().Offset()])
		done = q.End().Offset()
		out.WriteString(reference.ReplaceAllString(script[q.Pos().Offset():done], outside))
	}
	return out.String() + script[done:], err
}

// checkPlaces refuses a reference that Bash would not expand, and text that it would evaluate.
func checkPlaces(script string, env []string) error {
	texts := map[string]string{}
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); !wholeNumber.MatchString(value) {
			texts[name] = value
		}
	}
	var wrong error
	counted := func(n syntax.Node) bool {
		if p, ok := n.(*syntax.ParamExp); ok && p.Param != nil {
			if text, found := texts[p.Param.Value]; found {
				wrong = es.ErrInvalid.Withf("line %d of the script does arithmetic on %.40q, which is not a whole number", p.Pos().Line(), text)
			}
		}
		_, command := n.(*syntax.CmdSubst)
		return !command
	}
	err := eachNode(script, func(n syntax.Node) {
		if text, ok := n.(*syntax.Lit); ok && strings.Contains(text.Value, "{"+pipeline.ValueVariable) {
			wrong = es.ErrInvalid.Withf(`line %d of the script has a placeholder that Bash would not fill: after \ or $, or in a here-document whose end is quoted`, n.Pos().Line())
		}
		for _, part := range arithmetic(n) {
			if part != nil {
				syntax.Walk(part, counted)
			}
		}
	})
	return cmp.Or(err, wrong)
}

// arithmetic returns the parts of a node in which Bash evaluates a variable's text, commands and all.
func arithmetic(n syntax.Node) []syntax.Node {
	switch n := n.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return []syntax.Node{n}
	case *syntax.BinaryTest:
		if slices.Contains(numberTests, n.Op) {
			return []syntax.Node{n}
		}
	case *syntax.Assign:
		return []syntax.Node{n.Index}
	case *syntax.ParamExp:
		slice := cmp.Or(n.Slice, &syntax.Slice{})
		return []syntax.Node{n.Index, slice.Offset, slice.Length}
	}
	return nil
}
