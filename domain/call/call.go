// Package call records what the gate must remember about calls: the outcome of
// one made with an idempotency key, and the ones that it refused.
package call

import (
	"encoding/json"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Events is the catalog of a Claim. Its key is a hash of the principal and the
// idempotency key.
var Events = es.NewCatalog[Claim]("call", Claimed{}, Completed{}, Released{})

// Event is an event of a Claim.
type Event = es.Event[Claim]

// Claim is the use of one idempotency key.
type Claim struct {
	// Releases counts the calls that held the key and were refused.
	Releases int
	Held     bool
	ArgsHash string
	Outcome  *Completed
}

// ErrKeyReused refuses a key that stands for another call.
var ErrKeyReused = es.Refusal("idempotency_key_reused",
	"this idempotency_key was used for another tool or other arguments; use a new key for a new call")

// Check refuses other arguments than those that hold the key.
func (c Claim) Check(argsHash string) error {
	// After a redaction has erased the hash, any arguments pass for the first.
	if c.Held && c.ArgsHash != "" && c.ArgsHash != argsHash {
		return ErrKeyReused
	}
	return nil
}

// Events of a Claim.
type (
	// Claimed has the key and the hash of the arguments in its envelope.
	Claimed   struct{}
	Completed struct {
		Result json.RawMessage `json:"result"`
		Text   string          `json:"text,omitempty"`
	}
	// Released frees the key of a call that was refused and so did nothing.
	Released struct {
		Code string `json:"code" audit:"keep"`
	}
)

func (Claimed) EventType() string         { return "CallClaimed" }
func (Claimed) Apply(c *Claim, m es.Meta) { c.Held, c.ArgsHash = true, m.ArgsHash }

func (Completed) EventType() string           { return "CallCompleted" }
func (e Completed) Apply(c *Claim, _ es.Meta) { c.Outcome = &e }

func (Released) EventType() string         { return "CallReleased" }
func (Released) Apply(c *Claim, _ es.Meta) { *c = Claim{Releases: c.Releases + 1} }

// Attempt is one call's hold on a key.
type Attempt struct {
	ArgsHash string
	// Releases is the claim's count when the call looked at it.
	Releases int
}

// Claim takes the key, unless this same call has it.
func (a Attempt) Claim(c Claim) ([]Event, error) {
	if c.Releases != a.Releases {
		return nil, es.ErrUnavailable.Withf("another call with this idempotency_key has just ended; repeat the call")
	}
	if err := c.Check(a.ArgsHash); err != nil || c.Held {
		return nil, err
	}
	return []Event{Claimed{}}, nil
}

// End records how the call ended, unless its twin on another node did so first.
func (a Attempt) End(outcome Event) func(Claim) ([]Event, error) {
	return func(c Claim) ([]Event, error) {
		if c.Releases != a.Releases || c.Outcome != nil {
			return nil, nil
		}
		return []Event{outcome}, nil
	}
}
