package e2e

import (
	"fmt"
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

func TestAMessageToManyIsStoredOnceAndEachReadsItOnce(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	space := w.rpc("space.create", `{"name": "crowd"}`).S("id")
	var crowd []client
	for i := range 7 {
		crowd = append(crowd, w.as(w.rpc("agent.create", `{"name": $1}`, fmt.Sprint("member", i)).S("id"), ""))
	}
	say := func(who int, text string) {
		crowd[who].call("send_message", `{"space_id": $1, "content": $2}`, space, text)
	}
	unread := func(who int) []string { return crowd[who].call("get_inbox", `{}`).Strings("items.#.content") }
	for who := range 6 {
		say(who, fmt.Sprint("hello from ", who))
	}
	say(0, "to all")
	say(1, "to @member5 too")
	require.Equal(t, []string{"hello from 4", "hello from 5", "to all", "to @member5 too"}, unread(3))
	require.Equal(t, []string{"message", "mention"}, crowd[5].call("get_inbox", `{}`).Strings("items.#.kind"))
	require.NotContains(t, unread(0), "to all")
	require.Empty(t, unread(6))

	item := crowd[5].call("get_inbox", `{"limit": 1}`).S("items.0.id")
	crowd[3].call("ack_inbox", `{"through": $1}`, item)
	require.Equal(t, []string{"to @member5 too"}, unread(3))
	require.Len(t, unread(5), 2)
	crowd[0].refused("not_found", "ack_inbox", `{"through": $1}`, item)
	crowd[6].refused("not_found", "ack_inbox", `{"through": $1}`, item)
	var rows int
	require.NoError(t, w.node.Kernel().DB.QueryRow(t.Context(), `SELECT count(*) FROM rm_spaces.inbox_items WHERE id = $1`, item).Scan(&rows))
	require.Equal(t, 1, rows)
}
