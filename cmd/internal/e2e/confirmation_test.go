package e2e

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
)

const askedTicket = `{"title": "ask first"}`

// impatient makes a call come back as pending at once.
func impatient(c *app.Config) { c.ConfirmWait = time.Nanosecond }

func (w *world) answer(question reply, more string) reply {
	w.t.Helper()
	return w.tryRPC("confirmation.answer", set(more, "id", question.S("id")))
}

func TestARepeatedCallRejoinsItsQuestionAcrossARestart(t *testing.T) {
	t.Parallel()
	n := start(t, confirming, impatient)
	w := n.world(t)
	ada := w.as(w.Ada, w.Space)
	w.approver()
	ada.refused("confirmation_pending", "create_ticket", askedTicket)
	n.restart(t)
	ada.refused("confirmation_pending", "create_ticket", askedTicket)
	pending := w.rpc("confirmation.list", `{}`)
	require.EqualValues(t, 1, pending.Get("count").Int())
	require.Equal(t, "ada", pending.S("items.0.agent_name"))
	require.Equal(t, w.Space, pending.S("items.0.space_id"))
	require.Equal(t, "warning", pending.S("items.0.severity"))

	// The operator needs only the id.
	n.operator(t).rpc("confirmation.answer", `{"id": $1, "approve": true}`, pending.S("items.0.id"))
	w.approver()
	ada.refused("confirmation_pending", "create_ticket", `{"title": "something else"}`)
	w.as(w.Bo, w.Space).refused("confirmation_pending", "create_ticket", askedTicket)
	ada.call("create_ticket", askedTicket)
	ada.refused("confirmation_pending", "create_ticket", askedTicket)
	require.Len(t, ofType(n.events(t, 0), "TicketCreated"), 1)

	approved := w.rpc("confirmation.list", `{"status": "approved"}`)
	require.Equal(t, "operator", approved.S("items.0.answered_by.name"))
}

func TestTheFirstAnswerWinsAndARejectedCallDoesNotRun(t *testing.T) {
	t.Parallel()
	n := start(t, confirming)
	w, other := n.world(t), n.join(t)
	w.approver()
	result := later(func() reply { return w.on(other).try("create_ticket", askedTicket) })
	question := w.pending()
	won := 0
	for _, r := range race(6, func(int) reply { return w.answer(question, `{"approve": false}`) }) {
		if r.Code == "" {
			won++
		}
	}
	require.Equal(t, 1, won)
	require.Equal(t, "confirmation_closed", w.answer(question, `{"approve": true}`).Code)
	require.Equal(t, "confirmation_rejected", result().Code)
	require.Empty(t, ofType(n.events(t, 0), "TicketCreated"))
}

func TestALateAnswerIsKeptForAClientThatHungUp(t *testing.T) {
	t.Parallel()
	n := start(t, confirming)
	w := n.world(t)
	w.approver()
	ctx, hangUp := context.WithCancel(t.Context())
	gone := later(func() error {
		r, err := httpClient.Do(w.request(ctx, http.MethodPost, "/mcp", toolCall("create_ticket", askedTicket)))
		if err == nil {
			r.Body.Close()
		}
		return err
	})
	question := w.pending()
	hangUp()
	require.Error(t, gone())
	require.Eventually(t, func() bool {
		return strings.Contains(w.send(http.MethodGet, "/metrics", "").Body.Raw, `outcome="cancelled",tool="create_ticket"} 1`)
	}, time.Minute, 10*time.Millisecond)

	w.answer(question, `{"approve": true}`)
	require.Empty(t, ofType(n.events(t, 0), "TicketCreated"))
	w.call("create_ticket", askedTicket)
}

func TestPolicyIsCheckedAgainAfterTheWait(t *testing.T) {
	t.Parallel()
	n := start(t, confirming)
	for code, change := range map[string]func(w *world, token string){
		"policy_denied":   func(w *world, _ string) { w.rpc("rule.set", `{"class": "vendorSyncWrite", "decision": "deny"}`) },
		"mode_restricted": func(w *world, _ string) { w.rpc("space.update", `{"id": "room", "mode": "plan"}`) },
		"unauthenticated": func(w *world, token string) { w.rpc("token.revoke", `{"id": $1}`, token) },
	} {
		w := n.world(t)
		ada := w.as(w.Ada, w.Space)
		w.approver()
		result := later(func() reply { return ada.try("create_ticket", askedTicket) })
		question := w.pending()
		change(w, question.S("caller.credential_id"))
		w.answer(question, `{"approve": true}`)
		require.Equal(t, code, result().Code)
	}
	require.Empty(t, ofType(n.events(t, 0), "TicketCreated"))
}

func TestAnAnswerCanBeRememberedForATimeOrUntilRevoked(t *testing.T) {
	t.Parallel()
	clock := newClock()
	w := start(t, confirming, impatient, clock.use).world(t)
	ada := w.as(w.Ada, "")
	w.approver()
	ada.refused("confirmation_pending", "create_ticket", askedTicket)
	question := w.pending()
	require.Equal(t, "invalid_argument", w.answer(question, `{"approve": true, "remember_for": "soon"}`).Code)
	require.True(t, w.answer(question, `{"approve": true, "remember_for": "8h"}`).Get("remembered").Bool())

	before := w.node.head(t)
	ticket := w.as(w.Ada, "").call("create_ticket", `{"title": "any other"}`).S("ticket_id")
	require.Equal(t, w.node.await(t, 0, "ConfirmationApproved").ID, w.node.await(t, before, "TicketCreated").Causation)
	w.rpc("confirmation.unwatch", `{"watch_id": $1}`, w.Workspace)
	ada.refused("no_approver", "close_ticket", `{"ticket_id": $1}`, ticket)
	w.as(w.Bo, "").refused("no_approver", "create_ticket", askedTicket)
	clock.advance(8 * time.Hour)
	ada.refused("no_approver", "create_ticket", askedTicket)

	w.approver()
	ada.refused("confirmation_pending", "create_ticket", askedTicket)
	question = w.pending()
	w.answer(question, `{"approve": false, "remember": true}`)
	ada.refused("confirmation_rejected", "create_ticket", `{"title": "again"}`)
	require.Equal(t, []string{question.S("id")}, w.rpc("confirmation.remembered", `{}`).Strings("items.#.id"))
	w.rpc("confirmation.forget", `{"id": $1}`, question.S("id"))
	ada.refused("confirmation_pending", "create_ticket", `{"title": "again"}`)
}

func TestARememberedAnswerStandsBeforeTheCallThatWaitedGoesOn(t *testing.T) {
	t.Parallel()
	w := start(t, confirming).world(t)
	w.approver()
	waiting := later(func() reply { return w.as(w.Ada, "").try("create_ticket", askedTicket) })
	w.answer(w.pending(), `{"approve": true, "remember": true}`)
	require.Empty(t, waiting().Code)
	require.Less(t, w.node.await(t, 0, "AnswerRemembered").Position, w.node.await(t, 0, "TicketCreated").Position)
	require.Len(t, w.rpc("confirmation.remembered", `{}`).Strings("items.#.id"), 1)
}

func TestAnHourOfSilenceDenies(t *testing.T) {
	t.Parallel()
	// The question is put an hour ago, so its timer is due as soon as it is set.
	clock := newClock()
	clock.advance(-time.Hour - time.Minute)
	w := start(t, confirming, clock.use).world(t)
	w.approver()
	w.refused("confirmation_expired", "create_ticket", askedTicket)
	require.Equal(t, "expire_confirmation", w.node.await(t, 0, "ConfirmationExpired").Tool)
	require.Zero(t, w.rpc("confirmation.list", `{}`).Get("count").Int())
}

func TestTheOperatorsOwnCallCountsAsConfirmed(t *testing.T) {
	t.Parallel()
	n := start(t, confirming)
	op := n.operator(t)
	op.refused("no_approver", "create_ticket", `{"workspace_id": "default", "title": "over MCP"}`)
	description := strings.Repeat("long ", 5000)
	created := op.rpc("tool.call", `{"name": "create_ticket", "arguments": {"title": "by hand", "assignee": "qa", "description": $1}}`, description)
	require.Equal(t, op.rpc("agent.show", `{"id": "qa"}`).S("id"), created.S("result.assignee"))

	approved := op.rpc("confirmation.list", `{"status": "approved"}`)
	require.Equal(t, "null", approved.Get("items.0.arguments").Raw)
	require.Equal(t, description, op.rpc("confirmation.show", `{"id": $1}`, approved.S("items.0.id")).S("arguments.description"))
	require.Contains(t, op.tryRPC("tool.call", `{"name": "create_tiket"}`).Text, "create_ticket")
}

func TestShutdownEndsAWaitWithAnAnswer(t *testing.T) {
	t.Parallel()
	n := start(t, confirming)
	w := n.world(t)
	w.approver()
	result := later(func() reply { return w.try("create_ticket", askedTicket) })
	w.pending()
	n.stop(t)
	require.Equal(t, "unavailable", result().Code)
}

func TestALatePollDoesNotReviveAnEndedWatch(t *testing.T) {
	t.Parallel()
	w := start(t, confirming, impatient).world(t)
	ada := w.as(w.Ada, "")
	w.approver()
	w.rpc("confirmation.unwatch", `{"watch_id": $1}`, w.Workspace)
	// What it knows differs from what is pending, so it returns at once.
	w.rpc("confirmation.watch", `{"watch_id": $1, "known": ["cnf_000000000000"]}`, w.Workspace)
	ada.refused("no_approver", "create_ticket", askedTicket)
	w.approver()
	ada.refused("confirmation_pending", "create_ticket", askedTicket)
}
