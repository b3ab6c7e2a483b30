package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/heartbeat"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

const approvalKeys = "id title kind status description requested_by linked_ticket_ids decision_reason created_at decided_at comments"

var _ = addSamples(map[string]sample{
	"create_goal": {keys: "id title level status progress parent_goal_id owner_agent_id team_id target_ticket_id description", args: func(w *world) string {
		return fill(`{"title": "Ship", "level": "team", "parent_goal_id": $1, "owner_agent_id": $2, "team_id": $3, "target_ticket_id": $4}`,
			w.orgGoal("", 0), w.Ada, w.Team, w.ticket("A"))
	}},
	"list_goals": {keys: "goals count", args: func(w *world) string { w.orgGoal(w.orgGoal("", 0), 40); return `{}` }},
	"update_goal_progress": {keys: "goal_id progress", args: func(w *world) string {
		return fill(`{"goal_id": $1, "progress": 40}`, w.orgGoal("", 0))
	}},
	"create_approval": {keys: approvalKeys, args: func(w *world) string {
		return fill(`{"title": "Merge", "requested_by": $1, "linked_ticket_ids": [$2]}`, w.Ada, w.ticket("A"))
	}},
	"list_approvals": {keys: "approvals count", args: func(w *world) string {
		key := w.boardApproval()
		w.call("comment_approval", `{"approval_id": $1, "body": "Why?"}`, key)
		return fill(`{"approval_id": $1}`, key)
	}},
	"decide_approval": {keys: approvalKeys, args: func(w *world) string {
		return fill(`{"approval_id": $1, "decision": "approve", "decided_by": $2}`, w.as(w.Ada, "").call("create_approval", `{"title": "Merge"}`).S("id"), w.Bo)
	}},
	"comment_approval": {keys: "id approval_id created_at", args: func(w *world) string {
		return fill(`{"approval_id": $1, "body": "Why?", "author_id": $2}`, w.boardApproval(), w.Bo)
	}},
	"exit_plan_mode": {keys: "status approval_id message", args: func(w *world) string {
		return fill(`{"agent_id": $1, "space_id": $2}`, w.Ada, w.rpc("space.create", `{"name": "p", "mode": "plan"}`).S("id"))
	}},
	"agent_heartbeat":     {keys: "agent_id reported_status last_heartbeat_at", args: func(w *world) string { return fill(`{"agent_id": $1}`, w.Ada) }},
	"list_runtime_health": {keys: "runtimes count", args: fixed(`{}`)},
	"list_agent_presence": {keys: "presence count", args: fixed(`{}`)},
	"get_org_chart":       {keys: "roots count", args: func(w *world) string { return fill(`{"root_agent_id": $1}`, w.Ada) }},
})

func (w *world) orgGoal(parent string, progress int) string {
	return w.call("create_goal", `{"title": "Grow", "level": "team", "parent_goal_id": $1, "progress": $2}`, parent, progress).S("id")
}

// boardApproval returns a pending request of Ada's.
func (w *world) boardApproval() string {
	return w.call("create_approval", `{"title": "Merge", "requested_by": $1}`, w.Ada).S("id")
}

// governanceCodes counts replies by their code.
func governanceCodes(replies []reply) map[string]int {
	counts := map[string]int{}
	for _, r := range replies {
		counts[r.Code]++
	}
	return counts
}

func TestGovernanceGoalsRollUp(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	root := w.orgGoal("", 0)
	middle := w.orgGoal(root, 0)
	w.orgGoal(middle, 100)
	leaf := w.orgGoal(middle, 1)
	require.Equal(t, []string{"51", "51", "100", "1"}, w.call("list_goals", `{}`).Strings("goals.#.progress"))
	require.Equal(t, "100", w.call("update_goal_progress", `{"goal_id": $1, "progress": 250}`, leaf).S("progress"))
	require.Equal(t, "achieved", w.call("list_goals", `{}`).S("goals.0.status"))
	w.call("update_goal_progress", `{"goal_id": $1, "progress": 0}`, leaf)
	require.Equal(t, "active", w.call("list_goals", `{}`).S("goals.0.status"))
	w.refused("goal_has_children", "update_goal_progress", `{"goal_id": $1, "progress": 5}`, middle)
	w.rpc("goal.abandon", `{"id": $1}`, leaf)
	require.Equal(t, []string{"achieved", "achieved", "achieved", "abandoned"}, w.rpc("goal.list", `{}`).Strings("items.#.status"))
}

func TestGovernanceOneOfRacingDecisionsWins(t *testing.T) {
	t.Parallel()
	n := start(t)
	w, nodes := n.world(t), []*node{n, n.join(t)}
	ada, bo := w.as(w.Ada, ""), w.as(w.Bo, "")
	key := ada.call("create_approval", `{"title": "Merge"}`).S("id")
	const decide = `{"approval_id": $1, "decision": $2}`
	ada.refused("own_request", "decide_approval", decide, key, "approve")
	ada.refused("scope_mismatch", "decide_approval", set(fill(decide, key, "approve"), "decided_by", w.Bo))
	w.refused("own_request", "decide_approval", decide, w.boardApproval(), "approve")
	bo.call("decide_approval", decide, key, "request_revision")
	bo.refused("not_requester", "decide_approval", decide, key, "resubmit")
	require.Equal(t, "null", ada.call("decide_approval", decide, key, "resubmit").Get("decided_by").Raw)

	before := n.head(t)
	replies := race(16, func(i int) reply {
		return bo.on(nodes[i%2]).try("decide_approval", decide, key, []string{"approve", "reject"}[i/2%2])
	})
	require.Equal(t, map[string]int{"": 1, "invalid_transition": 15}, governanceCodes(replies))
	require.Len(t, ofType(n.events(t, before), "ApprovalDecided"), 1)
	for _, r := range replies {
		if r.Code == "" {
			require.JSONEq(t, r.Raw, w.rpc("approval.show", `{"id": $1}`, key).Raw)
			require.Equal(t, w.Bo, r.S("decided_by"))
		}
	}

	for range 5 {
		bo.call("comment_approval", `{"approval_id": $1, "body": $2}`, key, strings.Repeat("x", 10_000))
	}
	const numbers = "approvals.0.comments.#.number"
	require.Equal(t, []string{"3", "4", "5"}, ada.call("list_approvals", `{"approval_id": $1}`, key).Strings(numbers))
	require.Equal(t, []string{"1", "2"}, ada.call("list_approvals", `{"approval_id": $1, "comments_before": 3}`, key).Strings(numbers))
	require.Equal(t, "1", w.rpc("approval.list", `{"status": "pending"}`).S("count"))
}

func TestGovernanceAPlanExitNeedsAPerson(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	w.rpc("space.update", `{"id": $1, "mode": "plan"}`, w.Space)
	w.as(w.Ada, "").refused("no_conversation", "exit_plan_mode", `{}`)
	ada, bo := w.as(w.Ada, w.Space), w.as(w.Bo, "")
	rejected := ada.call("exit_plan_mode", `{}`).S("approval_id")
	w.rpc("approval.decide", `{"id": $1, "decision": "reject"}`, rejected)
	key := ada.call("exit_plan_mode", `{}`).S("approval_id")
	require.NotEqual(t, rejected, key)

	const approve = `{"approval_id": $1, "decision": "approve"}`
	w.rpc("autonomy.set", `{"agent_id": $1, "level": "actFreely"}`, w.Bo)
	bo.refused("no_approver", "decide_approval", approve, key)
	w.approver()
	w.as(w.Ada, "").refused("own_request", "decide_approval", approve, key)
	answer := later(func() reply { return bo.try("decide_approval", approve, key) })
	w.rpc("confirmation.answer", `{"id": $1, "approve": true, "remember": true}`, w.pending().S("id"))
	require.Equal(t, "approved", answer().S("status"))
	require.Equal(t, "approved", ada.call("exit_plan_mode", `{}`).S("status"))

	// The remembered answer does not stand in for a person.
	w.rpc("confirmation.unwatch", `{"watch_id": $1}`, w.Workspace)
	bo.refused("no_approver", "decide_approval", approve, ada.boardPlanExit(w))
}

// boardPlanExit puts the space into plan mode, and returns the request that the client opens.
func (c client) boardPlanExit(w *world) string {
	w.rpc("space.update", `{"id": $1, "mode": "plan"}`, w.Space)
	r := c.call("exit_plan_mode", `{}`)
	require.Equal(c.t, "pending", r.S("status"))
	return r.S("approval_id")
}

func TestGovernanceAPlanExitIsSpentOnce(t *testing.T) {
	t.Parallel()
	n := start(t)
	w, nodes := n.world(t), []*node{n, n.join(t)}
	ada := w.as(w.Ada, w.Space)
	ada.refused("not_in_plan_mode", "exit_plan_mode", `{}`)
	w.rpc("space.update", `{"id": $1, "mode": "plan"}`, w.Space)
	before := n.head(t)
	exits := func(status string) (key string) {
		for _, r := range race(8, func(i int) reply { return ada.on(nodes[i%2]).try("exit_plan_mode", `{}`) }) {
			require.Equal(t, status, r.S("status"), r.Text)
			key = r.S("approval_id")
		}
		return key
	}
	key := exits("pending")
	require.Len(t, ofType(n.events(t, before), "ApprovalRequested"), 1)
	w.rpc("approval.decide", `{"id": $1, "decision": "approve"}`, key)

	// The connection dies inside the append: neither the mode nor the approval moves.
	n.failAppends(t, "SpacePlanExited", func() { ada.refused("unavailable", "exit_plan_mode", `{}`) })
	require.Empty(t, ofType(n.events(t, before), "SpaceModeChanged"))

	// Then it dies after the append, before the reply.
	loseOutcomes(t, n, func() { ada.refused("unavailable", "exit_plan_mode", `{"idempotency_key": "k"}`) })
	n.restart(t)
	require.Equal(t, "approved", ada.call("exit_plan_mode", `{"idempotency_key": "k"}`).S("status"))
	require.Equal(t, key, exits("approved"))
	require.Len(t, ofType(n.events(t, before), "SpaceModeChanged"), 1)
	require.NotEqual(t, key, ada.boardPlanExit(w))
}

func TestGovernanceHealthAtItsEdges(t *testing.T) {
	t.Parallel()
	clock := newClock()
	w := start(t, clock.use).world(t)
	w.call("create_ticket", `{"title": "A", "assignee": $1}`, w.Ada)
	w.rpc("agent.update", `{"id": "bo", "lifecycle_status": "archived", "max_concurrent_tasks": 0}`)
	ada := w.as(w.Ada, "")
	ada.refused("scope_mismatch", "agent_heartbeat", `{"agent_id": $1}`, w.Bo)
	ada.call("agent_heartbeat", `{"status": "stuck", "run_id": "run_1"}`)
	clock.advance(time.Hour)
	stamp := ada.call("agent_heartbeat", `{"status": "stuck", "run_id": "run_1"}`).S("last_heartbeat_at")

	const day, tick = 24 * time.Hour, time.Microsecond
	var age time.Duration
	for _, edge := range []struct {
		age                                time.Duration
		health, availability, status, last string
	}{
		{time.Minute - tick, "online", "online", "stuck", stamp},
		{time.Minute, "recentlyLost", "unstable", "stuck", stamp},
		{5 * time.Minute, "recentlyLost", "unstable", "stuck", stamp},
		{5*time.Minute + tick, "offline", "offline", "offline", stamp},
		{6*day - tick, "offline", "offline", "offline", stamp},
		{6 * day, "aboutToGc", "offline", "offline", stamp},
		{7*day - tick, "aboutToGc", "offline", "offline", stamp},
		{7 * day, "offline", "offline", "offline", ""},
	} {
		clock.advance(edge.age - age)
		age = edge.age
		got := ada.call("list_runtime_health", `{}`)
		require.Equal(t, []string{edge.health, "offline"}, got.Strings("runtimes.#.health"), "at %s", age)
		require.Equal(t, []string{edge.status, "offline"}, got.Strings("runtimes.#.reported_status"), "at %s", age)
		require.Equal(t, []string{edge.last, ""}, got.Strings("runtimes.#.last_heartbeat_at"), "at %s", age)
		require.Equal(t, []string{edge.availability + " + queued (0/1)", "archived + idle (0)"},
			ada.call("list_agent_presence", `{}`).Strings("presence.#.summary"))
	}
	ada.call("agent_heartbeat", `{}`)
	require.Equal(t, `["alive",null]`, ada.call("list_runtime_health", `{}`).Get("runtimes.0.[reported_status,current_run_id]").Raw)
}

func TestGovernanceUnchangedHeartbeatsAppendNothing(t *testing.T) {
	t.Parallel()
	n := start(t)
	w := n.world(t)
	ada := w.as(w.Ada, "")
	ada.call("agent_heartbeat", `{}`)
	before := n.head(t)
	// Through the handler, since 10,000 requests are slow under the race detector.
	h, by := n.Handlers().Governance, commands.System("agent_heartbeat").In(id.Workspace(w.Workspace))
	beat := heartbeat.Beat{AgentID: id.Agent(w.Ada), Report: heartbeat.Report{Status: "alive"}}
	require.NoError(t, errors.Join(race(4, func(int) (err error) {
		for i := 0; i < 2500 && err == nil; i++ {
			_, err = h.Heartbeat(t.Context(), by, beat)
		}
		return err
	})...))
	ada.call("agent_heartbeat", `{}`)
	require.Equal(t, before, n.head(t))
	ada.call("agent_heartbeat", `{"note": "busy"}`)
	require.Len(t, n.events(t, before), 1)
}

func TestGovernanceOrgChart(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	for _, hire := range [][2]string{{"zed", "bo"}, {"Cy", "bo"}, {"al", "Cy"}} {
		w.rpc("agent.create", `{"name": $1, "reports_to": $2}`, hire[0], hire[1])
	}
	chart := w.call("get_org_chart", `{}`)
	require.Equal(t, "2", chart.S("count"))
	require.Equal(t, []string{"ada", "bo"}, chart.Strings("roots.#.name"))
	require.Equal(t, []string{"Cy", "zed"}, chart.Strings("roots.1.reports.#.name"))
	require.Equal(t, "al", chart.S("roots.1.reports.0.reports.0.name"))
	pages := w.pages("get_org_chart", `{"max_bytes": 1024}`, "roots")
	require.Greater(t, len(pages), 1)
	require.Equal(t, 5, strings.Count(fmt.Sprint(pages), `"agent_id"`))
}
