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
}
