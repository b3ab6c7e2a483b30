package tools

import (
	"bytes"
	"context"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/changes"
	"github.com/wardroom-mcp/wardroom/commands/inboxes"
	"github.com/wardroom-mcp/wardroom/commands/reservations"
	"github.com/wardroom-mcp/wardroom/commands/tickets"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/briefing"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/spaceview"
)

// Teamwork declares the opt-in tools for agents that organise their own work.
func Teamwork(k *commands.Kernel, claims *tickets.Claims, delivery *changes.Handlers, s briefing.Sources) []mcpapi.Tool {
	all := []mcpapi.Tool{
		mcpapi.Query(s.Brief, mcpapi.Spec{
			Name:        "get_briefing",
			Description: "Call this first, and after losing context: who you are, your tickets, reservations, unread count, notes and the policies.",
		}),
		mcpapi.Command(claims.Claim, mcpapi.Spec{
			Name:        "claim_ticket",
			Description: "Take the next ready ticket, or a given one, and start it. Any call of yours renews the claim; after lease_seconds of silence you lose it.",
			Actions:     []policy.Action{policy.VendorSyncWrite},
		}),
		mcpapi.Command(delivery.Submit, mcpapi.Spec{
			Name:        "submit_change",
			Description: "Hand in a branch for your ticket. The server checks, reviews and merges it, then closes the ticket; the outcome comes to your inbox.",
			Idempotent:  true,
		}),
		mcpapi.Command(s.Reservations.Reserve, mcpapi.Spec{
			Name:        "reserve_files",
			Description: "Reserve files before you edit them, all or none. A conflict names the holder. Repeat it to extend a reservation.",
			Idempotent:  true,
			Replayable:  true,
		}),
		mcpapi.Command(s.Reservations.Release, mcpapi.Spec{
			Name:        "release_files",
			Description: "End your file reservations when you are done.",
			Idempotent:  true,
			Replayable:  true,
		}),
		mcpapi.Query(listReservations(s.Reservations), mcpapi.Spec{
			Name:        "list_reservations",
			Role:        mcpapi.Viewer,
			Description: "List who has reserved which files, or check some paths against the others' reservations.",
		}),
		mcpapi.Query(awaitInbox(k, s.Inboxes, s.Spaces), mcpapi.Spec{
			Name:        "get_inbox",
			Description: "Read your unread messages, mentions and assignments, oldest first, and the asks that wait on you. Items stay until ack_inbox.",
		}),
		mcpapi.Command(s.Inboxes.Acknowledge, mcpapi.Spec{
			Name:        "ack_inbox",
			Description: "Mark an inbox item and all before it as read.",
			Idempotent:  true,
			Replayable:  true,
		}),
		mcpapi.Query(s.Spaces.Search, mcpapi.Spec{
			Name:        "search_messages",
			Role:        mcpapi.Viewer,
			Description: "Search messages and ticket comments in every space you can read, newest first.",
		}),
	}
	for i := range all {
		all[i].OptIn = true
	}
	return all
}

type reservationList struct {
	Reservations []reservations.Held `json:"reservations"`
	projections.Page
}

type reservationsWanted struct {
	reservations.Filter
	projections.Window
}

func listReservations(h *reservations.Handlers) mcpapi.Handler[reservationsWanted, reservationList] {
	return func(ctx context.Context, by es.Caller, in reservationsWanted) (reservationList, error) {
		held, err := h.List(ctx, by, in.Filter)
		if err != nil {
			return reservationList{}, err
		}
		page, err := projections.Cut(held, projections.Keyset[reservations.Held, string]{Paging: in.Paging, Limit: in.Limit, Key: func(r reservations.Held) string {
			return r.Pattern + "\x01" + string(r.Agent) + string(r.Repo)
		}})
		return reservationList{page.Items, page.Page}, err
	}
}

type inboxWanted struct {
	AgentID id.Agent `json:"agent_id" as:"actor"`
	Wait    int      `json:"wait_seconds,omitempty" clamp:"0,50" jsonschema:"If nothing is unread, wait this long for something."`
	spaceview.Recent
}

type inboxPage struct {
	Items    []spaceview.Item `json:"items"`
	OpenAsks []inboxes.Ask    `json:"open_asks"`
	projections.Page
}

// askBytes is the part of a page that is kept for the open asks.
const askBytes = 8 << 10

func awaitInbox(k *commands.Kernel, h *inboxes.Handlers, v *spaceview.Queries) mcpapi.Handler[inboxWanted, inboxPage] {
	return func(ctx context.Context, by es.Caller, in inboxWanted) (inboxPage, error) {
		space := []byte(id.Space("").Prefix() + "_")
		about := func(r es.Record) bool {
			return r.Workspace == by.Workspace && (r.Kind() == ticket.Events.Kind() || bytes.Contains(r.Data, space))
		}
		in.MaxBytes = max(in.MaxBytes-askBytes, in.MaxBytes/2)
		var page projections.Items[spaceview.Item]
		_, err := k.Await(ctx, time.Duration(in.Wait)*time.Second, about, func() (_ bool, err error) {
			page, err = v.Inbox(ctx, by, in.Recent)
			return page.Count > 0, err
		})
		if err != nil {
			return inboxPage{}, err
		}
		asks, err := h.OpenAsks(ctx, by)
		return inboxPage{page.Items, asks, page.Page}, err
	}
}
