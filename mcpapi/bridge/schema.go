package bridge

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/mcpapi/args"
)

// References can make a small schema expand without end.
const (
	maxSchemaDepth = 8
	maxSchemaNodes = 500
)

var schemaTypes = []string{"object", "array", "string", "integer", "number", "boolean"}

// portable rewrites a server's input schema in the subset that every client
// accepts, since one odd schema makes some of them drop our whole list. It only
// guides the model: the server still gets the arguments as they were written.
func portable(schema any) *args.Schema {
	encoded, _ := json.Marshal(schema) // it was decoded from JSON
	r := rewriter{root: gjson.ParseBytes(encoded)}
	s := r.node(r.root, 0)
	if s.Type != "object" {
		s = &args.Schema{Type: "object"}
	}
	if s.Properties == nil {
		s.Properties = args.Properties{}
	}
	return s
}

type rewriter struct {
	root  gjson.Result
	nodes int
}

func (r *rewriter) node(n gjson.Result, depth int) *args.Schema {
	s := &args.Schema{}
	r.merge(s, n, depth, true)
	switch {
	case s.Type != "":
	case s.Properties != nil:
		s.Type = "object"
	case s.Items != nil:
		s.Type = "array"
	default:
		s.Type = "string"
	}
	if s.Type != "string" {
		s.Enum = nil
	}
	if s.Type != "object" {
		s.Properties, s.Required = nil, nil
	}
	if s.Type == "array" {
		s.Items = cmp.Or(s.Items, &args.Schema{Type: "string"})
	} else {
		s.Items = nil
	}
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { _, ok := s.Properties.Get(name); return !ok })
	return s
}

// merge adds what n says to s. What an alternative requires does not bind.
func (r *rewriter) merge(s *args.Schema, n gjson.Result, depth int, binding bool) {
	for _, kind := range n.Get("type").Array() {
		if s.Type == "" && slices.Contains(schemaTypes, kind.Str) {
			s.Type = kind.Str
		}
	}
	if r.nodes++; depth > maxSchemaDepth || r.nodes > maxSchemaNodes {
		return
	}
	s.Description = cmp.Or(s.Description, clean(n.Get("description").Str, 1024))
	if binding {
		constrain(s, n)
	}
	n.Get("properties").ForEach(func(name, child gjson.Result) bool {
		if _, known := s.Properties.Get(name.Str); !known && name.Type == gjson.String {
			s.Properties = append(s.Properties, args.Property{Name: name.Str, Schema: r.node(child, depth+1)})
		}
		return r.nodes <= maxSchemaNodes
	})
	if items := n.Get("items"); s.Items == nil && items.IsObject() {
		s.Items = r.node(items, depth+1)
	}
	if path, local := strings.CutPrefix(n.Get(`\$ref`).Str, "#"); local {
		target := r.root
		for step := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '/' }) {
			target = target.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(step)))
		}
		r.merge(s, target, depth+1, binding)
	}
	for _, part := range n.Get("allOf").Array() {
		r.merge(s, part, depth+1, binding)
	}
	choices := slices.DeleteFunc(slices.Concat(n.Get("anyOf").Array(), n.Get("oneOf").Array()), func(c gjson.Result) bool { return c.Get("type").Str == "null" })
	for _, choice := range choices {
		r.merge(s, choice, depth+1, binding && len(choices) == 1)
	}
}

func constrain(s *args.Schema, n gjson.Result) {
	for _, name := range n.Get("required").Array() {
		if !slices.Contains(s.Required, name.Str) {
			s.Required = append(s.Required, name.Str)
		}
	}
	for _, member := range n.Get("enum").Array() {
		if member.Str != "" {
			s.Enum = append(s.Enum, member.Str)
		}
	}
	if value := n.Get("default"); value.Type != gjson.Null {
		s.Default = json.RawMessage(value.Raw)
	}
	if low := n.Get("minimum"); low.Type == gjson.Number {
		s.Minimum = &low.Num
	}
	if high := n.Get("maximum"); high.Type == gjson.Number {
		s.Maximum = &high.Num
	}
}
