package audit

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/eventstore/redact"
)

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

// Plain turns an aggregate's state, which was not written to be JSON, into maps
// and lists. A struct that is a map's key becomes its fields, joined by slashes.
func Plain(state any) any { return plain(reflect.ValueOf(state)) }

func plain(v reflect.Value) any {
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		if v.IsNil() {
			return nil
		}
		return plain(v.Elem())
	}
	if _, encodesItself := reflect.TypeAssert[json.Marshaler](v); encodesItself {
		return v.Interface()
	}
	members := map[string]any{}
	switch v.Kind() {
	case reflect.Struct:
		for name, f := range redact.Members(v.Type()) {
			if field, err := v.FieldByIndexErr(f.Index); err == nil {
				members[strings.ToLower(wordStart.ReplaceAllString(name, "${1}_${2}"))] = plain(field)
			}
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			name := fmt.Sprint(key)
			if key.Kind() == reflect.Struct {
				name = strings.ReplaceAll(strings.Trim(name, "{}"), " ", "/")
			}
			members[name] = plain(value)
		}
	case reflect.Slice, reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i))
		}
		return items
	default:
		return v.Interface()
	}
	return members
}

// part finds an entity inside a state that it shares: under its id as a key, or
// as a record with that id. It returns nil if the state does not hold it.
func part(state any, entity string) any {
	children, _ := state.([]any)
	if members, ok := state.(map[string]any); ok {
		if own := members["id"]; own != nil && fmt.Sprint(own) == entity {
			return members
		}
		if found := members[entity]; found != nil {
			return found
		}
		prefixed := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(members)) {
			if rest, ok := strings.CutPrefix(key, entity+"/"); ok {
				prefixed[rest] = members[key]
			}
			children = append(children, members[key])
		}
		if len(prefixed) > 0 {
			return prefixed
		}
	}
	for _, child := range children {
		if found := part(child, entity); found != nil {
			return found
		}
	}
	return nil
}
