// Package playbook is a proposal with parameters, kept for reuse.
package playbook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/orchestration"
	"github.com/wardroom-mcp/wardroom/domain/pipeline"
)

// Events is the catalog of a Playbook.
var Events = es.NewCatalog[Playbook]("playbook", Saved{})

// ID identifies a playbook.
type ID string

func (ID) Prefix() string { return "pbk" }

// Named returns the id of the playbook with a name, which makes names unique.
func Named(workspace id.Workspace, name string) ID {
	return id.Derive[ID](string(workspace), strings.ToLower(strings.TrimSpace(name)))
}

// Playbook holds every version, oldest first.
type Playbook struct{ Versions []Saved }

// Saved is one whole version.
type Saved struct {
	ID          ID                     `json:"id"`
	Name        string                 `json:"name"`
	Version     int                    `json:"version"`
	Description string                 `json:"description,omitempty"`
	Params      []Param                `json:"params"`
	Template    orchestration.Proposal `json:"proposal"`
}

// Param is a value that a run of the playbook supplies.
type Param struct {
	Name        string   `json:"name" audit:"keep" max:"100"`
	Type        string   `json:"type,omitempty" audit:"keep" enum:"string,enumeration,repoRef,agentRef" default:"string"`
	Description string   `json:"description,omitempty" max:"2048"`
	Required    bool     `json:"required,omitempty" default:"true"`
	Default     string   `json:"default,omitempty" max:"8192"`
	Choices     []string `json:"choices,omitempty" max:"200" items:"100"`
}

func (Saved) EventType() string              { return "PlaybookSaved" }
func (e Saved) Apply(p *Playbook, _ es.Meta) { p.Versions = append(p.Versions, e) }

// Version returns a version, or the latest for zero.
func (p Playbook) Version(n int) (Saved, error) {
	if n = cmp.Or(n, len(p.Versions)); n < 1 || n > len(p.Versions) {
		return Saved{}, es.ErrNotFound.Withf("there is no such playbook or version in this workspace; create_playbook saves one")
	}
	return p.Versions[n-1], nil
}

// Decide stores the next version.
func (e Saved) Decide(p Playbook) ([]es.Event[Playbook], error) {
	latest, _ := p.Version(0) // the first has none before it
	e.Version, e.Description = latest.Version+1, cmp.Or(e.Description, latest.Description)
	return []es.Event[Playbook]{e}, nil
}

var (
	placeholder = regexp.MustCompile(`\{\{(\w+)\}\}`)
	// jsonString matches a key with its colon, so that only values are filled.
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`)
)

// substitute makes one pass over the string values, so that a value is never read as a template.
func substitute(template orchestration.Proposal, value func(name string) string) (filled orchestration.Proposal, err error) {
	size := 0
	encoded := jsonString.ReplaceAllFunc(pipeline.JSON(template), func(text []byte) []byte {
		if bytes.HasSuffix(text, []byte(":")) {
			return text
		}
		return placeholder.ReplaceAllFunc(text, func(found []byte) []byte {
			quoted := pipeline.JSON(value(string(found[2 : len(found)-2])))
			if size += len(quoted); size > 1<<20 {
				return nil
			}
			return quoted[1 : len(quoted)-1]
		})
	})
	if size > 1<<20 {
		return filled, es.ErrTooLarge.Withf("the filled playbook would be over 1 MiB")
	}
	return filled, json.Unmarshal(encoded, &filled)
}

// Check lists what would make every run of the playbook fail.
func (e Saved) Check(schema pipeline.SchemaCheck) error {
	// What depends on a value can be judged only in a run.
	v := slices.DeleteFunc(e.Template.Check(schema), func(one es.Violation) bool { return placeholder.MatchString(one.Text) })
	var names []string
	for i, p := range e.Params {
		at := fmt.Sprintf("params[%d]", i)
		v.Add(placeholder.FindString("{{"+p.Name+"}}") != "{{"+p.Name+"}}", at+".name", "must be letters, digits and _")
		v.Add(slices.Contains(names, p.Name), at+".name", "%q is used twice", p.Name)
		v.Add(p.Default != "" && !p.allows(p.Default), at+".default", "%q is not among the choices", p.Default)
		names = append(names, p.Name)
	}
	_, err := substitute(e.Template, func(name string) string {
		v.Add(!slices.Contains(names, name), "proposal", "{{%s}} is not among params", name)
		names = append(names, name)
		return ""
	})
	return cmp.Or(v.Err(), err)
}

func (p Param) allows(value string) bool {
	return p.Type != "enumeration" || len(p.Choices) == 0 || slices.Contains(p.Choices, value)
}

// Values returns each parameter's value, or lists what is wrong with the arguments.
func (e Saved) Values(arguments pipeline.Values) (map[string]string, es.Violations) {
	var v es.Violations
	values := map[string]string{}
	for _, p := range e.Params {
		value := p.Default
		if given, ok := arguments[p.Name]; ok && string(given) != "null" {
			value = pipeline.Text(given)
		}
		v.Add(p.Required && strings.TrimSpace(value) == "", "args."+p.Name, "is required")
		v.Add(value != "" && !p.allows(value), "args."+p.Name, "must be one of %s", strings.Join(p.Choices, ", "))
		values[p.Name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		_, declared := values[name]
		v.Add(!declared, "args."+name, "is not a parameter of this playbook")
	}
	return values, v
}

// Fill returns the proposal for a set of values.
func (e Saved) Fill(values map[string]string) (orchestration.Proposal, error) {
	return substitute(e.Template, func(name string) string { return values[name] })
}
