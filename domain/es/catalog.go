package es

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
)

// Typed is anything with a stored event name.
type Typed interface {
	EventType() string
}

// Event is something that happened to an aggregate with state S. Apply never
// refuses, and accepts text that redaction has blanked.
type Event[S any] interface {
	Typed
	Apply(state *S, m Meta)
}

// Evolved is an event whose shape has changed since it was first stored.
type Evolved interface {
	// SchemaVersion is the current shape's version, from 2.
	SchemaVersion() int
	// Upcast turns the data of version from into that of the next version.
	Upcast(from int, data json.RawMessage) (json.RawMessage, error)
}

// Catalog lists the events of one kind of aggregate.
type Catalog[S any] struct {
	kind   string
	events []Typed
	types  map[string]reflect.Type
}

// NewCatalog declares an aggregate. Its kind is part of stream names for ever.
func NewCatalog[S any](kind string, events ...Event[S]) *Catalog[S] {
	c := &Catalog[S]{kind: kind, types: map[string]reflect.Type{}}
	for _, e := range events {
		c.events = append(c.events, e)
		c.types[e.EventType()] = reflect.TypeOf(e)
	}
	return c
}

// Kind names the aggregate in streams and messages.
func (c *Catalog[S]) Kind() string { return c.kind }

// Events returns a zero value of each event.
func (c *Catalog[S]) Events() []Typed { return c.events }

// Encode returns a record with the event's type, schema and data.
func (c *Catalog[S]) Encode(e Event[S]) (Record, error) {
	if c.types[e.EventType()] != reflect.TypeOf(e) {
		return Record{}, fmt.Errorf("%T is not in the %s catalog", e, c.kind)
	}
	data, err := Marshal(e)
	if err != nil {
		return Record{}, fmt.Errorf("encode %s: %w", e.EventType(), err)
	}
	return Record{Meta: Meta{Type: e.EventType(), Schema: SchemaOf(e)}, Data: data}, nil
}

// Decode returns the record's event in its current shape.
func (c *Catalog[S]) Decode(r Record) (Event[S], error) {
	t, ok := c.types[r.Type]
	if !ok {
		return nil, fmt.Errorf("%s holds the unknown event %s; a newer Wardroom may have written it", r.Stream, r.Type)
	}
	target := reflect.New(t)
	if err := decode(r, target.Interface()); err != nil {
		return nil, err
	}
	e, _ := reflect.TypeAssert[Event[S]](target.Elem())
	return e, nil
}

// Fold replays one stream for a caller that does not know its type of state.
type Fold struct {
	Apply  func(Record) error
	Decode func(Record) (Typed, error)
	// State points to the state so far.
	State any
}

// Fold starts a replay from nothing.
func (c *Catalog[S]) Fold() Fold {
	state := new(S)
	decode := func(r Record) (Typed, error) { return c.Decode(r) }
	return Fold{State: state, Decode: decode, Apply: func(r Record) error {
		event, err := c.Decode(r)
		if err == nil {
			event.Apply(state, r.Meta)
		}
		return err
	}}
}

// Decode returns the record's data as an E in its current shape.
func Decode[E Typed](r Record) (E, error) {
	var e E
	err := decode(r, &e)
	return e, err
}

// SchemaOf returns the version in which an event is written today.
func SchemaOf(event any) int {
	if e, ok := event.(Evolved); ok {
		return e.SchemaVersion()
	}
	return 1
}

func decode(r Record, target any) error {
	if current := SchemaOf(target); r.Schema > current {
		return fmt.Errorf("event %s is %s version %d, and this Wardroom reads up to %d", r.ID, r.Type, r.Schema, current)
	}
	data := r.Data
	if e, ok := target.(Evolved); ok {
		for from := r.Schema; from < e.SchemaVersion(); from++ {
			var err error
			if data, err = e.Upcast(from, data); err != nil {
				return fmt.Errorf("upcast event %s from %s version %d: %w", r.ID, r.Type, from, err)
			}
		}
	}
	if err := json.Unmarshal(data, target); err != nil {
		return fmt.Errorf("decode event %s (%s): %w", r.ID, r.Type, err)
	}
	return nil
}

// Marshal is json.Marshal that leaves <, > and & alone. Agents write code, and
// the escapes would cost six bytes each in the log and in a model's context.
func Marshal(v any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}
