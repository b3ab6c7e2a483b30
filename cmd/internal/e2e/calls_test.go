package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAKeyCostsNoCommitOfItsOwnAndARepeatGetsTheFirstResult(t *testing.T) {
	t.Parallel()
	n := start(t, onPostgres)
	w := n.world(t)
	const keyed = `{"title": "first", "idempotency_key": "k"}`
	var first reply
	loseOutcomes(t, n, func() { first = w.call("create_ticket", keyed) })
	var commits int
	require.NoError(t, n.Kernel().DB.QueryRow(t.Context(),
		`SELECT count(DISTINCT xmin::text) FROM wardroom.events WHERE meta->>'idempotency_key' = 'k'`).Scan(&commits))
	require.Equal(t, 1, commits)

	w.call("update_ticket", `{"ticket_id": $1, "title": "second"}`, first.S("ticket_id"))
	n.restart(t)
	w.refused("idempotency_key_reused", "create_ticket", `{"title": "another", "idempotency_key": "k"}`)
	require.Equal(t, first.Text, w.call("create_ticket", keyed).Text)
	require.Equal(t, []string{"second"}, w.call("list_tickets", `{}`).Strings("tickets.#.title"))
}

func TestAKeyOutlivesTheNameThatItsCallRemoved(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	const remove = `{"id": "ada", "idempotency_key": "k"}`
	require.Equal(t, w.rpc("agent.remove", remove).Raw, w.rpc("agent.remove", remove).Raw)
	require.Equal(t, "idempotency_key_reused", w.tryRPC("agent.remove", `{"id": "bo", "idempotency_key": "k"}`).Code)
}

func TestOfCallsThatRaceForAKeyOneRuns(t *testing.T) {
	t.Parallel()
	n := start(t)
	w := n.world(t)
	nodes := []client{w.client, w.on(n.join(t))}
	const keys = 20
	for key := range keys {
		var codes []func() string
		for i := range 4 {
			codes = append(codes, later(func() string {
				return nodes[i%2].try("create_ticket", `{"title": $1, "idempotency_key": $2}`, fmt.Sprint("title ", i), fmt.Sprint(key)).Code
			}))
		}
		require.ElementsMatch(t, []string{"", "idempotency_key_reused", "idempotency_key_reused", "idempotency_key_reused"},
			[]string{codes[0](), codes[1](), codes[2](), codes[3]()})
	}
	require.Len(t, ofType(n.events(t, 0), "TicketCreated"), keys)
}

func TestAnUnknownProtocolIsToldWhatWeSpeak(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	call := func(header, body, name string) response {
		c := w.with("Mcp-Protocol-Version", header).with("Mcp-Method", "tools/call").with("Mcp-Name", name)
		return c.send(http.MethodPost, "/mcp", fill(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_agents",
			"_meta": {"io.modelcontextprotocol/protocolVersion": $1, "io.modelcontextprotocol/clientCapabilities": {}}}}`, body))
	}
	for _, sent := range [][2]string{{"2099-01-01", "2099-01-01"}, {"2099-01-01", ""}, {"", "2099-01-01"}, {"1999-01-01", ""}, {"", "1999-01-01"}} {
		r := call(sent[0], sent[1], "list_agents")
		require.Equal(t, []int{400, -32022, 1}, []int{r.Status, int(r.Body.Get("error.code").Int()), int(r.Body.Get("id").Int())}, sent)
		require.Contains(t, r.Body.Get("error.data.supported").Raw, "2025-11-25")
	}
	require.Equal(t, "complete", call("2026-07-28", "2026-07-28", "list_agents").Body.Get("result.resultType").Str)
	require.EqualValues(t, -32020, call("2026-07-28", "2026-07-28", "other").Body.Get("error.code").Int())
	require.EqualValues(t, -32020, call("", "2026-07-28", "list_agents").Body.Get("error.code").Int())
}

func TestABatchIsAnsweredMessageByMessage(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	batch := "[" + toolCall("list_agents", `{}`) + `, {"jsonrpc": "2.0", "method": "notifications/initialized"}, {"jsonrpc": "2.0", "id": 2, "method": "ping"}, 7]`
	answers := w.send(http.MethodPost, "/mcp", batch).Body.Array()
	require.Len(t, answers, 3)
	require.EqualValues(t, 2, answers[0].Get("result.structuredContent.count").Int())
	require.EqualValues(t, 2, answers[1].Get("id").Int())
	require.EqualValues(t, -32600, answers[2].Get("error.code").Int())
	require.Equal(t, http.StatusBadRequest, w.with("Mcp-Protocol-Version", "2025-06-18").send(http.MethodPost, "/mcp", batch).Status)
}

func TestACancelledCallLeavesItsApprovalToTheRepeat(t *testing.T) {
	t.Parallel()
	w := start(t, confirming).world(t)
	w.approver()
	session := w.with("Accept", "application/json, text/event-stream")
	session = session.with("Mcp-Session-Id", w.sdk("/mcp", "2025-11-25", nil).ID())
	call := toolCall("create_ticket", `{"title": "once"}`)
	answer := later(func() response { return session.send(http.MethodPost, "/mcp", call) })
	question := w.pending()
	session.send(http.MethodPost, "/mcp", `{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}`)
	require.Contains(t, answer().Body.Get("error.message").Str, "canceled")
	w.answer(question, `{"approve": true}`)
	require.Contains(t, session.send(http.MethodPost, "/mcp", call).Body.Raw, "ticket_id")
}
