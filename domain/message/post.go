package message

import (
	"cmp"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/wake"
)

// Together these keep one message inside the byte budget of a result.
const (
	maxContent  = 48 << 10
	maxMetadata = 12 << 10
)

// Post adds a message, and wakes agents with it.
type Post struct {
	Message
	Wake []id.Agent
	// Reason is wake.UserMessage if empty.
	Reason wake.Reason
}

func (c Post) Decide(Message) ([]Event, error) {
	// A turn in which an agent said nothing is still a turn.
	if c.Type = cmp.Or(c.Type, Text); c.Type != AgentTurn || c.Content != "" {
		if err := CheckContent(c.Content); err != nil {
			return nil, err
		}
	}
	if err := es.Fit("metadata", c.Metadata, maxMetadata); err != nil {
		return nil, err
	}
	events := []Event{Posted{c.Message}}
	for _, agent := range c.Wake {
		events = append(events, wake.In[Message]{Requested: wake.Requested{
			Agent: agent, Space: c.Space, Conversation: c.Conversation, Reason: cmp.Or(c.Reason, wake.UserMessage), Message: c.ID,
		}})
	}
	return events, nil
}

// CheckContent refuses text that is blank, or too long for a message.
func CheckContent(content string) error {
	if _, err := es.Text("content", content); err != nil {
		return err
	}
	return es.Fit("content", content, maxContent)
}

// Send is an agent's message, which wakes nobody.
type Send struct {
	SpaceID        id.Space        `json:"space_id"`
	SenderID       id.Agent        `json:"sender_id" as:"actor"`
	Content        string          `json:"content" max:"49152"`
	ConversationID id.Conversation `json:"conversation_id,omitempty"`
}

// Say is a person's message, which wakes the agents that it mentions.
type Say struct {
	SpaceID        id.Space        `json:"space_id"`
	Content        string          `json:"content" max:"49152" jsonschema:"Each @name wakes that agent."`
	ConversationID id.Conversation `json:"conversation_id,omitempty"`
}
