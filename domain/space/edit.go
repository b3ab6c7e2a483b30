package space

import (
	"cmp"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/policy"
)

// Create opens a space.
type Create struct {
	Name string      `json:"name" max:"500"`
	Mode policy.Mode `json:"mode,omitempty" default:"chat" jsonschema:"Limits the tools of agents that work in it."`

	Origin       Origin     `json:"-"`
	Ticket       id.Ticket  `json:"-"`
	Participants []id.Agent `json:"-"`
}

func (c Create) Decide(Space) ([]Event, error) {
	name, err := es.Line("name", c.Name)
	if err != nil {
		return nil, err
	}
	return []Event{Created{name, cmp.Or(c.Mode, policy.Chat), cmp.Or(c.Origin, ByUser), c.Ticket, c.Participants}}, nil
}

// Edit changes the fields that it supplies.
type Edit struct {
	ID       id.Space    `json:"id"`
	Name     string      `json:"name,omitempty" max:"500"`
	Mode     policy.Mode `json:"mode,omitempty"`
	Archived *bool       `json:"archived,omitempty" jsonschema:"An archived space can be read but not written."`
}

func (c Edit) Decide(s Space) ([]Event, error) {
	var events []Event
	if c.Name != "" {
		name, err := es.Line("name", c.Name)
		if err != nil {
			return nil, err
		}
		if name != s.Name {
			events = append(events, Renamed{name})
		}
	}
	if c.Mode != "" && c.Mode != s.Mode {
		events = append(events, ModeChanged{s.Mode, c.Mode})
	}
	switch {
	case c.Archived == nil || *c.Archived == s.Archived:
	case *c.Archived:
		events = append(events, Archived{})
	default:
		events = append(events, Restored{})
	}
	return events, nil
}

// Join adds agents to a space. Nobody joins a direct-message space.
type Join struct{ Agents []id.Agent }

func (c Join) Decide(s Space) ([]Event, error) {
	var events []Event
	for i, agent := range c.Agents {
		if slices.Contains(s.Participants, agent) || slices.Contains(c.Agents[:i], agent) {
			continue
		}
		if s.Origin == AgentDM {
			return nil, ErrPrivate
		}
		events = append(events, Joined{agent})
	}
	return events, nil
}

// OpenConversation adds a conversation beside the standing one.
type OpenConversation struct {
	SpaceID id.Space `json:"space_id"`
	Name    string   `json:"name,omitempty" max:"200"`
}

func (c OpenConversation) Decide(s Space) ([]Event, error) {
	if s.Archived {
		return nil, ErrArchived
	}
	opened := ConversationOpened{s.nextConversation()}
	if c.Name == "" {
		return []Event{opened}, nil
	}
	name, err := es.Line("name", c.Name)
	if err != nil {
		return nil, err
	}
	return []Event{opened, ConversationNamed{opened.Conversation, name}}, nil
}
