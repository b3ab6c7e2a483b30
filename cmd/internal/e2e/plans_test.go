package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	plansSynthesis = `{"roleKey": "lead", "outputSchema": {"type": "object", "required": ["summary", "gaps"],
		"properties": {"summary": {"type": "string"}, "gaps": {"type": "array"}}}}`
	plansDiamond = `[{"key": "d", "title": "D", "roleKey": "lead", "dependsOn": ["b", "c"]}, {"key": "a", "title": "A {{what}}", "roleKey": "lead"},
		{"key": "b", "title": "B", "roleKey": "lead", "dependsOn": ["a"]}, {"key": "c", "title": "C", "roleKey": "help", "dependsOn": ["a"]}]`
	plansRoles = `[{"roleKey": "lead", "existingAgentId": "{{lead}}"}, {"roleKey": "help", "hireSpec": {"name": "cy"}}]`
)

func (w *world) plansTicket() string {
	return w.call("create_ticket", `{"title": "Anchor"}`).S("ticket_id")
}

func (w *world) plansPlaybook() string {
	return w.call("create_playbook", `{"name": "ship", "params": [{"name": "what"}, {"name": "lead", "type": "agentRef"}],
		"proposal": {"goal": "Ship {{what}}", "roles": `+plansRoles+`, "sub_tickets": `+plansDiamond+`, "synthesis": `+plansSynthesis+`}}`).S("playbook_id")
}

func (w *world) plansProposal() string {
	return fill(`{"ticket_id": $1, "agent_id": $2, "goal": "Ship", "roles": [{"roleKey": "lead", "hireSpec": {"name": "cy"}}],
		"sub_tickets": [{"key": "a", "title": "A", "roleKey": "lead"}], "synthesis": `+plansSynthesis+`}`, w.plansTicket(), w.Ada)
}

var _ = addSamples(map[string]sample{
	"submit_plan": {keys: "plan_id revision status message", args: func(w *world) string {
		return fill(`{"agent_id": $1, "space_id": $2, "goal": "Ship", "nodes": [{"key": "a", "title": "A"}]}`, w.Ada, w.Space)
	}},
	"propose_orchestration": {keys: "orchestration_id revision status message", args: (*world).plansProposal},
	"create_playbook": {keys: "playbook_id name version params", args: func(w *world) string {
		return fill(`{"name": "copy", "orchestration_id": $1}`, w.call("propose_orchestration", w.plansProposal()).S("orchestration_id"))
	}},
	"run_playbook": {keys: "orchestration_id revision status message", args: func(w *world) string {
		return fill(`{"ticket_id": $1, "playbook_id": $2, "args": {"what": "it", "lead": "ada"}}`, w.plansTicket(), w.plansPlaybook())
	}},
})

var plansPart = regexp.MustCompile(`Your part \((\w+)\)`)

// plansWorker scripts Ada, and so those whom she hires. It returns the parts in the order in which they ran.
func (w *world) plansWorker(failing ...string) (parts func() []string) {
	var mu sync.Mutex
	var done []string
	w.script(w.Ada, func(r scripted) string {
		part := plansPart.FindStringSubmatch(r.Task)
		if part == nil {
			r.try("submit_output", `{"output": {"summary": $1, "gaps": []}}`, strings.Join(regexp.MustCompile(`did \w|"failed": true`).FindAllString(r.Task, -1), ","))
			return ""
		}
		mu.Lock()
		done = append(done, part[1])
		mu.Unlock()
		if slices.Contains(failing, part[1]) {
			return r.fail("no")
		}
		return "did " + part[1]
	})
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(done)
	}
}

func TestAPlaybookRunsItsDiamondAndClosesTheTicket(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	parts, anchor := w.plansWorker(), w.plansTicket()
	w.plansPlaybook()
	unfit := w.refused("invalid_argument", "create_playbook", `{"name": "unfit", "proposal": {"sub_tickets":
		[{"title": $1, "depends_on": ["a"], "provenance": [{"kind": "rumour", "ref": "x"}]}]}}`, strings.Repeat("a", 501))
	for _, part := range []string{"the limit is 500", "kind must be one of", "sub_tickets[0].depends_on"} {
		require.Contains(t, unfit, part)
	}
	w.call("comment_on_ticket", `{"ticket_id": $1, "content": "so that it has a space"}`, anchor)
	const run = `{"ticket_id": $1, "name": "Ship", "agent_id": $2, "args": $3}`
	wrong := w.refused("invalid_argument", "run_playbook", run, anchor, w.Ada, json.RawMessage(`{"lead": "nobody", "other": 1}`))
	for _, name := range []string{"args.what", "args.lead", "args.other"} {
		require.Contains(t, wrong, name)
	}
	arguments := json.RawMessage(`{"what": "\"{{lead}}\"", "lead": "ada"}`)
	key := w.call("run_playbook", run, anchor, w.Ada, arguments).S("orchestration_id")
	w.refused("already_open", "run_playbook", run, anchor, w.Ada, arguments)
	require.Equal(t, "blocked", w.call("get_ticket", `{"ticket_id": $1}`, anchor).S("status"))
	require.Equal(t, `Ship "{{lead}}"`, w.rpc("orchestration.show", `{"id": $1}`, key).S("proposal.goal"))

	require.Equal(t, "revision_conflict", w.tryRPC("orchestration.approve", `{"id": $1, "revision": 2}`, key).Code)
	require.Contains(t, w.tryRPC("orchestration.approve", `{"id": $1, "revision": 1, "keys": ["b"]}`, key).Text, "b depends on a")
	w.rpc("orchestration.approve", `{"id": $1, "revision": 1, "keys": ["a"]}`, key)
	w.awaitAll("PipelineRunSuspended", 1)
	require.Equal(t, []string{"a"}, parts())
	w.rpc("orchestration.approve", `{"id": $1, "revision": 1}`, key)
	w.awaitAll("TicketCompleted", 5)
	require.Contains(t, []string{"abcd", "acbd"}, strings.Join(parts(), ""))

	closed := w.call("get_ticket", `{"ticket_id": $1}`, anchor)
	require.Equal(t, "did a,did b,did c,did d", closed.S("output.summary"))
	require.Equal(t, w.Ada, w.rpc("agent.show", `{"id": "cy"}`).S("reports_to"))
	require.Len(t, w.call("list_ticket_relations", `{"ticket_id": $1}`, anchor).Strings("relations"), 4)
	messages := w.call("get_messages", `{"space_id": $1}`, closed.S("space_id"))
	require.Equal(t, []string{"text", "orchestrationProposal", "system"}, messages.Strings("messages.#.message_type"))
	require.Equal(t, []string{"completed"}, w.rpc("orchestration.list", `{}`).Strings("items.#.status"))

	before := w.node.head(t)
	w.node.operator(t).rpc("projection.rebuild", `{}`)
	require.Empty(t, w.node.events(t, before))
}

func TestAHireGetsItsProposersAdapter(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	w.plansWorker() // its profile comes first, so that no real program is launched
	w.rpc("agent.update", `{"id": $1, "adapter": "claude-code"}`, w.Ada)
	key := w.call("propose_orchestration", w.plansProposal()).S("orchestration_id")
	w.rpc("orchestration.approve", `{"id": $1, "revision": 1}`, key)
	w.awaitAll("AgentHired", 3)
	require.Equal(t, "claude-code", w.rpc("agent.show", `{"id": "cy"}`).S("adapter"))
}

func TestAPlanIsSupersededApprovedAndCarriedOut(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	w.plansWorker("b")
	w.rpc("space.update", `{"id": "room", "mode": "plan"}`)
	ada := w.as(w.Ada, w.Space)
	wrong := ada.refused("invalid_argument", "submit_plan", `{"goal": " ", "nodes": [{"key": "a", "title": "A", "dependsOn": ["a", "r", "x"]},
		{"key": "r", "title": "R", "type": "research", "priority": "soon", "expectedOutputSchema": {"type": 1}}]}`)
	for _, part := range []string{"goal:", "a -> a", `no key "x"`, "only on work", "priority", "expectedOutputSchema"} {
		require.Contains(t, wrong, part)
	}
	const draft = `{"goal": "Ship", "nodes": [{"key": "a", "title": "A"}, {"key": "b", "title": "B", "dependsOn": ["a"]}]}`
	ada.refused("scope_mismatch", "submit_plan", set(draft, "space_id", w.rpc("space.create", `{"name": "other"}`).S("id")))
	first, second := ada.call("submit_plan", draft).S("plan_id"), ada.call("submit_plan", draft).S("plan_id")
	require.Equal(t, []string{"proposed", "superseded"}, w.rpc("plan.list", `{}`).Strings("items.#.status"))
	artifact := ada.call("list_artifacts", `{}`).S("artifacts.0.id")
	require.EqualValues(t, 2, ada.call("get_artifact", `{"work_product_id": $1}`, artifact).Get("revision_number").Int())
	require.Equal(t, "plan_closed", w.tryRPC("plan.approve", `{"id": $1, "revision": 1}`, first).Code)
	require.Equal(t, "revision_conflict", w.tryRPC("plan.approve", `{"id": $1, "revision": 1}`, second).Code)

	run := w.rpc("plan.approve", `{"id": $1, "revision": 2}`, second).S("pipeline_run_id")
	require.Equal(t, "chat", w.rpc("space.show", `{"id": "room"}`).S("mode"))
	require.Equal(t, "completed", w.pipelineEnd(run).S("status"))
	require.Equal(t, `did a,"failed": true`, w.rpc("pipeline.show", `{"id": $1}`, run).S("state.synthesis.summary"))
}

func TestRevisionsArePacedAndAllFailedWorkFailsTheTicket(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	w.plansWorker("a")
	proposal := w.plansProposal()
	key := w.call("propose_orchestration", proposal).S("orchestration_id")
	revised := set(proposal, "orchestration_id", key)
	w.refused("invalid_argument", "propose_orchestration", set(revised, "ticket_id", w.plansTicket()))
	require.EqualValues(t, 2, w.call("propose_orchestration", revised).Get("revision").Int())
	w.refused("rate_limited", "propose_orchestration", revised)
	w.rpc("orchestration.approve", `{"id": $1, "revision": 2}`, key)
	assert.Contains(t, w.awaitAll("TicketFailed", 2)[1].Get("error_message").Str, "every step before synthesis failed")
}

func TestALeaderIsWokenUntilItHasNothingToDo(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	ticket, turns := w.plansTicket(), make(chan time.Time, 2)
	w.script(w.Bo, func(r scripted) string {
		assert.Equal(t, "forbidden", r.try("record_team_activity", `{"ticket_id": $1, "outcome": "no_action"}`, ticket).Code)
		return "done"
	})
	w.script(w.Ada, func(r scripted) string {
		turns <- time.Now()
		r.do("record_team_activity", `{"ticket_id": $1, "outcome": $2, "member_id": $3}`, ticket, []string{"action", "no_action"}[len(turns)-1], w.Bo)
		r.do("comment_on_ticket", `{"ticket_id": $1, "content": "@bo go on"}`, ticket)
		return ""
	})
	w.refused("ticket_has_no_team", "record_team_activity", `{"ticket_id": $1, "outcome": "action"}`, ticket)
	w.call("assign_ticket", `{"ticket_id": $1, "team_id": $2}`, ticket, w.Team)
	w.awaitAll("AgentRunCompleted", 4)
	w.reactorsIdle()
	require.Len(t, ofType(w.node.events(t, 0), "TeamMemberReported"), 1)
}

func TestAnAgentsRunsInTwoSpacesAreKeptApart(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	w.rpc("agent.update", `{"id": $1, "max_concurrent_tasks": 2}`, w.Ada)
	running := make(chan scripted, 2)
	w.script(w.Ada, func(r scripted) string {
		running <- r
		<-r.Ctx.Done()
		return ""
	})
	next := func() (r scripted) {
		select {
		case r = <-running:
		case <-deadline(t).Done():
			t.Fatal("no run started")
		}
		return r
	}
	const draft = `{"goal": "Ship", "nodes": [{"key": "a", "title": "A"}]}`
	w.post("/goal @ada ship it")
	own, spaceless := next(), w.as(w.Ada, "")
	spaceless.call("submit_plan", draft)
	w.rpc("space.post", `{"space_id": $1, "content": "@ada hello"}`, w.rpc("space.create", `{"name": "other"}`).S("id"))
	other := next()
	spaceless.refused("no_active_run", "submit_plan", draft)
	other.call("submit_plan", draft)
	other.refused("no_active_goal", "complete_goal", `{"summary": "Said hello"}`)
	own.call("complete_goal", `{"summary": "Shipped"}`)
}
