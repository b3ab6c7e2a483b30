package e2e

import (
	"crypto/rand"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/sjson"
)

// world is a fresh workspace with two agents, a team and a space. As a client
// it calls tools with a client token that is bound to the workspace.
type world struct {
	client
	Workspace string
	// Ada leads Team, and Bo is in it.
	Ada, Bo, Team, Space string
}

func (n *node) world(t *testing.T) *world {
	t.Helper()
	w := &world{client: n.client(t, "")}
	w.Workspace = n.operator(t).rpc("workspace.upsert", `{"name": $1}`, rand.Text()).S("id")
	w.Ada = w.rpc("agent.create", `{"name": "ada", "role": "coder", "skills": ["go"]}`).S("id")
	w.Bo = w.rpc("agent.create", `{"name": "bo", "role": "reviewer", "skills": ["review"]}`).S("id")
	w.Team = w.rpc("team.create", `{"name": "core", "leader_id": $1, "member_ids": [$2]}`, w.Ada, w.Bo).S("id")
	w.Space = w.rpc("space.create", `{"name": "room"}`).S("id")
	w.token = w.rpc("token.create", `{"role": "client"}`).S("token")
	return w
}

// tryRPC calls an operator method in the workspace, whatever the outcome.
func (w *world) tryRPC(method, params string, values ...any) reply {
	w.t.Helper()
	return w.node.operator(w.t).tryRPC(method, set(fill(params, values...), "workspace_id", w.Workspace))
}

// rpc calls an operator method in the workspace, which must succeed.
func (w *world) rpc(method, params string, values ...any) reply {
	w.t.Helper()
	r := w.tryRPC(method, params, values...)
	require.Empty(w.t, r.Code, "%s: %s", method, r.Text)
	return r
}

// as returns a client with an agent's token, bound to a space unless that is "".
func (w *world) as(agent, space string) client {
	w.t.Helper()
	token := w.rpc("token.create", `{"role": "agent", "agent_id": $1, "space_id": $2}`, agent, space).S("token")
	return w.node.client(w.t, token)
}

// set returns a JSON object with one member set.
func set(object, path string, value any) string {
	changed, err := sjson.Set(object, path, value)
	if err != nil {
		panic(err)
	}
	return changed
}

// race runs n functions at once and returns their results in order.
func race[T any](n int, run func(i int) T) []T {
	results := make([]T, n)
	gun := make(chan struct{})
	var running sync.WaitGroup
	for i := range n {
		running.Go(func() {
			<-gun
			results[i] = run(i)
		})
	}
	close(gun)
	running.Wait()
	return results
}

// later starts a function and returns the wait for its result.
func later[T any](run func() T) (wait func() T) {
	done := make(chan T, 1)
	go func() { done <- run() }()
	return func() T { return <-done }
}

// approver makes the operator an approver in the workspace, however slow the test is.
func (w *world) approver() {
	w.t.Helper()
	w.rpc("confirmation.watch", `{"watch_id": $1, "wait_seconds": 0}`, w.Workspace)
	_, err := w.node.Kernel().DB.Exec(w.t.Context(), `UPDATE wardroom.approvers SET expires_at = now() + '1 hour' WHERE watch_id = $1`, w.Workspace)
	require.NoError(w.t, err)
}

// pending waits for a confirmation, and returns the oldest.
func (w *world) pending() reply {
	w.t.Helper()
	list := w.rpc("confirmation.watch", `{"watch_id": $1, "wait_seconds": 50}`, w.Workspace)
	require.NotEmpty(w.t, list.Get("items").Array(), "nothing asked for confirmation")
	return reply{Result: list.Get("items.0")}
}
