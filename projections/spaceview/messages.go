package spaceview

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/message"
	"github.com/wardroom-mcp/wardroom/projections"
)

// MessageFilter is the input of get_messages.
type MessageFilter struct {
	SpaceID        id.Space        `json:"space_id"`
	ConversationID id.Conversation `json:"conversation_id,omitempty"`
	After          id.Message      `json:"after,omitempty" jsonschema:"A message id: only what followed it."`
	Recent
}

// Message is an item of get_messages.
type Message struct {
	ID id.Message `json:"id"`
	message.Sender
	MessageType message.Type    `json:"message_type"`
	Content     string          `json:"content"`
	Metadata    json.RawMessage `json:"metadata"`
	CreatedAt   time.Time       `json:"created_at"`
	Position    int64           `json:"-"`
}

// Transcript pages forward, from After or from the start.
func (q *Queries) Transcript(ctx context.Context, by es.Caller, f MessageFilter) (page projections.Items[Message], err error) {
	conversation, err := q.readable(ctx, by, f.SpaceID, f.ConversationID)
	if err != nil {
		return page, err
	}
	var start int64
	if f.After != "" {
		if start, err = q.position(ctx, by, conversation, f.After); err != nil {
			return page, err
		}
	}
	return q.messages(ctx, by, conversation, f.Recent, start, `position > $1 ORDER BY position`)
}

// newest pages backward, though each page is oldest first.
func (q *Queries) newest(ctx context.Context, by es.Caller, f MessageFilter) (page projections.Items[Message], err error) {
	conversation, err := q.readable(ctx, by, f.SpaceID, f.ConversationID)
	if err != nil {
		return page, err
	}
	page, err = q.messages(ctx, by, conversation, f.Recent, math.MaxInt64, `position < $1 ORDER BY position DESC`)
	slices.Reverse(page.Items)
	return page, err
}

func (q *Queries) messages(ctx context.Context, by es.Caller, in id.Conversation, r Recent, start int64, direction string) (projections.Items[Message], error) {
	set := projections.Keyset[Message, int64]{Paging: r.Paging, Limit: r.Limit, Start: start, Key: func(m Message) int64 { return m.Position }}
	return projections.List(ctx, q.models, set, `
		SELECT id, sender_id, sender_type, message_type, content, metadata, created_at, position FROM messages
		WHERE workspace_id = $3 AND conversation_id = $4 AND `+direction+` LIMIT $2`, by.Workspace, in)
}

func (q *Queries) position(ctx context.Context, by es.Caller, conversation id.Conversation, key id.Message) (int64, error) {
	type place struct {
		ConversationID id.Conversation
		Position       int64
	}
	missing := es.ErrNotFound.Withf("after: this conversation has no message %.80q; leave it out for the newest messages", key)
	found, err := projections.One[place](ctx, q.models, missing,
		`SELECT conversation_id, position FROM messages WHERE workspace_id = $1 AND id = $2`, by.Workspace, key)
	if err == nil && found.ConversationID != conversation {
		err = missing
	}
	return found.Position, err
}

// MessageList is the result of get_messages.
type MessageList struct {
	Messages []Message `json:"messages"`
	projections.Page
}

// GetMessages answers get_messages.
func (q *Queries) GetMessages(ctx context.Context, by es.Caller, f MessageFilter) (MessageList, error) {
	list := q.newest
	if f.After != "" {
		list = q.Transcript
	}
	page, err := list(ctx, by, f)
	return MessageList{page.Items, page.Page}, err
}
