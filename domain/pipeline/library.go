package pipeline

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// LibraryKey is the key of a workspace's one Library.
const LibraryKey = "all"

// LibraryEvents is the catalog of a Library.
var LibraryEvents = es.NewCatalog[Library]("pipeline_library", TemplateSaved{}, TriggerSet{}, TriggerRemoved{})

// LibraryEvent is an event of a Library.
type LibraryEvent = es.Event[Library]

// Library is a workspace's templates and triggers. They share a stream because
// templates must not call each other in a circle.
type Library struct {
	Templates map[string]Template
	Triggers  map[TriggerID]Trigger
}

// With returns a copy that also has the built-in templates, where none of its own has their id.
func (l Library) With(builtIn map[string]Template) Library {
	all := map[string]Template{}
	maps.Copy(all, builtIn)
	maps.Copy(all, l.Templates)
	return Library{all, maps.Clone(l.Triggers)}
}

// Template returns a template, or refuses an unknown one.
func (l Library) Template(key string) (Template, error) {
	t, ok := l.Templates[key]
	if !ok {
		return t, es.ErrNotFound.Withf("there is no template %.80q; there are %s", key, strings.Join(sorted(l.Templates), ", "))
	}
	return t, nil
}

// Events of a Library.
type (
	TemplateSaved struct {
		Template Template `json:"template"`
	}
	TriggerSet     struct{ Trigger }
	TriggerRemoved struct {
		ID TriggerID `json:"id"`
	}
)

func (TemplateSaved) EventType() string { return "PipelineTemplateSaved" }
func (e TemplateSaved) Apply(l *Library, _ es.Meta) {
	if l.Templates == nil {
		l.Templates = map[string]Template{}
	}
	l.Templates[e.Template.ID] = e.Template
}

func (TriggerSet) EventType() string { return "TriggerSet" }
func (e TriggerSet) Apply(l *Library, m es.Meta) {
	if l.Triggers == nil {
		l.Triggers = map[TriggerID]Trigger{}
	}
	e.Revision, e.Since = m.Revision, m.At
	l.Triggers[e.ID] = e.Trigger
}

func (TriggerRemoved) EventType() string             { return "TriggerRemoved" }
func (e TriggerRemoved) Apply(l *Library, _ es.Meta) { delete(l.Triggers, e.ID) }

// Save stores the next version of a template that has passed its own Check.
func (l Library) Save(t Template) ([]LibraryEvent, error) {
	old := l.Templates[t.ID]
	if t.Version, t.BuiltIn = old.Version, false; reflect.DeepEqual(JSON(t), JSON(old)) {
		return nil, nil
	}
	t.Version++
	next := l.With(nil)
	next.Templates[t.ID] = t
	for _, callee := range t.callees() {
		if _, err := next.Template(callee); err != nil {
			return nil, err
		}
	}
	if loop := es.Loop([]string{t.ID}, func(key string) []string { return next.Templates[key].callees() }); loop != nil {
		return nil, es.ErrInvalid.Withf("templates must not call themselves: %s", strings.Join(loop, " -> "))
	}
	return []LibraryEvent{TemplateSaved{t}}, nil
}

func (t Template) callees() (all []string) {
	for _, s := range t.Steps {
		if s.Does() == BodyCall && !slices.Contains(all, s.Config.Extras.Template) {
			all = append(all, s.Config.Extras.Template)
		}
	}
	return all
}
