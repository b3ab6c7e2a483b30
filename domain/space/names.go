package space

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// ConversationNamed gives a conversation its first name, or another.
type ConversationNamed struct {
	Conversation id.Conversation `json:"conversation_id"`
	Name         string          `json:"name"`
}

func (ConversationNamed) EventType() string { return "ConversationNamed" }
func (e ConversationNamed) Apply(s *Space, _ es.Meta) {
	names := map[id.Conversation]string{} // a copy, since callers may still hold the last
	maps.Copy(names, s.ConversationNames)
	names[e.Conversation] = e.Name
	s.ConversationNames = names
}

// NameOf returns a conversation's name. One that was given none goes by its place.
func (s Space) NameOf(c id.Conversation) string {
	if place := slices.Index(s.Conversations, c); place > 0 {
		return cmp.Or(s.ConversationNames[c], "Conversation "+strconv.Itoa(place+1))
	}
	return cmp.Or(s.ConversationNames[Standing(s.ID)], "Main")
}

// RenameConversation names a conversation.
type RenameConversation struct {
	ID   id.Conversation `json:"id"`
	Name string          `json:"name" max:"200"`
}

func (c RenameConversation) Decide(s Space) ([]Event, error) {
	name, err := es.Line("name", c.Name)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(s.Conversations, c.ID) {
		return nil, es.NotFound("conversation", c.ID)
	}
	if name == s.NameOf(c.ID) {
		return nil, nil
	}
	return []Event{ConversationNamed{c.ID, name}}, nil
}
