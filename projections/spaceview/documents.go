package spaceview

import (
	"context"
	"math"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/notes"
	"github.com/wardroom-mcp/wardroom/domain/todo"
	"github.com/wardroom-mcp/wardroom/projections"
)

// NotesOf is the input of get_space_notes.
type NotesOf struct {
	SpaceID id.Space `json:"space_id"`
}

// Notes is the result of get_space_notes.
type Notes struct {
	SpaceID   id.Space  `json:"space_id"`
	Version   int64     `json:"version"`
	UpdatedBy string    `json:"updated_by,omitempty"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
	Content   *string   `json:"content"`
	Message   string    `json:"message,omitempty"`
}

// GetNotes answers get_space_notes.
func (q *Queries) GetNotes(ctx context.Context, by es.Caller, in NotesOf) (Notes, error) {
	page, err := q.NotesHistory(ctx, by, NotesFilter{in, Recent{Limit: 1}})
	if page.Count == 0 {
		return Notes{SpaceID: in.SpaceID, Message: "This space has no notes yet; update_space_notes starts them."}, err
	}
	n := page.Items[0]
	return Notes{SpaceID: n.SpaceID, Version: n.Version, UpdatedBy: n.UpdatedBy, UpdatedAt: n.UpdatedAt, Content: &n.Content}, err
}

// NotesFilter is the input of space.notes.
type NotesFilter struct {
	NotesOf
	Recent
}

// NotesHistory lists the versions of a space's notes, newest first.
func (q *Queries) NotesHistory(ctx context.Context, by es.Caller, f NotesFilter) (page projections.Items[notes.Notes], err error) {
	if _, err := q.readable(ctx, by, f.SpaceID, ""); err != nil {
		return page, err
	}
	set := projections.Keyset[notes.Notes, int64]{Paging: f.Paging, Limit: f.Limit, Start: math.MaxInt64, Key: func(n notes.Notes) int64 { return n.Version }}
	return projections.List(ctx, q.models, set, `
		SELECT space_id, version, content, updated_by, updated_at FROM space_notes
		WHERE workspace_id = $3 AND space_id = $4 AND version < $1 ORDER BY version DESC LIMIT $2`, by.Workspace, f.SpaceID)
}

// TodosOf is the input of todo_read.
type TodosOf struct {
	SpaceID        id.Space        `json:"space_id"`
	ConversationID id.Conversation `json:"conversation_id,omitempty"`
}

// Todos answers todo_read.
func (q *Queries) Todos(ctx context.Context, by es.Caller, in TodosOf) (todo.Report, error) {
	conversation, err := q.readable(ctx, by, in.SpaceID, in.ConversationID)
	if err != nil {
		return todo.Report{}, err
	}
	// A list that was never written is empty, not missing.
	list, err := projections.One[todo.List](ctx, q.models, nil,
		`SELECT items FROM todo_lists WHERE workspace_id = $1 AND conversation_id = $2`, by.Workspace, conversation)
	return list.Report(in.SpaceID), err
}
