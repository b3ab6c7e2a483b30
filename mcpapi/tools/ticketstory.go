package tools

import (
	"context"
	"slices"

	"github.com/wardroom-mcp/wardroom/commands/tickets"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/ticketview"
)

type ticketWanted struct {
	ticketview.One
	Comments bool `json:"include_comments,omitempty"`
	History  bool `json:"include_history,omitempty"`
}

type ticketStory struct {
	ticketview.Detail
	Comments        []ticket.Remark  `json:"comments,omitzero"`
	CommentsOmitted int              `json:"comments_omitted,omitempty"`
	History         []tickets.Change `json:"history,omitzero"`
	HistoryOmitted  int              `json:"history_omitted,omitempty"`
}

// getTicket is get_ticket, with as many of the newest comments and changes as fit.
func getTicket(h *tickets.Handlers, v *ticketview.Queries) mcpapi.Handler[ticketWanted, ticketStory] {
	return func(ctx context.Context, by es.Caller, in ticketWanted) (s ticketStory, err error) {
		if s.Detail, err = v.Get(ctx, by, in.One); err != nil {
			return s, err
		}
		if !in.Comments && !in.History {
			return s, h.NoteRead(ctx, by, s.TicketID, s.ToRead())
		}
		comments, history, err := h.Story(ctx, by, s.TicketID)
		if err != nil {
			return s, err
		}
		room := projections.NewBudget(0)
		room.Fits(s.Detail)
		if in.Comments {
			s.Comments, s.CommentsOmitted = newest(room, comments)
		}
		if in.History {
			s.History, s.HistoryOmitted = newest(room, history)
		}
		return s, h.NoteRead(ctx, by, s.TicketID, s.ToRead())
	}
}

// newest returns the end of a list that fits, and the length of the rest.
func newest[T any](room *projections.Room, all []T) (kept []T, omitted int) {
	for i, item := range slices.Backward(all) {
		if before := *room; !room.Fits(item) {
			*room, omitted = before, i+1
			break
		}
	}
	return append([]T{}, all[omitted:]...), omitted
}
