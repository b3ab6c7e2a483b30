package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

var _ = addSamples(map[string]sample{
	"list_workspaces": {args: fixed(`{}`), keys: "workspaces count"},
	"list_agents":     {args: fixed(`{}`), keys: "agents count"},
	"list_repos": {keys: "repos count note", args: func(w *world) string {
		w.rpc("repo.add", `{"path": $1}`, w.t.TempDir())
		return fill(`{"space_id": $1}`, w.Space)
	}},
})

func TestFirstStartMakesTheDefaultWorkspaceOnce(t *testing.T) {
	t.Parallel()
	n := start(t)
	op := n.operator(t)
	require.Equal(t, []string{"default"}, op.call("list_workspaces", `{}`).Strings("workspaces.#.id"))
	agents := op.call("list_agents", `{"workspace_id": "default"}`)
	require.Equal(t, []string{"architect", "ceo", "engineer", "librarian", "qa"}, agents.Strings("agents.#.name"))
	require.Equal(t, agents.S("agents.1.id"), agents.S("agents.0.reports_to"))
	require.Equal(t, "null", agents.Get("agents.1.reports_to").Raw)
	require.Equal(t, []string{"general"}, op.call("list_spaces", `{"workspace_id": "default"}`).Strings("spaces.#.name"))

	op.rpc("agent.remove", `{"id": "qa"}`)
	op.rpc("workspace.upsert", `{"id": "default", "name": "Ours"}`)
	before, token := n.head(t), n.OperatorToken
	n.restart(t)
	require.Equal(t, token, n.OperatorToken)
	require.Equal(t, before, n.head(t), "a later start must undo nothing")
}

func TestABoundCallerSeesOnlyItsOwnWorkspace(t *testing.T) {
	t.Parallel()
	n := start(t)
	w := n.world(t)
	require.Equal(t, []string{w.Workspace}, w.as(w.Ada, "").call("list_workspaces", `{}`).Strings("workspaces.#.id"))

	op := n.operator(t)
	require.Equal(t, []string{"default", w.Workspace}, op.call("list_workspaces", `{}`).Strings("workspaces.#.id"))
	op.rpc("workspace.upsert", `{"name": "default", "position": 1}`)
	require.Equal(t, []string{w.Workspace, "default"}, op.call("list_workspaces", `{}`).Strings("workspaces.#.id"))

	op.rpc("workspace.remove", `{"id": $1}`, w.Workspace)
	require.Equal(t, []string{"default"}, op.call("list_workspaces", `{}`).Strings("workspaces.#.id"))
	w.refused("not_found", "list_agents", `{}`)
	op.rpc("workspace.upsert", `{"id": $1, "name": "back"}`, w.Workspace)
	require.EqualValues(t, 2, w.call("list_agents", `{}`).Get("count").Int())
}

func TestRacingUpsertsOfOneNameMakeOneWorkspace(t *testing.T) {
	t.Parallel()
	op := start(t).operator(t)
	replies := race(8, func(int) reply { return op.tryRPC("workspace.upsert", `{"name": "shop", "starter_team": true}`) })
	for _, r := range replies {
		require.Equal(t, replies[0].S("id"), r.S("id"), r.Text)
	}
	require.EqualValues(t, 5, op.rpc("agent.list", `{"workspace_id": "shop"}`).Get("count").Int())
	require.Equal(t, "invalid_argument", op.tryRPC("agent.list", `{}`).Code, "two workspaces leave none to assume")
	require.Equal(t, "invalid_argument", op.tryRPC("workspace.upsert", `{"name": "x", "id": "../x"}`).Code)
}

func TestWorkspaceSettingsStayUntilTheyAreGiven(t *testing.T) {
	t.Parallel()
	n := start(t)
	op := n.operator(t)
	const settings = "[review_concurrency,auto_publish_reviews,secret_exclude_globs]"
	created := op.rpc("workspace.upsert", `{"name": "shop"}`)
	require.JSONEq(t, `[3, false]`, created.Get(settings).Raw)
	require.Equal(t, op.rpc("token.list", `{}`).S("items.0.id"), created.S("owner_id"))

	op.rpc("workspace.upsert", `{"name": "shop", "review_concurrency": 5, "auto_publish_reviews": true, "secret_exclude_globs": ["**/.env"]}`)
	before := n.head(t)
	op.rpc("workspace.upsert", `{"name": "shop"}`)
	require.Equal(t, "invalid_argument", op.tryRPC("workspace.upsert", `{"name": "shop", "secret_exclude_globs": ["[a"]}`).Code)
	require.Equal(t, before, n.head(t))
	shown := op.rpc("workspace.show", `{"id": "shop"}`)
	require.JSONEq(t, `[5, true, ["**/.env"]]`, shown.Get(settings).Raw)
	require.True(t, shown.Get("updated_at").Time().After(shown.Get("created_at").Time()))
}

func TestAnAgentHasOnlyTheNetworkUntilItsCapabilitiesAreSet(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	update := func(params string) string {
		return w.rpc("agent.update", set(params, "id", w.Ada)).Get("[capabilities,visibility,context_size]").Raw
	}
	require.JSONEq(t, `[["network"], "workspace"]`, update(`{}`))
	require.JSONEq(t, `[["githubApi", "push"], "private", 200000]`,
		update(`{"capabilities": ["push", "githubApi", "push"], "visibility": "private", "context_size": 200000}`))
	update(`{"capabilities": []}`)
	require.JSONEq(t, `[[], "private", 200000]`, update(`{"title": "Coder"}`))
	require.Equal(t, "invalid_argument", w.tryRPC("agent.update", `{"id": "ada", "capabilities": ["root"]}`).Code)
}

func TestAgentsAreListedByNameInPages(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	w.rpc("agent.create", `{"name": "Ben", "reports_to": "ada", "skills": ["Go", "go", " sql "]}`)
	first := w.call("list_agents", `{"limit": 2}`)
	require.Equal(t, []string{"ada", "Ben"}, first.Strings("agents.#.name"))
	require.Equal(t, []string{w.Team}, first.Strings("agents.0.team_ids"))
	require.Equal(t, []string{"Go", "sql"}, first.Strings("agents.1.skills"))
	require.Equal(t, w.Ada, first.S("agents.1.reports_to"))
	require.True(t, first.Get("has_more").Bool())

	rest := w.call("list_agents", `{"limit": 2, "cursor": $1}`, first.S("next_cursor"))
	require.Equal(t, []string{"bo"}, rest.Strings("agents.#.name"))
	require.False(t, rest.Get("has_more").Bool())
	w.refused("invalid_argument", "list_agents", `{"cursor": "page 2"}`)
}

func TestRacingHiresOnTwoNodesKeepNamesUnique(t *testing.T) {
	t.Parallel()
	n := start(t)
	nodes := []*node{n, n.join(t)}
	hired := 0
	for _, r := range race(8, func(i int) reply {
		return nodes[i%2].operator(t).tryRPC("agent.create", `{"name": $1}`, []string{"Cy", "cy"}[i/4])
	}) {
		if r.Code == "" {
			hired++
		} else {
			require.Equal(t, "name_taken", r.Code, r.Text)
		}
	}
	require.Equal(t, 1, hired)
}

func TestTeamsAndProjectsAreEditedByName(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	team := w.rpc("team.update", `{"id": "core", "member_ids": ["bo"]}`)
	require.Equal(t, []string{w.Bo}, team.Strings("member_ids"))
	require.False(t, team.Get("leader_id").Exists(), "dropping the leader from the members clears the leader")
	w.rpc("team.remove", `{"id": "core"}`)
	require.Equal(t, "[]", w.rpc("team.list", `{}`).Get("items").Raw)

	w.rpc("project.create", `{"name": "Launch"}`)
	w.rpc("project.update", `{"id": "launch", "description": "In May"}`)
	require.Equal(t, []string{"In May"}, w.rpc("project.list", `{}`).Strings("items.#.description"))
	w.rpc("project.create", `{"name": "launch"}`)
	require.Contains(t, w.tryRPC("project.remove", `{"id": "launch"}`).Text, "more than one project")
}

func TestAnAgentIsNeverToldWhereACheckoutIs(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	checkout, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for _, command := range [][]string{{"init", "-q"}, {"remote", "add", "origin", "https://me:hunter2@github.com/acme/shop.git"}} {
		require.NoError(t, exec.Command("git", append([]string{"-C", checkout}, command...)...).Run())
	}
	added := w.rpc("repo.add", `{"path": $1}`, checkout)
	require.Equal(t, "github", added.S("forge"))
	require.NotContains(t, added.Raw, "hunter2")
	require.Equal(t, added.S("id"), w.rpc("repo.add", `{"path": $1}`, checkout+"/").S("id"))
	require.Equal(t, "invalid_argument", w.tryRPC("repo.add", `{"path": $1}`, checkout+"/missing").Code)

	require.JSONEq(t, fill(`[{"id": $1, "full_name": "acme/shop", "local_path": $2}]`, added.S("id"), checkout),
		w.call("list_repos", `{}`).Get("repos").Raw)
	require.JSONEq(t, fill(`[{"id": $1, "full_name": "acme/shop", "local_path": null, "is_isolated_copy": false}]`, added.S("id")),
		w.as(w.Ada, "").call("list_repos", `{}`).Get("repos").Raw)
}
