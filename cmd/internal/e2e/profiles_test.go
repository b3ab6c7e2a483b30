package e2e

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/require"
)

var _ = addSamples(map[string]sample{
	"create_runtime_profile": {keys: "id name protocol_family command fixed_args description", args: func(w *world) string {
		// The same in two fresh workspaces, and new each time in one.
		return fill(`{"name": $1, "command": "cat"}`, "echo"+w.call("list_runtime_profiles", `{}`).S("count"))
	}},
	"list_runtime_profiles": {keys: "runtime_profiles count", args: func(w *world) string {
		w.rpc("profile.create", `{"name": $1, "command": "cat"}`, rand.Text())
		return `{}`
	}},
})

func TestProfilesKeepHostAccessToTheOperator(t *testing.T) {
	t.Parallel()
	n := start(t)
	w := n.world(t)
	made := w.call("create_runtime_profile", `{"name": "Zed", "command": "cat", "read_paths": ["/opt"]}`)
	require.Equal(t, "[]", made.Get("fixed_args").Raw)
	require.Equal(t, "[]", w.rpc("profile.show", `{"id": "zed"}`).Get("read_paths").Raw)
	w.refused("name_taken", "create_runtime_profile", `{"name": "zed", "command": "cat"}`)

	w.rpc("profile.create", `{"name": "alpha", "command": "claude", "protocol_family": "claude", "env_names": ["API_KEY"]}`)
	w.rpc("profile.update", `{"id": "alpha", "read_paths": ["/opt/tools"]}`)
	all := w.rpc("profile.list", `{}`)
	require.Equal(t, []string{"API_KEY"}, all.Strings("items.0.env_names"))
	require.Equal(t, []string{"/opt/tools"}, all.Strings("items.0.read_paths"))
	seen := w.call("list_runtime_profiles", `{}`)
	require.Equal(t, []string{"alpha", "Zed"}, seen.Strings("runtime_profiles.#.name"))
	require.NotRegexp(t, "API_KEY|/opt", seen.Raw)

	require.Equal(t, made.S("id"), w.rpc("agent.create", `{"name": "cy", "runtime_profile_id": "zed"}`).S("runtime_profile_id"))
	require.Empty(t, w.rpc("agent.update", `{"id": "cy", "runtime_profile_id": ""}`).S("runtime_profile_id"))
	require.Equal(t, "not_found", w.tryRPC("agent.update", `{"id": "cy", "runtime_profile_id": "nope"}`).Code)
	require.Equal(t, "not_found", n.world(t).tryRPC("agent.create", `{"name": "di", "runtime_profile_id": $1}`, made.S("id")).Code)
}
