// Package message is what is said in a space. Each message is a stream of its
// own, so posting loads nothing and never conflicts; the log gives the order.
package message

import (
	"cmp"
	"encoding/json"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/wake"
)

// Events is the catalog of a Message.
var Events = es.NewCatalog[Message]("message", Posted{}, wake.In[Message]{})

// Event is an event of a Message.
type Event = es.Event[Message]

// Type tells a reader how to show a message.
type Type string

// The types.
const (
	Text                  Type = "text"
	System                Type = "system"
	TicketCard            Type = "ticketCard"
	AgentTurn             Type = "agentTurn"
	ReviewNode            Type = "reviewNode"
	HireProposal          Type = "hireProposal"
	ReviewSummary         Type = "reviewSummary"
	Plan                  Type = "plan"
	UserQuestion          Type = "userQuestion"
	OrchestrationProposal Type = "orchestrationProposal"
	Artifact              Type = "artifact"
	Compaction            Type = "compaction"
)

// Message is one entry in a conversation.
type Message struct {
	ID           id.Message      `json:"message_id"`
	Space        id.Space        `json:"space_id"`
	Conversation id.Conversation `json:"conversation_id"`
	Sender
	Type    Type   `json:"message_type"`
	Content string `json:"content"`
	// Metadata is a JSON object whose keys depend on Type.
	Metadata json.RawMessage `json:"metadata,omitempty"`
}

// Sender is who a message is shown as coming from.
type Sender struct {
	SenderID string `json:"sender_id" audit:"keep"`
	// SenderType is user or agent.
	SenderType string `json:"sender_type" audit:"keep"`
}

// Server is the sender of what Wardroom says by itself.
var Server = Sender{"system", "agent"}

// SenderOf returns the agent that an actor speaks for, or else the actor itself.
func SenderOf(by es.Actor) Sender {
	switch {
	case by.Agent != "":
		return Sender{string(by.Agent), "agent"}
	case by.Role == es.RoleSystem:
		return Server
	}
	return Sender{cmp.Or(by.Name, string(by.Role)), "user"}
}

// Notice is another aggregate's event that also shows as a message. List each
// one in the spaces read model.
type Notice interface {
	es.Typed
	// Notice returns the message, or one with no Space if there is none to show.
	// Left empty, its id, conversation and sender come from the envelope.
	Notice() Message
}

// Posted is a message that was sent as such.
type Posted struct{ Message }

func (Posted) EventType() string                 { return "MessagePosted" }
func (e Posted) Apply(state *Message, _ es.Meta) { *state = e.Message }
func (e Posted) Notice() Message                 { return e.Message }
