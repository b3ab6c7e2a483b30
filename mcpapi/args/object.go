package args

import (
	"bytes"
	"encoding/json"
	"reflect"
	"unicode/utf8"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Object is a call's arguments before they are decoded.
type Object map[string]json.RawMessage

// Parse splits arguments into members. Absent arguments are an empty object.
func Parse(arguments json.RawMessage) (Object, error) {
	if !utf8.Valid(arguments) {
		return nil, es.ErrInvalid.Withf("the arguments are not valid UTF-8")
	}
	object := Object{}
	if !absent(arguments) && json.Unmarshal(unwrap(arguments), &object) != nil || object == nil {
		return nil, es.ErrInvalid.Withf("the arguments must be a JSON object")
	}
	return object, nil
}

// Text returns a string member, or "" if it is absent or null.
func (o Object) Text(name string) (string, error) {
	var d decoder
	var text string
	if !absent(o[name]) {
		d.value(idSchema, o[name], reflect.ValueOf(&text).Elem(), name)
	}
	return text, d.err()
}

var idSchema = &Schema{Type: "string", GoType: reflect.TypeFor[string](), maxBytes: maxIDBytes}

// Texts returns the strings in a property that holds one or a list of them, or
// none if it is blank or not valid.
func (o Object) Texts(p Property) []string {
	if p.Schema.Items == nil {
		if text, _ := o.Text(p.Name); text != "" {
			return []string{text}
		}
		return nil
	}
	var d decoder
	var texts []string
	list := &Schema{Type: "array", GoType: reflect.TypeOf(texts), Items: idSchema, maxItems: p.Schema.maxItems}
	if d.value(list, o[p.Name], reflect.ValueOf(&texts).Elem(), p.Name); d.err() != nil {
		return nil
	}
	return texts
}

// Take is Text that also removes the member.
func (o Object) Take(name string) (string, error) {
	defer delete(o, name)
	return o.Text(name)
}

// SetText sets a string member.
func (o Object) SetText(name, value string) { o[name] = quote(value) }

// Canonical encodes a decoded input, so that equal calls give equal bytes
// however they were spelt. It is what an approver is shown.
func (s *Schema) Canonical(input any) (json.RawMessage, error) {
	out := []byte{'{'}
	for _, p := range s.Properties {
		field := reflect.ValueOf(input).FieldByIndex(p.index)
		if field.IsZero() && !p.Required {
			continue
		}
		value, err := es.Marshal(field.Interface())
		if err != nil {
			return nil, err
		}
		out = appendMember(out, p.Name, value)
	}
	return append(out, '}'), nil
}

// Verbatim encodes arguments that no schema of ours governs, with their members
// in order of name. It refuses only what could not be shown to an approver.
func (o Object) Verbatim() (json.RawMessage, error) {
	encoded, err := es.Marshal(o)
	if reason := unstorable(encoded); reason != "" {
		return nil, es.ErrInvalid.Withf("an argument %s", reason)
	}
	return encoded, err
}

func absent(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

// unwrap returns the JSON inside a string. Models often send "5" for 5, and a
// list or object as its text.
func unwrap(raw json.RawMessage) json.RawMessage {
	var inner string
	if len(raw) == 0 || raw[0] != '"' || json.Unmarshal(raw, &inner) != nil {
		return raw
	}
	if trimmed := bytes.TrimSpace([]byte(inner)); len(trimmed) == 0 || json.Valid(trimmed) {
		return trimmed
	}
	return raw
}
