package operator

import (
	"context"

	"github.com/wardroom-mcp/wardroom/commands/tickets"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/projections/ticketview"
)

// Tickets declares the methods for tickets. The operator calls the tools for the rest.
func Tickets(h *tickets.Handlers, v *ticketview.Queries) []mcpapi.Tool {
	show := func(ctx context.Context, by es.Caller, key id.Ticket) (ticketview.Detail, error) {
		return v.Get(ctx, by, ticketview.One{TicketID: key})
	}
	return []mcpapi.Tool{
		mcpapi.Query(v.Cards, mcpapi.Spec{Name: "ticket.list", Role: mcpapi.Viewer, Description: "List or search tickets, last updated first, with what each waits for."}),
		mcpapi.Query(v.Count, mcpapi.Spec{Name: "ticket.count", Role: mcpapi.Viewer, Description: "Count what ticket.list would give, by status. With query, parent, ready or waiting it stops at 1,000."}),
		mcpapi.Query(v.Labels, mcpapi.Spec{Name: "ticket.labels", Role: mcpapi.Viewer, Description: "List the labels that are in use."}),
		mcpapi.Query(v.Relinks, mcpapi.Spec{Name: "ticket.relinks", Role: mcpapi.Viewer, Description: "List each time that a ticket gained or lost a relation, newest first."}),
		mcpapi.Query(byID(show), mcpapi.Spec{Name: "ticket.show", Role: mcpapi.Viewer, Description: "Show a ticket."}),
		mcpapi.Query(v.InProject, mcpapi.Spec{Name: "project.tickets", Role: mcpapi.Viewer, Description: "List a project's tickets, last updated first."}),
		mcpapi.Command(h.Override, mcpapi.Spec{Name: "ticket.update", Role: mcpapi.Approver, Description: "Change a ticket. Any status is allowed, so this also reopens one."}),
		mcpapi.Command(h.Import, mcpapi.Spec{Name: "ticket.import", Description: "Add a batch of another tracker's links and tickets, for `wardroom import`."}),
		mcpapi.Query(v.Find, mcpapi.Spec{Name: "ticket.find", Role: mcpapi.Viewer, Description: "Say which of some tickets exist, for `wardroom import`."}),
		mcpapi.Query(v.Export, mcpapi.Spec{Name: "ticket.export", Role: mcpapi.Viewer, Description: "Page through whole tickets, for `wardroom export`."}),
	}
}
