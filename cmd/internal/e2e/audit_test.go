package e2e

import (
	"bufio"
	"context"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
)

func auditGet(c client, path string) response {
	c.t.Helper()
	r := c.send(http.MethodGet, path, "")
	require.Equal(c.t, http.StatusOK, r.Status, "%s: %s", path, r.Body.Raw)
	return r
}

func auditLines(c client, path string) []string {
	return strings.FieldsFunc(auditGet(c, path).Body.Raw, func(c rune) bool { return c == '\n' })
}

func auditFollow(ctx context.Context, c client, cursor string) *http.Response {
	response, err := httpClient.Do(c.with("Accept", "text/event-stream").with("Last-Event-ID", cursor).request(ctx, http.MethodGet, "/events", ""))
	require.NoError(c.t, err)
	return response
}

func TestAFollowerThatKeepsDisconnectingSeesExactlyTheLog(t *testing.T) {
	t.Parallel()
	first := start(t)
	nodes, w := []*node{first, first.join(t)}, first.world(t)
	load := later(func() reply {
		race(32, func(i int) (last reply) {
			for range 15 {
				last = w.on(nodes[i%2]).try("create_ticket", `{"title": "Load"}`)
			}
			return last
		})
		return w.try("create_ticket", `{"title": "The end"}`)
	})
	var seen []string
	random := rand.New(rand.NewPCG(1, 2))
	for cursor, ended := "0", false; !ended; {
		response := auditFollow(deadline(t), first.operator(t).on(nodes[random.IntN(2)]), cursor)
		lines := bufio.NewScanner(response.Body)
		for left, next := 1+random.IntN(25), ""; left > 0 && !ended; {
			require.True(t, lines.Scan())
			if position, ok := strings.CutPrefix(lines.Text(), "id: "); ok {
				next = position
			} else if event, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				seen, cursor, left, ended = append(seen, event), next, left-1, strings.Contains(event, "The end")
			}
		}
		response.Body.Close()
	}
	require.Empty(t, load().Code)
	require.Greater(t, len(seen), 32*15)
	require.Equal(t, auditLines(first.operator(t), "/events"), seen)
}

func TestAnAuditorSeesOneWorkspaceAndChangesNothing(t *testing.T) {
	t.Parallel()
	n := start(t)
	mine, theirs := n.world(t), n.world(t)
	token := mine.rpc("token.create", `{"role": "auditor"}`)
	auditor, before := n.client(t, token.S("token")), n.head(t)
	foreign := theirs.call("create_ticket", `{"title": "Theirs"}`).S("ticket_id")
	event := n.await(t, before, "TicketCreated").ID
	for _, path := range []string{"/events", "/audit/export", "/audit/checkpoint"} {
		body := auditGet(auditor, path).Body.Raw
		require.Contains(t, body, mine.Workspace)
		require.NotContains(t, body, theirs.Workspace)
		require.NotContains(t, body, "CredentialIssued")
		require.Equal(t, http.StatusForbidden, auditor.send(http.MethodGet, path+"?workspace_id="+theirs.Workspace, "").Status)
		require.Equal(t, http.StatusForbidden, mine.send(http.MethodGet, path, "").Status, "a client is no auditor")
	}
	require.Positive(t, auditVerify(t, n, auditor).Events)
	for _, path := range []string{"/audit/show?id=" + foreign, "/audit/why?event_id=" + event, "/audit/prove?event_id=" + event} {
		require.Equal(t, http.StatusNotFound, auditor.send(http.MethodGet, path, "").Status)
		auditGet(n.operator(t), path)
	}
	require.Equal(t, http.StatusForbidden, auditor.send(http.MethodGet, "/backup", "").Status)

	before = n.head(t)
	tools, methods := app.Catalog()
	for _, tool := range tools.Listing().Tools {
		auditor.refused("forbidden", tool.Name, `{}`)
	}
	for _, method := range methods.Listing().Tools {
		require.Equal(t, "forbidden", auditor.tryRPC(method.Name, `{}`).Code)
	}
	require.Len(t, ofType(n.events(t, before), "CallRefused"), len(n.events(t, before)))

	ctx := deadline(t)
	stream := auditFollow(ctx, auditor, "0")
	defer stream.Body.Close()
	mine.rpc("token.revoke", `{"id": $1}`, token.S("id"))
	for lines := bufio.NewScanner(stream.Body); lines.Scan(); {
		require.NotContains(t, lines.Text(), theirs.Workspace)
	}
	require.NoError(t, ctx.Err(), "the stream outlived its token")
}

func TestTheLogIsFilteredReplayedAndExplained(t *testing.T) {
	t.Parallel()
	c := newClock()
	n := start(t, confirming, c.use)
	w, op := n.world(t), n.operator(t)
	ada, before := w.as(w.Ada, ""), n.head(t)
	w.approver()
	answer := later(func() reply { return ada.try("create_ticket", `{"title": "First"}`) })
	w.rpc("confirmation.answer", `{"id": $1, "approve": true}`, w.pending().S("id"))
	key := answer().S("ticket_id")
	created := n.await(t, before, "TicketCreated")
	why := reply{Result: auditGet(op, "/audit/why?event_id="+created.ID).Body}
	require.Equal(t, []string{"ConfirmationRequested", "ConfirmationApproved", "TicketCreated"}, why.Strings("events.#.type"))
	require.Equal(t, "operator", why.S("allowed_by.name"))

	rule := w.rpc("rule.set", `{"class": "gitPush", "decision": "deny"}`).S("id")
	then := c.now().Add(time.Minute).UTC().Format(time.RFC3339)
	c.advance(time.Hour)
	w.rpc("tool.call", `{"name": "update_ticket", "arguments": {"ticket_id": $1, "title": "Second"}}`, key)
	w.rpc("agent.update", `{"id": $1, "title": "Lead"}`, w.Ada)
	w.rpc("rule.remove", `{"id": $1}`, rule)
	state := func(entity, kind, asOf string) gjson.Result {
		return auditGet(op, "/audit/show?id="+entity+"&as_of="+asOf).Body.Get(`states.#(stream%"*/` + kind + `/*").state`)
	}
	require.Equal(t, "First", state(key, "ticket", then).Get("title").Str)
	require.Equal(t, "Second", state(key, "ticket", "").Get("title").Str)
	require.Equal(t, "ada", state(w.Ada, "roster", then).Get("name").Str)
	require.NotEqual(t, "Lead", state(w.Ada, "roster", then).Get("title").Str)
	require.Equal(t, "Lead", state(w.Ada, "roster", "").Get("title").Str)
	require.Equal(t, "deny", state(rule, "gate_policy", then).Get("decision").Str)
	require.Equal(t, "null", state(rule, "gate_policy", "").Raw)
	require.Contains(t, op.send(http.MethodGet, "/audit/show?as_of=2001-01-01&id="+key, "").Body.Raw, "did not exist yet")

	for query, want := range map[string]string{
		"stream=" + key: "TicketCreated TicketDetailsUpdated", "stream=ticket&since=" + then: "TicketDetailsUpdated",
		"stream=ticket&until=" + then: "TicketCreated", "type=RuleSet,RuleRemoved&limit=1": "RuleSet",
		"stream=ticket&actor=" + w.Ada: "TicketCreated", "stream=ticket&correlation_id=" + created.Correlation: "TicketCreated",
		"stream=ticket&workspace_id=default": "",
	} {
		types := reply{Result: auditGet(op, "/events?"+query).Body}.Strings("..#.type")
		require.Equal(t, want, strings.Join(types, " "), query)
	}
	for _, query := range []string{"since=yesterday", "after=-1", "after=99999", "kind=ticket"} {
		require.Equal(t, http.StatusBadRequest, op.send(http.MethodGet, "/events?"+query, "").Status, query)
	}
}
