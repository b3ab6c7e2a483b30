package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var _ = addSamples(map[string]sample{
	"send_to_agent": {keys: "space_id message_id recipient_agent_id recipient_agent_name delivery_status", args: func(w *world) string {
		return fill(`{"from_agent_id": $1, "to_agent_id": $2, "message": "Hello", "context_refs": ["a.go"]}`, w.Ada, w.Bo)
	}},
	"ask_agent": {keys: "status space_id recipient_agent_id recipient_agent_name pending_message_id timeout_seconds note", args: func(w *world) string {
		return fill(`{"from_agent_id": $1, "to_agent_id": $2, "message": "Why?", "timeout_seconds": 1}`, w.Ada, w.Bo)
	}},
	"delegate_task": {keys: "ticket_id status delegation_depth delegation_root_ticket_id assigned_agent_id", args: func(w *world) string {
		return fill(`{"from_agent_id": $1, "to_agent_id": $2, "title": "Test it", "acceptance_criteria": "Green"}`, w.Ada, w.Bo)
	}},
	"consult_agent": {keys: "space_id consulted_agent_id consulted_agent_name topic question", args: func(w *world) string {
		return fill(`{"agent_id": $1, "space_id": $2, "topic": "review", "question": "Is it safe?"}`, w.Ada, w.Space)
	}},
	"complete_goal": {keys: "status goal_id summary", args: func(w *world) string {
		w.post("/goal @ada ship it")
		return fill(`{"agent_id": $1, "summary": "Shipped"}`, w.Ada)
	}},
})

func TestAnAgentThatConnectsByItselfFindsAndAnswersAsks(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	ada, bo := w.as(w.Ada, ""), w.as(w.Bo, "")
	sent := ada.call("send_to_agent", `{"to_agent_name": "bo", "message": "FYI", "context_refs": ["a.go"]}`)
	require.Equal(t, "queued", sent.S("delivery_status"))
	pair := sent.S("space_id")
	unread := func(c client) string {
		return c.call("list_spaces", `{}`).S(`spaces.#(id=="` + pair + `").new_messages`)
	}
	require.Equal(t, []string{"0", "1"}, []string{unread(ada), unread(bo)})
	require.Equal(t, "a.go", bo.call("get_messages", `{"space_id": $1}`, pair).S("messages.0.metadata.context_refs.0"))

	last := sent.S("message_id")
	asking := func(question string) func() reply {
		next := later(func() reply {
			return bo.try("get_messages", `{"space_id": $1, "after": $2, "wait_seconds": 50}`, pair, last)
		})
		answer := later(func() reply { return ada.try("ask_agent", `{"to_agent_id": $1, "message": $2}`, w.Bo, question) })
		got := next()
		require.Equal(t, []string{question}, got.Strings("messages.#.content"))
		last = got.S("messages.0.id")
		return answer
	}
	first, second := asking("First?"), asking("Second?")
	require.Equal(t, "3", unread(bo))
	require.Contains(t, bo.refused("delegation_cycle", "delegate_task", `{"to_agent_id": $1, "title": "Back"}`, w.Ada), "ada -> bo -> ada")
	bo.call("send_message", `{"space_id": $1, "content": "One"}`, pair)
	bo.call("send_message", `{"space_id": $1, "content": "Two"}`, pair)
	require.Equal(t, []string{"One", "Two"}, []string{first().S("reply"), second().S("reply")})
	require.Equal(t, []string{"2", "0"}, []string{unread(ada), unread(bo)})
	require.Zero(t, w.rpc("run.list", `{}`).Get("count").Int())
}

func TestOfTwoAgentsWhoAskEachOtherAtOnceOneIsRefused(t *testing.T) {
	t.Parallel()
	n := start(t)
	other := n.join(t)
	for range 5 {
		w := n.world(t)
		agents := []client{w.as(w.Ada, ""), w.as(w.Bo, "").on(other)}
		got := race(2, func(i int) reply {
			r := agents[i].try("ask_agent", `{"to_agent_id": $1, "message": "You first"}`, []string{w.Bo, w.Ada}[i])
			if r.Code != "" {
				pair := agents[i].try("list_spaces", `{}`).S(`spaces.#(origin=="agentDm").id`)
				agents[i].try("send_message", `{"space_id": $1, "content": "Fine"}`, pair)
			}
			return r
		})
		loser := slices.IndexFunc(got, func(r reply) bool { return r.Code == "delegation_cycle" })
		require.NotEqual(t, -1, loser)
		require.Contains(t, got[loser].Text, []string{"bo -> ada -> bo", "ada -> bo -> ada"}[loser])
		require.Equal(t, "Fine", got[1-loser].S("reply"))
	}
}

func TestAChainOfAsksEndsAtTheThirdHopEvenWithOnePlace(t *testing.T) {
	t.Parallel()
	w := start(t, runsLimit(1)).world(t)
	for i := range 5 {
		w.script(w.rpc("agent.create", `{"name": $1}`, fmt.Sprint("a", i)).S("id"), func(r scripted) string {
			got := r.try("ask_agent", `{"to_agent_name": $1, "message": "Pass it on"}`, fmt.Sprint("a", i+1))
			return fmt.Sprint(i, " ", got.S("reply"), got.Code)
		})
	}
	w.post("@a0 go")
	var answers []string
	for _, e := range w.awaitAll("AgentRunCompleted", 4) {
		answers = append(answers, e.Get("last_message").Str)
	}
	require.Contains(t, answers, "0 1 2 3 delegation_too_deep")
}

func TestPeerMessagesAreGuarded(t *testing.T) {
	t.Parallel()
	c := newClock()
	w := start(t, c.use).world(t)
	ada := w.as(w.Ada, "")
	ada.refused("invalid_argument", "send_to_agent", `{"to_agent_id": $1, "message": "Me"}`, w.Ada)
	ada.refused("invalid_argument", "send_to_agent", `{"message": "Nobody"}`)
	ada.refused("invalid_argument", "ask_agent", `{"to_agent_id": $1, "message": " "}`, w.Bo)
	require.Contains(t, ada.refused("not_found", "send_to_agent", `{"to_agent_name": "Bo", "message": "Hi"}`), "ada, bo")
	ada.refused("not_found", "consult_agent", `{"space_id": $1, "topic": "go", "question": "Only I know"}`, w.Space)
	theirs := w.call("create_ticket", `{"title": "Bo's", "assigned_agent_id": $1}`, w.Bo).S("ticket_id")
	ada.refused("ticket_out_of_scope", "ask_agent", `{"to_agent_id": $1, "message": "?", "parent_ticket_id": $2}`, w.Bo, theirs)

	for range 10 {
		ada.call("send_to_agent", `{"to_agent_id": $1, "message": "Hi"}`, w.Bo)
	}
	ada.refused("rate_limited", "ask_agent", `{"to_agent_id": $1, "message": "?"}`, w.Bo)
	ada.refused("rate_limited", "consult_agent", `{"space_id": $1, "topic": "REVIEW", "question": "?"}`, w.Space)
	w.call("send_to_agent", `{"to_agent_id": $1, "message": "From nobody"}`, w.Bo)

	w.reactorsIdle() // or the messages above could still wake Bo, once it can run
	c.advance(time.Minute)
	w.script(w.Bo, func(r scripted) string {
		assert.Contains(t, r.Task, "Why: it is new")
		return "It is safe"
	})
	ada.call("consult_agent", `{"space_id": $1, "topic": "REVIEW", "question": "Safe?", "rationale": "it is new"}`, w.Space)
	w.awaitAll("AgentRunCompleted", 1)
	said := ada.call("get_messages", `{"space_id": $1}`, w.Space)
	require.Equal(t, []string{"system", w.Bo}, said.Strings("messages.#.sender_id"))
	require.True(t, strings.HasPrefix(said.S("messages.0.content"), "@bo "))

	w.rpc("autonomy.set", `{"agent_id": $1, "level": "actFreely"}`, w.Bo)
	ada.refused("delegation_autonomy", "ask_agent", `{"to_agent_id": $1, "message": "?"}`, w.Bo)
}

func TestAGoalStartsRunsUntilALimitAndCanBeResumed(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	w.script(w.Ada, func(r scripted) string {
		if strings.Contains(r.Task, "run 3 ") {
			r.do("complete_goal", `{"summary": "Polished"}`)
		}
		return "A pass"
	})
	require.Equal(t, "invalid_argument", w.tryRPC("space.post", `{"space_id": $1, "content": "/goal whose?"}`, w.Space).Code)
	goal := w.post("/loop @ada polish --max 2 --budget $1.50").S("objective_id")
	require.Equal(t, "budget_exhausted", w.awaitAll("ObjectiveMoved", 1)[0].Get("status").Str)
	require.Equal(t, "invalid_transition", w.tryRPC("objective.resume", `{"id": $1}`, goal).Code)
	w.rpc("objective.resume", `{"id": $1, "max_runs": 9}`, goal)
	w.awaitAll("ObjectiveCharged", 3)
	shown := w.rpc("objective.list", `{}`)
	require.Equal(t, []string{"completed", "3", "150"}, []string{shown.S("items.0.status"), shown.S("items.0.runs"), shown.S("items.0.cap_cents")})
	w.as(w.Ada, "").refused("no_active_goal", "complete_goal", `{"summary": "Again"}`)
	require.Contains(t, w.call("get_messages", `{"space_id": $1}`, w.Space).Text, "is now completed: Polished")
}
