package redact

import (
	"cmp"
	"encoding/json"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Class says what a field holds that a redaction can take.
type Class int

// The classes. A string type of its own, such as an id or a status, has none,
// and neither has a field tagged audit:"keep".
const (
	Text     Class = iota + 1 // string
	FreeForm                  // json.RawMessage
	Body                      // es.Blob
)

var classes = map[reflect.Type]Class{
	reflect.TypeFor[string](): Text, reflect.TypeFor[json.RawMessage](): FreeForm, reflect.TypeFor[es.Blob](): Body,
}

// Field is a part of an event's data that can be redacted.
type Field struct {
	Path  string
	Class Class
	Value gjson.Result
}

// Blank returns what replaces the field.
func (f Field) Blank() es.Blank {
	value := `""`
	switch {
	case f.Class == Body:
		value = strconv.Quote(string(es.BlankBlob))
	case f.Value.IsObject():
		value = `{}`
	case f.Value.IsArray():
		value = `[]`
	}
	return es.Blank{Field: f.Path, Value: json.RawMessage(value)}
}

// Shapes knows where each type of event keeps its text.
type Shapes map[string]*shape

type shape struct {
	class   Class
	members map[string]*shape // of a struct
	element *shape            // of a list or map
	blobs   bool              // somewhere within
}

// Add learns the shapes of events.
func (s Shapes) Add(events ...es.Typed) {
	for _, e := range events {
		s[e.EventType()] = shapeOf(reflect.TypeOf(e), map[reflect.Type]*shape{})
	}
}

func shapeOf(t reflect.Type, seen map[reflect.Type]*shape) *shape {
	if t.Kind() == reflect.Pointer {
		return shapeOf(t.Elem(), seen)
	}
	if known := seen[t]; known != nil {
		return known
	}
	s := &shape{class: classes[t], blobs: classes[t] == Body}
	switch seen[t] = s; {
	case s.class != 0:
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array, t.Kind() == reflect.Map:
		s.element = shapeOf(t.Elem(), seen)
		s.blobs = s.element.blobs
	case t.Kind() == reflect.Struct:
		s.members = map[string]*shape{}
		for name, f := range Members(t) {
			if f.Tag.Get("audit") != "keep" {
				s.members[name] = shapeOf(f.Type, seen)
				s.blobs = s.blobs || s.members[name].blobs
			}
		}
	}
	return s
}

// Fields returns the parts of an event's data that can be redacted and are not blank.
func (s Shapes) Fields(eventType string, data []byte) (fields []Field) {
	s[eventType].walk("", gjson.ParseBytes(data), func(f Field) {
		if f.Value.Type != gjson.Null && f.Value.Raw != `""` && f.Value.Raw != string(f.Blank().Value) {
			fields = append(fields, f)
		}
	})
	return fields
}

// Blobs returns the bodies that an event names, other than the empty one.
func (s Shapes) Blobs(eventType string, data func() []byte) (blobs []es.Blob) {
	if shape := s[eventType]; shape == nil || !shape.blobs {
		return nil
	}
	for _, f := range s.Fields(eventType, data()) {
		if f.Class == Body {
			blobs = append(blobs, es.Blob(f.Value.Str))
		}
	}
	return blobs
}

func (s *shape) walk(path string, value gjson.Result, visit func(Field)) {
	switch {
	case s == nil:
	case s.class != 0:
		visit(Field{path, s.class, value})
	default:
		children(path, value, func(key, path string, child gjson.Result) {
			if s.element != nil {
				s.element.walk(path, child, visit)
			} else {
				s.members[key].walk(path, child, visit)
			}
		})
	}
}

func children(path string, value gjson.Result, visit func(key, path string, child gjson.Result)) {
	if value.Type != gjson.JSON {
		return
	}
	if path != "" {
		path += "."
	}
	value.ForEach(func(key, child gjson.Result) bool {
		visit(key.String(), path+gjson.Escape(key.String()), child)
		return true
	})
}

// Members yields a struct's fields under the names that they have in JSON.
func Members(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		var nested []int // an embedded struct with a name of its own keeps its fields
		for _, f := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			if nested != nil && len(f.Index) > len(nested) && slices.Equal(f.Index[:len(nested)], nested) {
				continue
			}
			if f.Anonymous && name != "" {
				nested = f.Index
			}
			flattened := f.Anonymous && name == "" && (f.Type.Kind() == reflect.Struct || f.Type.Kind() == reflect.Pointer)
			if f.IsExported() && name != "-" && !flattened && !yield(cmp.Or(name, f.Name), f) {
				return
			}
		}
	}
}
