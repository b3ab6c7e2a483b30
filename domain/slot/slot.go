// Package slot lets one thing at a time hold a name: an orchestration its
// ticket, or a pipeline run its trigger's subject.
package slot

import "github.com/wardroom-mcp/wardroom/domain/es"

// Events is the catalog of a Slot. Its key is a hash of the name.
var Events = es.NewCatalog[Slot]("slot", Taken{})

// Slot remembers its last holder, who may have finished since.
type Slot struct{ Holder string }

// Taken names the new holder.
type Taken struct {
	Holder string `json:"holder_id" audit:"keep"`
}

func (Taken) EventType() string          { return "SlotTaken" }
func (e Taken) Apply(s *Slot, _ es.Meta) { s.Holder = e.Holder }

// ErrHeld says that somebody else was quicker.
var ErrHeld = es.Refusal("already_open", "another one has just been started")

// Take replaces a holder that the caller has found to be finished.
type Take struct{ From, Holder string }

func (c Take) Decide(s Slot) ([]es.Event[Slot], error) {
	switch s.Holder {
	case c.Holder:
		return nil, nil
	case c.From:
		return []es.Event[Slot]{Taken{c.Holder}}, nil
	}
	return nil, ErrHeld
}
