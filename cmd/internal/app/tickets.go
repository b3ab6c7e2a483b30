package app

import (
	"github.com/wardroom-mcp/wardroom/commands/tickets"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/mcpapi/tools"
	"github.com/wardroom-mcp/wardroom/projections/ticketview"
)

func wireTickets(w *wiring) {
	v := ticketview.New(w.models)
	h := tickets.New(w.kernel, v)
	w.tickets = h
	w.models.Add(ticketview.Projection)
	w.tools.Add("tickets", tools.Tickets(h, v)...)
	w.methods.Add("tickets", operator.Tickets(h, v)...)
	gate.AcceptNames(w.gate, v.Named)
}
