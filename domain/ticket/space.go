package ticket

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/message"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/domain/wake"
)

// Home is the space in which the ticket is discussed. Until the ticket has one
// the id is derived, so that racing first comments arrive at the same space.
func (t Ticket) Home() id.Space { return cmp.Or(t.Space, id.Derive[id.Space]("ticket", string(t.ID))) }

// NewHome is the command that creates Home.
func (t Ticket) NewHome() space.Create {
	words := strings.FieldsFunc(t.Title, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) })
	return space.Create{Name: cmp.Or(strings.Join(words, " "), string(t.ID)), Origin: space.BySystem, Ticket: t.ID}
}

// inSpace attaches Home before events that need it. The handler has created it.
func (t Ticket) inSpace(events ...Event) []Event {
	if t.Space != "" {
		return events
	}
	return append([]Event{SpaceAttached{t.Home()}}, events...)
}

func (t Ticket) wake(w wake.Requested) Event {
	w.Ticket, w.Space, w.Conversation = t.ID, t.Home(), space.Standing(t.Home())
	return wake.In[Ticket]{Requested: w}
}

// Comment says something in the ticket's space.
type Comment struct {
	TicketID id.Ticket `json:"ticket_id"`
	Content  string    `json:"content" max:"49152"`
	AuthorID id.Agent  `json:"author_id,omitempty" as:"actor"`

	Message id.Message `json:"-"`
	Wake    []id.Agent `json:"-"`
}

func (c Comment) Decide(t Ticket) ([]Event, error) {
	if err := message.CheckContent(c.Content); err != nil {
		return nil, err
	}
	events := t.inSpace(Commented{c.Message, t.ID, t.Home(), c.Content})
	for _, agent := range c.Wake {
		events = append(events, t.wake(wake.Requested{Agent: agent, Reason: wake.UserMessage, Message: c.Message}))
	}
	return events, nil
}

// Notice shows the comment in the space. Several tickets may share one, so it names its own.
func (e Commented) Notice() message.Message {
	metadata, _ := es.Marshal(struct { // a string always encodes
		Ticket id.Ticket `json:"ticket_id"`
	}{e.Ticket})
	return message.Message{ID: e.Message, Space: e.Space, Type: message.Text, Content: e.Content, Metadata: metadata}
}
