package call

import (
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Refusals is the catalog of a Refusal. Each has a stream, named after its call.
var Refusals = es.NewCatalog[Refusal]("refusal", Refused{})

// Refusal is a call that the gate did not let through.
type Refusal struct{ Refused }

// Refused has the caller and the tool in its envelope, and keeps no argument.
type Refused struct {
	Code  string   `json:"code" audit:"keep"`
	Space id.Space `json:"space_id,omitempty"`
	Mode  string   `json:"mode,omitempty" audit:"keep"`
	// Unrecorded counts the caller's refusals that the rate limit left out
	// since its last recorded one.
	Unrecorded int `json:"unrecorded,omitempty"`
}

func (Refused) EventType() string             { return "CallRefused" }
func (e Refused) Apply(r *Refusal, _ es.Meta) { r.Refused = e }

// Decide records the refusal.
func (e Refused) Decide(Refusal) ([]es.Event[Refusal], error) { return []es.Event[Refusal]{e}, nil }
