package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Record is a JSON object of any shape, in the order that its author chose.
type Record []Field

// Field is one member of a Record.
type Field struct {
	Name  string
	Value json.RawMessage
}

// Get returns a member, or nil.
func (r Record) Get(name string) json.RawMessage {
	if i := r.index(name); i >= 0 {
		return r[i].Value
	}
	return nil
}

// Set replaces or adds a member.
func (r *Record) Set(name string, value json.RawMessage) {
	if i := r.index(name); i >= 0 {
		(*r)[i].Value = value
		return
	}
	*r = append(*r, Field{name, value})
}

// Without returns the record's other members.
func (r Record) Without(names ...string) Record {
	return slices.DeleteFunc(slices.Clone(r), func(f Field) bool { return slices.Contains(names, f.Name) })
}

func (r Record) index(name string) int {
	return slices.IndexFunc(r, func(f Field) bool { return f.Name == name })
}

func (r *Record) UnmarshalJSON(raw []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return fmt.Errorf("%.40s is not a JSON object", raw)
	}
	*r = Record{}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		field := Field{Name: fmt.Sprint(name)}
		if err := decoder.Decode(&field.Value); err != nil {
			return err
		}
		*r = append(*r, field)
	}
	return nil
}

func (r Record) MarshalJSON() ([]byte, error) {
	members := make([]string, len(r))
	for i, f := range r {
		name, _ := es.Marshal(f.Name) // a string always encodes
		members[i] = string(name) + ":" + string(f.Value)
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}
