package pipelines

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
)

// Aliases can make a small file expand without end.
const maxNodes, maxPath = 50_000, 500

var (
	templateType = reflect.TypeFor[pipeline.Template]()
	anyJSON      = reflect.TypeFor[json.RawMessage]()
)

// converter turns YAML into the JSON of a Go type, and notes each path's line.
type converter struct {
	lines map[string]int
	wrong es.Violations
	nodes int
}

func (c *converter) convert(n *yaml.Node, t reflect.Type, path string) json.RawMessage {
	if c.lines == nil {
		c.lines = map[string]int{}
	}
	if c.lines[path] == 0 {
		c.lines[path] = n.Line
	}
	if c.nodes++; c.nodes > maxNodes || len(path) > maxPath {
		c.wrong.Add(len(c.wrong) == 0, "", "the template is too large, or nested too deeply")
		c.nodes = maxNodes
		return nil
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch free := t == anyJSON; {
	case n.Kind == yaml.AliasNode:
		return c.convert(n.Alias, t, path)
	case n.ShortTag() == "!!null":
		return json.RawMessage("null")
	case n.Kind == yaml.MappingNode && (free || t.Kind() == reflect.Struct):
		return c.mapping(n, t, path)
	case n.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		if !free {
			t = t.Elem()
		}
		items := []json.RawMessage{}
		for i, item := range n.Content {
			items = append(items, c.convert(item, t, path+"["+strconv.Itoa(i)+"]"))
		}
		return pipeline.JSON(items)
	case n.Kind == yaml.ScalarNode && (t.Kind() == reflect.String || free && !slices.Contains([]string{"!!int", "!!float", "!!bool"}, n.ShortTag())):
		c.wrong.Add(strings.ContainsRune(n.Value, 0), path, "holds a NUL character")
		return pipeline.JSON(n.Value) // so routeKey: true is the text "true"
	case free:
		t = reflect.TypeFor[any]()
	}
	value := reflect.New(t)
	if n.Kind == yaml.ScalarNode && n.Decode(value.Interface()) == nil && pipeline.JSON(value.Interface()) != nil {
		return pipeline.JSON(value.Interface())
	}
	c.wrong.Add(true, path, "must be %s", wanted(t, n))
	return nil
}

func wanted(t reflect.Type, found *yaml.Node) string {
	switch t.Kind() {
	case reflect.Struct:
		return "keys with values"
	case reflect.Slice:
		return "a list"
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		if found.Style == yaml.FlowStyle {
			return "text; put quotes around a value that starts with { or ["
		}
		return "text"
	}
	return "a number"
}

func (c *converter) mapping(n *yaml.Node, t reflect.Type, path string) json.RawMessage {
	fields, names := map[string]reflect.Type{}, []string{}
	if t != anyJSON {
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			fields[name], names = field.Type, append(names, name)
		}
	}
	members := pipeline.Values{}
	for pair := range slices.Chunk(n.Content, 2) {
		name := pair[0].Value
		at := strings.TrimPrefix(path+"."+name, ".")
		c.lines[at] = pair[0].Line
		_, twice := members[name]
		c.wrong.Add(twice, at, "is given twice")
		switch field, known := fields[name]; {
		case t == anyJSON:
			members[name] = c.convert(pair[1], t, at)
		case !known:
			c.wrong.Add(true, at, "is not a setting here; there are %s", strings.Join(names, ", "))
		case pair[1].ShortTag() != "!!null":
			members[name] = c.convert(pair[1], field, at)
		}
	}
	return pipeline.JSON(members)
}
