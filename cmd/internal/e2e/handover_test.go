package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnAgentIsToldOnceHoweverItsTicketIsTaken(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	ada := w.as(w.Ada, "")
	for _, tool := range []string{"assign_ticket", "reassign_ticket"} {
		w.call("create_ticket", `{"title": $1}`, tool)
		key := ada.call("claim_ticket", `{}`).S("ticket.ticket_id")
		w.call(tool, `{"ticket_id": $1, "agent_id": $2}`, key, w.Bo)
	}
	w.call("create_ticket", `{"title": "given away"}`)
	ada.call("assign_ticket", `{"ticket_id": $1, "agent_id": $2}`, ada.call("claim_ticket", `{}`).S("ticket.ticket_id"), w.Bo)

	mail := ada.call("get_inbox", `{}`)
	require.Equal(t, []string{"assign_ticket", "reassign_ticket"}, mail.Strings("items.#.title"))
	require.Equal(t, []string{"reassigned_away", "reassigned_away"}, mail.Strings("items.#.kind"))
}
