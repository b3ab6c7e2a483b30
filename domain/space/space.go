// Package space is where agents and people talk: its mode, participants and
// conversations. Messages, notes and todos have streams of their own, so the
// gate can read a space however much is said in it.
package space

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/policy"
)

// Events is the catalog of a Space.
var Events = es.NewCatalog[Space]("space",
	Created{}, Renamed{}, ModeChanged{}, Archived{}, Restored{}, Joined{}, ConversationOpened{}, ConversationNamed{}, PlanExited{})

// Event is an event of a Space.
type Event = es.Event[Space]

// Origin says who made a space.
type Origin string

// The origins.
const (
	ByUser   Origin = "user"
	AgentDM  Origin = "agentDm"
	BySystem Origin = "system"
)

// Space is a room with one mode.
type Space struct {
	ID           id.Space    `json:"id"`
	Name         string      `json:"name"`
	Mode         policy.Mode `json:"mode"`
	Origin       Origin      `json:"origin"`
	Ticket       id.Ticket   `json:"ticket_id,omitempty"`
	Archived     bool        `json:"archived"`
	Participants []id.Agent  `json:"participant_ids"`
	// Conversations starts with the standing one.
	Conversations []id.Conversation `json:"conversation_ids"`
	// ConversationNames holds the names that were given.
	ConversationNames map[id.Conversation]string `json:"conversation_names,omitempty"`
	// ModeChanges tells one stay in a mode from the next.
	ModeChanges int `json:"-"`
	// ExitedBy is the approval that made the last change of mode, if one did.
	ExitedBy string `json:"-"`
}

// Refusals of a Space.
var (
	ErrArchived = es.Refusal("space_archived", "the space is archived; ask the operator to restore it")
	ErrPrivate  = es.Refusal("space_private", "only its two agents and the operator can use a direct-message space")
)

// Oversees reports whether an actor may use every space, private ones too.
func Oversees(by es.Actor) bool { return by.Role.IsPerson() || by.Role == es.RoleSystem }

// Admits refuses a caller who may not read the space.
func (s Space) Admits(by es.Actor) error {
	if s.Origin != AgentDM || Oversees(by) || slices.Contains(s.Participants, by.Agent) {
		return nil
	}
	return ErrPrivate
}

// Accepts refuses a caller who may not write in the space.
func (s Space) Accepts(by es.Actor) error {
	if err := s.Admits(by); err != nil || !s.Archived {
		return err
	}
	return ErrArchived
}

// Conversation returns the named conversation, or the standing one if none is named.
func (s Space) Conversation(named id.Conversation) (id.Conversation, error) {
	if named == "" {
		return Standing(s.ID), nil
	}
	if !slices.Contains(s.Conversations, named) {
		return "", es.ErrNotFound.Withf("space %s has no conversation %.80q; leave conversation_id out for the standing one", s.ID, named)
	}
	return named, nil
}

// Standing returns the conversation that every space starts with.
func Standing(space id.Space) id.Conversation {
	return id.Conversation("cnv" + strings.TrimPrefix(string(space), space.Prefix()))
}

// Of returns the space of a conversation. The id holds it, so that no lookup is needed.
func Of(conversation id.Conversation) id.Space {
	standing, _, _ := strings.Cut(string(conversation), ".")
	return id.Space("spc" + strings.TrimPrefix(standing, conversation.Prefix()))
}

func (s Space) nextConversation() id.Conversation {
	return Standing(s.ID) + id.Conversation("."+strconv.Itoa(len(s.Conversations)+1))
}

// Events of a Space.
type (
	Created struct {
		Name         string      `json:"name"`
		Mode         policy.Mode `json:"mode"`
		Origin       Origin      `json:"origin"`
		Ticket       id.Ticket   `json:"ticket_id,omitempty"`
		Participants []id.Agent  `json:"participant_ids,omitempty"`
	}
	Renamed struct {
		Name string `json:"name"`
	}
	ModeChanged struct {
		From policy.Mode `json:"from"`
		To   policy.Mode `json:"to"`
	}
	Archived struct{}
	Restored struct{}
	Joined   struct {
		Agent id.Agent `json:"agent_id"`
	}
	ConversationOpened struct {
		Conversation id.Conversation `json:"conversation_id"`
	}
)

func (Created) EventType() string { return "SpaceCreated" }
func (e Created) Apply(s *Space, m es.Meta) {
	key := id.Space(m.AggregateID())
	*s = Space{
		ID: key, Name: e.Name, Mode: e.Mode, Origin: e.Origin, Ticket: e.Ticket,
		Participants: append([]id.Agent{}, e.Participants...), Conversations: []id.Conversation{Standing(key)},
	}
}

func (Renamed) EventType() string           { return "SpaceRenamed" }
func (e Renamed) Apply(s *Space, _ es.Meta) { s.Name = e.Name }

func (ModeChanged) EventType() string { return "SpaceModeChanged" }
func (e ModeChanged) Apply(s *Space, _ es.Meta) {
	s.Mode, s.ModeChanges, s.ExitedBy = e.To, s.ModeChanges+1, ""
}

func (Archived) EventType() string         { return "SpaceArchived" }
func (Archived) Apply(s *Space, _ es.Meta) { s.Archived = true }

func (Restored) EventType() string         { return "SpaceRestored" }
func (Restored) Apply(s *Space, _ es.Meta) { s.Archived = false }

func (Joined) EventType() string           { return "SpaceJoined" }
func (e Joined) Apply(s *Space, _ es.Meta) { s.Participants = append(s.Participants, e.Agent) }

func (ConversationOpened) EventType() string { return "ConversationOpened" }
func (e ConversationOpened) Apply(s *Space, _ es.Meta) {
	s.Conversations = append(s.Conversations, e.Conversation)
}
