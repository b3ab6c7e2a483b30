// Package inbox is how far an agent has read. The items follow from other
// aggregates' events, so delivering one can neither fail nor be lost.
package inbox

import "github.com/wardroom-mcp/wardroom/domain/es"

// Events is the catalog of an Inbox, which is keyed by its agent.
var Events = es.NewCatalog[Inbox]("inbox", Acknowledged{})

// Event is an event of an Inbox.
type Event = es.Event[Inbox]

// Item identifies what one event put into inboxes.
type Item string

func (Item) Prefix() string { return "inb" }

// Inbox holds the last acknowledgement.
type Inbox struct{ Through Item }

// Acknowledged marks an item and all before it as read.
type Acknowledged struct {
	Through Item `json:"through"`
}

func (Acknowledged) EventType() string           { return "InboxAcknowledged" }
func (e Acknowledged) Apply(i *Inbox, _ es.Meta) { i.Through = e.Through }

// Decide records the acknowledgement.
func (e Acknowledged) Decide(i Inbox) ([]Event, error) {
	if i.Through == e.Through {
		return nil, nil
	}
	return []Event{e}, nil
}
