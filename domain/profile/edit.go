package profile

import (
	"cmp"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/roster"
)

// maxBytes keeps one profile inside the byte budget of a result.
const maxBytes = 48 << 10

var envName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Draft is a new profile as an agent may describe it.
type Draft struct {
	Name        string   `json:"name" max:"100" jsonschema:"Unique in the workspace."`
	Command     string   `json:"command" max:"4096" jsonschema:"The program, without arguments."`
	Family      Family   `json:"protocol_family,omitempty" default:"cli"`
	FixedArgs   []string `json:"fixed_args,omitempty" items:"100"`
	Description string   `json:"description,omitempty" max:"4096"`
}

// Create adds a profile.
type Create struct {
	ID id.RuntimeProfile `json:"-"`
	Draft
	Access
}

func (c Create) Decide(s Set) ([]Event, error) {
	if _, exists := s.Profiles[c.ID]; exists {
		return nil, nil
	}
	recipe := Recipe{c.ID, c.Name, cmp.Or(c.Family, CLI), c.Command, c.FixedArgs, es.OrNull(c.Description)}
	p, err := s.checked(Profile{recipe, c.Access})
	if err != nil {
		return nil, err
	}
	return []Event{Created{p}}, nil
}

// Edit changes the fields that it supplies. A list is replaced whole.
type Edit struct {
	ID          id.RuntimeProfile `json:"id"`
	Name        string            `json:"name,omitempty" max:"100"`
	Command     string            `json:"command,omitempty" max:"4096"`
	Family      Family            `json:"protocol_family,omitempty"`
	FixedArgs   []string          `json:"fixed_args,omitzero" items:"100"`
	Description *string           `json:"description,omitempty" max:"4096"`
	Access
}

func (c Edit) Decide(s Set) ([]Event, error) {
	old, err := s.Get(c.ID)
	if err != nil {
		return nil, err
	}
	p := old
	p.Name, p.Command, p.Family = cmp.Or(c.Name, p.Name), cmp.Or(c.Command, p.Command), cmp.Or(c.Family, p.Family)
	if c.Description != nil {
		p.Description = es.OrNull(*c.Description)
	}
	p.FixedArgs, p.EnvNames = supplied(c.FixedArgs, p.FixedArgs), supplied(c.EnvNames, p.EnvNames)
	p.ReadPaths, p.WritePaths = supplied(c.ReadPaths, p.ReadPaths), supplied(c.WritePaths, p.WritePaths)
	if p, err = s.checked(p); err != nil || reflect.DeepEqual(p, old) {
		return nil, err
	}
	return []Event{Changed{p}}, nil
}

func supplied(list, old []string) []string {
	if list == nil {
		return old
	}
	return list
}

func (s Set) checked(p Profile) (_ Profile, err error) {
	if p.Name, err = es.Line("name", p.Name); err != nil {
		return p, err
	}
	if p.Command, err = es.Line("command", p.Command); err != nil {
		return p, err
	}
	for _, other := range s.Profiles {
		if other.ID != p.ID && strings.EqualFold(other.Name, p.Name) {
			return p, roster.ErrNameTaken.Withf("a runtime profile is already named %q, and names ignore case; choose another", other.Name)
		}
	}
	for _, name := range p.EnvNames {
		// Not echoed: it may be NAME=secret.
		if !envName.MatchString(name) {
			return p, es.ErrInvalid.Withf("env_names must hold only names such as API_KEY; values come from the server's environment")
		}
	}
	for _, name := range slices.Concat(p.ReadPaths, p.WritePaths) {
		if !path.IsAbs(name) {
			return p, es.ErrInvalid.Withf("read_paths and write_paths must be absolute, and %.200q is not", name)
		}
	}
	for _, list := range []*[]string{&p.FixedArgs, &p.ReadPaths, &p.WritePaths, &p.EnvNames} {
		*list = append([]string{}, *list...)
	}
	return p, es.Fit("the profile", p, maxBytes)
}
