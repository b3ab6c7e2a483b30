package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhoeverStartedTheWorkCannotLandItIfTheRepoSaysSo(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.configure(`{"land": "ask", "second_person": true}`)
	approver := b.node.invite(t, b.Workspace, "approver")
	const head = `{"id": $1, "head": $2}`
	ticket := b.task("touch one" + commitAll)
	for _, c := range []reply{b.ready(ticket)[0], b.draftOf(b.chat(2, "touch two"))} {
		require.Equal(t, "second_person_needed", b.tryRPC("change.land", head, c.S("id"), c.S("head")).Code)
		require.Empty(t, approver.does(b.Workspace, "change.land", head, c.S("id"), c.S("head")).Code)
	}
	b.idle()
	require.Equal(t, []string{"file.txt", "one", "two"}, b.files("main"))

	operator := b.node.operator(t)
	account := operator.send(http.MethodGet, "/audit/commit?sha="+b.changeOf(ticket).S("landed_commit"), "").Body
	require.JSONEq(t, fill(`[$1, $2]`, approver.ID, approver.Name), account.Get("approver.[person_id,name]").Raw, account.Raw)
	require.Contains(t, operator.send(http.MethodGet, "/analytics/export?view=decisions", "").Body.Raw,
		",change,"+b.changeOf(ticket).S("id")+",approved,"+approver.Name+","+approver.ID+",approver,")

	// The operator makes a token that owner owns, so both stand behind what it does.
	owner := b.node.invite(t, b.Workspace, "approver")
	ada := b.node.client(t, b.rpc("token.create", `{"role": "agent", "agent_id": "ada", "space_id": $1, "owner_id": $2}`, b.Space, owner.ID).S("token"))
	landsOnlyBy := func(lander member, starters ...member) {
		t.Helper()
		var c reply
		eventually(t, func() bool {
			c = reply{Result: b.rpc("change.list", `{}`).Get(`items.#(status=="ready")`)}
			return c.Exists()
		})
		require.Equal(t, "second_person_needed", b.tryRPC("change.land", head, c.S("id"), c.S("head")).Code)
		for _, m := range starters {
			require.Equal(t, "second_person_needed", m.does(b.Workspace, "change.land", head, c.S("id"), c.S("head")).Code)
		}
		require.Empty(t, lander.does(b.Workspace, "change.land", head, c.S("id"), c.S("head")).Code)
		b.idle()
	}
	b.rpc("work.stop", `{}`)
	b.git("switch", "-qc", "mine")
	b.commit("three", "")
	b.git("switch", "-q", "main")
	ada.call("submit_change", `{"ticket_id": $1, "branch": "mine"}`, b.task(""))
	landsOnlyBy(approver, owner)

	b.program(b.Ada, "cli", backlogWorker)
	b.rpc("space.update", `{"id": "room", "mode": "plan"}`)
	plan := ada.call("submit_plan", `{"goal": "Ship", "nodes": [{"key": "a", "title": "A", "description": $1}]}`, "DO: touch four"+commitAll).S("plan_id")
	require.Empty(t, approver.does(b.Workspace, "plan.approve", `{"id": $1, "revision": 1}`, plan).Code)
	landsOnlyBy(b.node.invite(t, b.Workspace, "approver"), owner, approver)
}
