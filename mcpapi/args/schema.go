// Package args infers a tool's JSON Schema from its input struct, and decodes
// arguments as real clients and models send them.
//
// A field is required unless its json tag says omitempty or omitzero. A pointer
// tells an empty value from an absent one. Further tags:
//
//	jsonschema:"…"  the description
//	default:"50"    the value when absent
//	enum:"a,b"      the choices; or give the type a method Enum() []string
//	range:"0,4"     numbers outside are refused
//	clamp:"1,500"   numbers outside are moved inside
//	max:"500"       the most bytes of a string or object, or of each list item
//	items:"100"     the most items of a list
//	as:"actor"      the agent that acts; the gate fills and checks it
//	shown:"brief"   a list's objects are checked, but their fields are not published
//
// A json.RawMessage is any JSON object. A type with its own UnmarshalJSON gets
// its value as sent.
package args

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Limits of a field that sets none.
const (
	defaultMaxBytes = 64 << 10
	defaultMaxItems = 1000
	maxIDBytes      = 200
)

// Schema is the subset of JSON Schema that every widely used client accepts:
// inline, with exactly one type per node.
type Schema struct {
	Type        string          `json:"type"`
	Description string          `json:"description,omitempty"`
	Enum        []string        `json:"enum,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	Minimum     *float64        `json:"minimum,omitempty"`
	Maximum     *float64        `json:"maximum,omitempty"`
	Items       *Schema         `json:"items,omitempty"`
	Properties  Properties      `json:"properties,omitzero"`
	Required    []string        `json:"required,omitempty"`

	// GoType is the type that holds the value, without its pointer.
	GoType   reflect.Type `json:"-"`
	clamp    *[2]float64
	maxBytes int
	maxItems int
	custom   bool // the type decodes itself
}

// Property is one field of an object.
type Property struct {
	Name     string
	Schema   *Schema
	Required bool
	// Actor marks the argument that names who is acting.
	Actor bool

	index   []int
	pointer bool
	brief   bool
}

// Properties keeps declaration order, which is the order a reader wants.
type Properties []Property

// MarshalJSON writes the properties as one object.
func (all Properties) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for _, p := range all {
		shown := *p.Schema
		if p.brief {
			shown.Items = &Schema{Type: "object"}
		}
		schema, err := es.Marshal(&shown)
		if err != nil {
			return nil, err
		}
		out = appendMember(out, p.Name, schema)
	}
	return append(out, '}'), nil
}

// appendMember adds a member to an open JSON object.
func appendMember(object []byte, name string, value []byte) []byte {
	if len(object) > 1 {
		object = append(object, ',')
	}
	return append(append(append(object, quote(name)...), ':'), value...)
}

// Get returns the property with a name.
func (all Properties) Get(name string) (Property, bool) {
	for _, p := range all {
		if p.Name == name {
			return p, true
		}
	}
	return Property{}, false
}

var (
	rawType         = reflect.TypeFor[json.RawMessage]()
	timeType        = reflect.TypeFor[time.Time]()
	unmarshalerType = reflect.TypeFor[json.Unmarshaler]()
)

// For infers the schema of T. It panics on a declaration that it cannot read,
// which any test that builds the registry finds.
func For[T any]() *Schema { return infer(reflect.TypeFor[T](), "") }

func infer(t reflect.Type, tag reflect.StructTag) *Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	s := &Schema{GoType: t, maxBytes: defaultMaxBytes, maxItems: defaultMaxItems}
	s.custom = t != rawType && t != timeType && reflect.PointerTo(t).Implements(unmarshalerType)
	switch zero := reflect.Zero(t); {
	case t == rawType, t.Kind() == reflect.Map:
		s.Type = "object"
	case t == timeType, t.Kind() == reflect.String:
		s.Type = "string"
	case t.Kind() == reflect.Bool:
		s.Type = "boolean"
	case zero.CanInt():
		s.Type = "integer"
	case zero.CanFloat():
		s.Type = "number"
	case t.Kind() == reflect.Slice:
		s.Type, s.Items = "array", infer(t.Elem(), tag)
	case t.Kind() == reflect.Struct:
		s.Type = "object"
		s.addFields()
	default:
		panic(fmt.Sprintf("args: %s has no JSON Schema type", t))
	}
	s.constrain(tag)
	return s
}

func (s *Schema) addFields() {
	s.Properties = Properties{}
	for _, field := range reflect.VisibleFields(s.GoType) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" || !field.IsExported() {
			continue
		}
		p := Property{
			Name:     name,
			Schema:   infer(field.Type, field.Tag),
			Required: !strings.Contains(options, "omit"),
			Actor:    field.Tag.Get("as") == "actor",
			index:    field.Index,
			pointer:  field.Type.Kind() == reflect.Pointer,
			brief:    field.Tag.Get("shown") == "brief",
		}
		p.Schema.Description = field.Tag.Get("jsonschema")
		if value, ok := field.Tag.Lookup("default"); ok {
			if p.Schema.Default = json.RawMessage(value); p.Schema.Type == "string" {
				p.Schema.Default = quote(value)
			}
		}
		if p.Required {
			s.Required = append(s.Required, name)
		}
		s.Properties = append(s.Properties, p)
	}
}

func (s *Schema) constrain(tag reflect.StructTag) {
	if s.Type == "array" {
		if n, ok := tag.Lookup("items"); ok {
			s.maxItems = int(mustNumber(n))
		}
		return // the other tags are about the items
	}
	zero := reflect.Zero(s.GoType).Interface()
	if _, isID := zero.(interface{ Prefix() string }); isID {
		s.maxBytes = maxIDBytes
	}
	if choices, ok := zero.(interface{ Enum() []string }); ok {
		s.Enum = choices.Enum()
	}
	if choices, ok := tag.Lookup("enum"); ok {
		s.Enum = strings.Split(choices, ",")
	}
	if n, ok := tag.Lookup("max"); ok {
		s.maxBytes = int(mustNumber(n))
	}
	if low, high, ok := strings.Cut(tag.Get("range"), ","); ok {
		s.Minimum, s.Maximum = new(mustNumber(low)), new(mustNumber(high))
	}
	if low, high, ok := strings.Cut(tag.Get("clamp"), ","); ok {
		s.clamp = &[2]float64{mustNumber(low), mustNumber(high)}
	}
}

func mustNumber(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(fmt.Sprintf("args: a tag holds %q, which is not a number", text))
	}
	return n
}

func quote(text string) json.RawMessage {
	quoted, _ := es.Marshal(text) // a string always encodes
	return quoted
}
