package console

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/ticketview"
)

// keysAtOnce is the most ids that ticket.find takes.
const keysAtOnce = 200

func isTicket(key string) bool { return strings.HasPrefix(key, id.Ticket("").Prefix()+"_") }

// loadKeys reads the keys of a list's tickets together. An auditor may read none.
func (v *visit) loadKeys(ids ...string) error {
	if v.keys == nil {
		v.keys = map[string]string{}
	}
	var wanted []string
	for _, each := range ids {
		if _, known := v.keys[each]; !known && isTicket(each) && opaque.MatchString(each) && v.Operator() {
			v.keys[each], wanted = "", append(wanted, each)
		}
	}
	for some := range slices.Chunk(wanted, keysAtOnce) {
		found, err := ask[projections.Items[ticketview.Found]](v, "ticket.find", "ids", some)
		if err != nil {
			return err
		}
		for _, t := range found.Items {
			if t.Key != string(t.ID) {
				v.keys[string(t.ID)] = t.Key
			}
		}
	}
	return nil
}

// TicketKey returns a key such as SHOP-143, or nothing for a ticket that has only its id.
func (v *visit) TicketKey(of any) (string, error) {
	err := v.loadKeys(text(of))
	return v.keys[text(of)], err
}

// WithKeys returns some changes, having read their tickets' keys.
func (v *visit) WithKeys(changes []change.Summary) ([]change.Summary, error) {
	var ids []string
	for _, c := range changes {
		ids = append(ids, string(c.TicketID))
	}
	return changes, v.loadKeys(ids...)
}

// TicketOf names the ticket in whose stream an event is, if it is in one.
func (v *visit) TicketOf(e es.Record) (string, error) {
	if !isTicket(e.AggregateID()) {
		return "", nil
	}
	key, err := v.TicketKey(e.AggregateID())
	return cmp.Or(key, e.AggregateID()), err
}

// entityID returns the id of the ticket that has a key, and any other text as it is.
func (v *visit) entityID(given string) (string, error) {
	if given == "" || isTicket(given) || !v.Operator() {
		return given, nil
	}
	t, err := ask[ticketview.Detail](v, "ticket.show", "id", given)
	if errors.Is(err, es.ErrNotFound) || errors.Is(err, es.ErrInvalid) {
		return given, nil
	}
	return string(t.TicketID), err
}
