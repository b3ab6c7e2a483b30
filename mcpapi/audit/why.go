package audit

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/commands/redactions"
	"github.com/wardroom-mcp/wardroom/domain/confirmation"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// Chain is an event and its causes, oldest first.
type Chain struct {
	Events []es.Record `json:"events"`
	// AllowedBy gave the nearest approval among the causes, if there is one.
	AllowedBy *es.Actor `json:"allowed_by"`
	Basis     Basis     `json:"allowed_through,omitempty"`
}

// Basis says what kind of approval allowed a call.
type Basis string

// The bases.
const (
	ByPerson     Basis = "person"
	ByClient     Basis = "client"
	ByClaim      Basis = "claim"
	ByAssignment Basis = "assignment"
)

// Explain says in a sentence how the call was allowed, given the name of AllowedBy.
func (c Chain) Explain(name string) string {
	switch c.Basis {
	case ByPerson:
		return fmt.Sprintf("Allowed by %s, with the token %s.", name, c.AllowedBy.Credential)
	case ByClient:
		return fmt.Sprintf("Allowed by the caller's own client, %s, with the token %s. Nothing shows that a person saw the question.", name, c.AllowedBy.Credential)
	case ByClaim:
		return fmt.Sprintf("Allowed by the claim of %s on the ticket. Nobody was asked.", name)
	case ByAssignment:
		return fmt.Sprintf("Allowed by the ticket's assignment, which %s made. Nobody was asked again.", name)
	}
	return "No confirmation is among its causes."
}

// basis returns how the first of some events allowed the second, or itself, if it did.
func basis(events []es.Record) Basis {
	cause := events[0]
	if cause.Type == (confirmation.Approved{}).EventType() {
		if !cause.Actor.Role.IsPerson() || gjson.GetBytes(cause.Data, "by_client").Bool() {
			return ByClient
		}
		return ByPerson
	}
	if len(events) == 1 || events[1].Stream != cause.Stream || events[1].Actor.Agent == "" {
		return ""
	}
	return map[string]Basis{ticket.Claimed{}.EventType(): ByClaim, ticket.Assigned{}.EventType(): ByAssignment}[cause.Type]
}

func (a Trail) why(r request) error {
	chain, err := a.chain(r.reader, r.QueryParam("event_id"))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, chain)
}

func (a Trail) chain(r reader, effect string) (chain Chain, err error) {
	event, err := redactions.Find(r.ctx, a.Kernel.Store, r.workspace, effect)
	for found := true; err == nil && found && len(chain.Events) < maxShown; {
		chain.Events = slices.Insert(chain.Events, 0, event)
		if b := basis(chain.Events); b != "" && chain.AllowedBy == nil {
			chain.AllowedBy, chain.Basis = new(event.Actor), b
		}
		event, found, err = a.cause(r, event)
	}
	return chain, err
}

func (a Trail) cause(r reader, effect es.Record) (es.Record, bool, error) {
	if asked := (confirmation.Requested{}).EventType(); effect.Kind() == confirmation.Events.Kind() && effect.Type != asked {
		// An answer comes from another call, and directly follows its question.
		for before, err := range a.Kernel.Store.ReadStream(r.ctx, effect.Stream, max(effect.Revision-2, 0)) {
			return before, err == nil && before.Revision < effect.Revision, err
		}
	}
	if effect.Causation == "" {
		return es.Record{}, false, nil
	}
	through, err := eventstore.Locate(r.ctx, a.Kernel.Store, effect.Causation)
	if err != nil {
		return es.Record{}, false, err
	}
	cause, found, err := eventstore.Find(r.ctx, a.Kernel.Store, min(through, effect.Position-1), func(e es.Record) bool { return e.ID == effect.Causation })
	return cause, found && r.sees(cause), err
}
