// Package spaces handles spaces and what is said and kept in them: messages,
// notes and todos.
package spaces

import (
	"context"
	"errors"
	"fmt"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/message"
	"github.com/wardroom-mcp/wardroom/domain/notes"
	"github.com/wardroom-mcp/wardroom/domain/peer"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/domain/todo"
)

// Handlers are the family's commands.
type Handlers struct {
	kernel   *commands.Kernel
	roster   commands.Roster
	spaces   commands.Repository[id.Space, space.Space]
	messages commands.Repository[id.Message, message.Message]
	pairs    commands.Repository[string, peer.Pair]
	notes    commands.Repository[id.Space, notes.Notes]
	todos    commands.Repository[id.Conversation, todo.List]
}

// New wires the handlers.
func New(k *commands.Kernel) *Handlers {
	return &Handlers{
		kernel:   k,
		roster:   commands.NewRoster(k),
		spaces:   commands.Own[id.Space](k, space.Events),
		messages: commands.Own[id.Message](k, message.Events),
		pairs:    commands.Own[string](k, peer.Events),
		notes:    commands.Own[id.Space](k, notes.Events),
		todos:    commands.Own[id.Conversation](k, todo.Events),
	}
}

// Create opens a space.
func (h *Handlers) Create(ctx context.Context, by es.Caller, c space.Create) (space.Space, error) {
	return h.Ensure(ctx, by, es.NewID[id.Space](by), c)
}

// Ensure returns the space with a derived id, creating it if need be.
func (h *Handlers) Ensure(ctx context.Context, by es.Caller, key id.Space, c space.Create) (space.Space, error) {
	// Mostly it is there, and a read does not wait for the log's writers.
	if s, err := h.spaces.Load(ctx, by, key); !errors.Is(err, es.ErrNotFound) {
		return s, err
	}
	return h.spaces.Create(ctx, by, key, c.Decide)
}

// Get returns a space that the caller may read.
func (h *Handlers) Get(ctx context.Context, by es.Caller, key id.Space) (space.Space, error) {
	s, err := h.spaces.Load(ctx, by, key)
	if err != nil {
		return s, err
	}
	return s, s.Admits(by.Actor)
}

// Edit changes a space.
func (h *Handlers) Edit(ctx context.Context, by es.Caller, c space.Edit) (space.Space, error) {
	return h.spaces.Update(ctx, by, c.ID, c.Decide)
}

// Join adds agents to a space that the caller may write in. It is a step of its
// own, so it may follow Ensure or another Join.
func (h *Handlers) Join(ctx context.Context, by es.Caller, key id.Space, agents ...id.Agent) error {
	_, err := h.spaces.Update(ctx, by.Step("join_"+id.Hash(fmt.Sprint(agents))), key, func(s space.Space) ([]space.Event, error) {
		if err := s.Accepts(by.Actor); err != nil {
			return nil, err
		}
		return space.Join{Agents: agents}.Decide(s)
	})
	return err
}

// Conversation is the result of conversation.create.
type Conversation struct {
	ID      id.Conversation `json:"id"`
	SpaceID id.Space        `json:"space_id"`
}

// OpenConversation adds a conversation to a space.
func (h *Handlers) OpenConversation(ctx context.Context, by es.Caller, c space.OpenConversation) (Conversation, error) {
	if _, err := h.Get(ctx, by, c.SpaceID); err != nil {
		return Conversation{}, err
	}
	// The event names the conversation; by a repeat, the space may have later ones.
	events, err := h.spaces.Change(ctx, by, c.SpaceID, c.Decide)
	if err != nil {
		return Conversation{}, err
	}
	return Conversation{events[0].(space.ConversationOpened).Conversation, c.SpaceID}, nil
}

// RenameConversation names a conversation.
func (h *Handlers) RenameConversation(ctx context.Context, by es.Caller, c space.RenameConversation) (Conversation, error) {
	s, err := h.spaces.Update(ctx, by, space.Of(c.ID), c.Decide)
	return Conversation{c.ID, s.ID}, err
}

// writable returns the conversation that a write goes to, mostly without a query.
func (h *Handlers) writable(ctx context.Context, by es.Caller, key id.Space, named id.Conversation) (found id.Conversation, err error) {
	err = h.spaces.Recent(ctx, by, key, func(s space.Space) error {
		if s.ID == "" {
			return es.NotFound("space", key)
		}
		if err := s.Accepts(by.Actor); err != nil {
			return err
		}
		found, err = s.Conversation(named)
		return err
	})
	return found, err
}

// ExitPlan ends plan mode, on an approval that the caller has seen.
func (h *Handlers) ExitPlan(ctx context.Context, by es.Caller, key id.Space, c space.ExitPlan) (space.Space, error) {
	return h.spaces.Update(ctx, by, key, c.Decide)
}
