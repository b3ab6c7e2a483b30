package pipeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Predicate is a test on a run's values.
type Predicate struct {
	// Type is and, or, not, fileExists or comparison, which is the default.
	Type string      `json:"type,omitempty" audit:"keep"`
	Of   []Predicate `json:"of,omitempty"`
	// Path lies in the folder of the run's scripts.
	Path string `json:"path,omitempty" audit:"keep"`
	// Left is a key, and Right a value, in which placeholders are filled.
	Left  string          `json:"left,omitempty" audit:"keep"`
	Op    string          `json:"op,omitempty" audit:"keep"`
	Right json.RawMessage `json:"right,omitempty"`
}

func (p Predicate) check(v *es.Violations, at string) {
	oneOf(v, at+".type", p.Type, "and", "or", "not", "fileExists", "comparison")
	switch p.Type {
	case "and", "or", "not":
		v.Add(len(p.Of) == 0 || p.Type == "not" && len(p.Of) > 1, at, "needs predicates under of; not takes one")
	case "fileExists":
		v.Add(p.Path == "", at, "needs a path")
	default:
		oneOf(v, at+".op", cmp.Or(p.Op, "(none)"), "equals", "notEquals", "contains", "exists", "notExists", "gt", "lt")
		v.Add(p.Left == "" || p.Right == nil && !strings.HasSuffix(p.Op, "xists"), at, "needs left and right")
	}
	for i, inner := range p.Of {
		inner.check(v, fmt.Sprintf("%s.of[%d]", at, i))
	}
}

// Route returns the branch that a condition step chooses.
func (e Extras) Route(s Scope, exists func(path string) bool) (string, error) {
	if e.Predicate != nil {
		holds, err := e.Predicate.holds(s, exists)
		return strconv.FormatBool(holds), err
	}
	value, ok := s.Get(e.SwitchKey)
	if !ok {
		return "", ErrUnresolved.Withf("%s has no value", e.SwitchKey)
	}
	for _, choice := range e.Cases {
		if strings.Contains(strings.ToLower(Text(value)), strings.ToLower(choice)) {
			return choice, nil
		}
	}
	return cmp.Or(e.Default, "default"), nil
}

func (p Predicate) holds(s Scope, exists func(string) bool) (bool, error) {
	switch p.Type {
	case "and", "or", "not":
		for _, inner := range p.Of {
			if holds, err := inner.holds(s, exists); err != nil || holds != (p.Type == "and") {
				return p.Type == "or", err
			}
		}
		return p.Type != "or", nil
	case "fileExists":
		path, err := s.Plain(p.Path)
		return err == nil && exists(path), err
	}
	value, found := s.Get(strings.Trim(p.Left, "{} "))
	if p.Op == "exists" || p.Op == "notExists" {
		return (found && string(value) != "null") == (p.Op == "exists"), nil
	}
	if !found {
		return false, ErrUnresolved.Withf("%s has no value", p.Left)
	}
	right, err := s.Plain(Text(p.Right))
	if err != nil {
		return false, err
	}
	return compare(value, p.Op, right)
}

func compare(value json.RawMessage, op, right string) (bool, error) {
	left := Text(value)
	switch op {
	case "equals", "notEquals":
		return (left == right) == (op == "equals"), nil
	case "contains":
		var list []json.RawMessage
		if json.Unmarshal(value, &list) == nil {
			return slices.ContainsFunc(list, func(item json.RawMessage) bool { return Text(item) == right }), nil
		}
		return strings.Contains(left, right), nil
	}
	a, errA := strconv.ParseFloat(left, 64)
	b, errB := strconv.ParseFloat(right, 64)
	if errA != nil || errB != nil {
		return false, es.ErrInvalid.Withf("%s compares numbers, not %.40q and %.40q", op, left, right)
	}
	return op == "gt" && a > b || op == "lt" && a < b, nil
}
