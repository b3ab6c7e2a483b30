// Package wake is the request that an agent take a turn. It has no stream of
// its own: it is appended together with its cause, so a crash cannot lose it.
package wake

import (
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Reason tells the agent why it was woken.
type Reason string

// The reasons.
const (
	UserMessage    Reason = "userMessage"
	Assignment     Reason = "assignment"
	PipelineStep   Reason = "pipelineStep"
	ChildCompleted Reason = "childCompleted"
	FollowUp       Reason = "followUp"
	Recovery       Reason = "recovery"
)

// Requested asks for one run. A reactor on this type sees every wake, whichever
// stream holds it.
type Requested struct {
	Agent        id.Agent        `json:"agent_id"`
	Space        id.Space        `json:"space_id"`
	Conversation id.Conversation `json:"conversation_id"`
	Reason       Reason          `json:"reason"`
	// Message, Ticket and Team say what the run is about.
	Message id.Message `json:"message_id,omitempty"`
	Ticket  id.Ticket  `json:"ticket_id,omitempty"`
	Team    id.Team    `json:"team_id,omitempty"`
}

func (Requested) EventType() string { return "WakeRequested" }

// In is Requested as an event in the catalog of an aggregate with state S.
type In[S any] struct{ Requested }

func (In[S]) Apply(*S, es.Meta) {}
