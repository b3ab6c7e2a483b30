// Package peer guards how agents put work on each other: how often one may
// wake another, and to whom it may delegate.
package peer

import (
	"math"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// At most limit contacts are allowed in any window.
const (
	limit  = 10
	window = time.Minute
)

// Events is the catalog of a Pair.
var Events = es.NewCatalog[Pair]("peer_pair", Contacted{})

// Event is an event of a Pair.
type Event = es.Event[Pair]

// ErrRate refuses a contact over the limit.
var ErrRate = es.Refusal("rate_limited", "this agent has been contacted too often")

// Pair is one sender and one recipient, in that order.
type Pair struct {
	// Latest holds the times of the last contacts, oldest first.
	Latest []time.Time
}

// Contacted counts one message or wake. From is empty for all callers that act
// for no agent.
type Contacted struct {
	From id.Agent `json:"from,omitempty"`
	To   id.Agent `json:"to"`
}

func (Contacted) EventType() string { return "PeerContacted" }
func (Contacted) Apply(p *Pair, m es.Meta) {
	p.Latest = append(p.Latest[max(0, len(p.Latest)-limit+1):], m.At)
}

// Contact takes one of the pair's turns. A refused one is not counted.
type Contact struct {
	From, To id.Agent
	Now      time.Time
}

// Key is the key of the Pair.
func (c Contact) Key() string { return id.Hash(string(c.From), string(c.To)) }

func (c Contact) Decide(p Pair) ([]Event, error) {
	if len(p.Latest) == limit {
		if wait := p.Latest[0].Add(window).Sub(c.Now); wait > 0 {
			return nil, ErrRate.Withf("you have contacted this agent %d times within a minute; try again in %.0f s", limit, math.Ceil(wait.Seconds()))
		}
	}
	return []Event{Contacted{c.From, c.To}}, nil
}
