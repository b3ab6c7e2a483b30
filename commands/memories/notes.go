package memories

import (
	"context"
	"time"
	"unicode/utf8"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/memory"
)

// Noted is the result of the commands on an agent's notes.
type Noted struct {
	Status            string   `json:"status"`
	AgentID           id.Agent `json:"agent_id"`
	ObservationLength int      `json:"observation_length,omitempty"`
}

// Observe adds a line to the notes.
func (h *Handlers) Observe(ctx context.Context, by es.Caller, c memory.Observe) (Noted, error) {
	_, err := h.notes.Change(ctx, by, c.AgentID, c.Decide)
	return Noted{"recorded", c.AgentID, utf8.RuneCountInString(c.Observation)}, err
}

// ReplaceNotes replaces the notes.
func (h *Handlers) ReplaceNotes(ctx context.Context, by es.Caller, c memory.ReplaceNotes) (Noted, error) {
	_, err := h.notes.Change(ctx, by, c.AgentID, c.Decide)
	return Noted{Status: "updated", AgentID: c.AgentID}, err
}

// Mine names the agent whose own memory is read.
type Mine struct {
	AgentID id.Agent `json:"agent_id" as:"actor"`
}

// Notes is the result of get_my_notes.
type Notes struct {
	WorkspaceID id.Workspace `json:"workspace_id"`
	AgentID     id.Agent     `json:"agent_id"`
	Content     *string      `json:"content"`
	UpdatedAt   time.Time    `json:"updated_at,omitzero"`
	Message     string       `json:"message,omitempty"`
}

// Notes reads the stream itself: one text needs no read model.
func (h *Handlers) Notes(ctx context.Context, by es.Caller, c Mine) (Notes, error) {
	result := Notes{WorkspaceID: by.Workspace, AgentID: c.AgentID}
	err := h.notes.View(ctx, by, c.AgentID, func(n memory.Notes) error {
		if result.UpdatedAt = n.UpdatedAt; n.UpdatedAt.IsZero() {
			result.Message = "You have no notes yet. Start them with record_observation."
		} else {
			result.Content = &n.Content
		}
		return nil
	})
	return result, err
}

// NotesOf returns an agent's notes, which may be empty.
func (h *Handlers) NotesOf(ctx context.Context, by es.Caller, agent id.Agent) (content string, err error) {
	err = h.notes.View(ctx, by, agent, func(n memory.Notes) error {
		content = n.Content
		return nil
	})
	return content, err
}
