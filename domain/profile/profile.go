// Package profile holds a workspace's runtime profiles, the recipes by which
// runs are launched. They share one stream because their names are unique.
package profile

import (
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Key is the key of a workspace's one Set.
const Key = "all"

// Events is the catalog of a Set.
var Events = es.NewCatalog[Set]("runtime_profiles", Created{}, Changed{})

// Event is an event of a Set.
type Event = es.Event[Set]

// Family is the protocol that a profile's command speaks.
type Family string

// The families.
const (
	Claude Family = "claude"
	ACP    Family = "acp"
	Pi     Family = "pi"
	Codex  Family = "codex"
	CLI    Family = "cli"
)

func (Family) Enum() []string { return []string{"claude", "acp", "pi", "codex", "cli"} }

// Recipe is the part of a profile that agents can write and read.
type Recipe struct {
	ID          id.RuntimeProfile `json:"id"`
	Name        string            `json:"name"`
	Family      Family            `json:"protocol_family"`
	Command     string            `json:"command"`
	FixedArgs   []string          `json:"fixed_args"`
	Description *string           `json:"description"`
}

// Access is what a confined run may see of its host. Only the operator sets or reads it.
type Access struct {
	ReadPaths  []string `json:"read_paths,omitzero" audit:"keep" max:"4096" items:"100" jsonschema:"Absolute paths that a confined run may read."`
	WritePaths []string `json:"write_paths,omitzero" audit:"keep" max:"4096" items:"100" jsonschema:"Absolute paths that it may also write."`
	EnvNames   []string `json:"env_names,omitzero" audit:"keep" max:"200" items:"100" jsonschema:"Names of the server's environment variables that it gets."`
}

// Profile is a whole runtime profile.
type Profile struct {
	Recipe
	Access
}

// Set is a workspace's profiles. Apply replaces a Profile whole, so one that
// was read from a Set may be kept.
type Set struct {
	Profiles map[id.RuntimeProfile]Profile
}

// Get returns a profile, or refuses an unknown one.
func (s Set) Get(key id.RuntimeProfile) (Profile, error) {
	p, ok := s.Profiles[key]
	if !ok {
		return p, es.NotFound("runtime profile", key)
	}
	return p, nil
}

// Events of a Set. Each holds the whole profile.
type (
	Created struct{ Profile }
	Changed struct{ Profile }
)

func (Created) EventType() string { return "RuntimeProfileCreated" }
func (e Created) Apply(s *Set, _ es.Meta) {
	if s.Profiles == nil {
		s.Profiles = map[id.RuntimeProfile]Profile{}
	}
	s.Profiles[e.ID] = e.Profile
}

func (Changed) EventType() string         { return "RuntimeProfileChanged" }
func (e Changed) Apply(s *Set, _ es.Meta) { s.Profiles[e.ID] = e.Profile }
