package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/adapters/gateway"
	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
)

func TestARunReachesOnlyItsToolsAndTheAllowedHosts(t *testing.T) {
	t.Parallel()
	w := start(t, func(c *app.Config) { c.RunLimits.Processes = 300 }).world(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "site") }))
	defer site.Close()
	entry := "localhost:" + site.URL[strings.LastIndex(site.URL, ":")+1:]
	w.program(w.Ada, "cli", `get() { curl -s -o /dev/null -w '%{http_code} ' "$@"; }
		get --noproxy '*' `+site.URL+`; get --noproxy '' `+site.URL+`; get http://unlisted.invalid/
		get --noproxy '' $WARDROOM_URL/mcp; get $WARDROOM_URL/metrics; grep processes /proc/self/limits | tr -s ' ' | cut -d' ' -f3`)
	reach := func(n int) string {
		w.post("@ada look")
		return w.completedRun(n).S("last_message")
	}
	require.Equal(t, "000 403 403 401 404 300", reach(1))
	log := w.rpc("run.log", `{"id": $1}`, w.completedRun(1).S("run_id")).Raw
	require.Contains(t, log, "wardroom run allow unlisted.invalid --workspace "+w.Workspace)
	require.Contains(t, log, "wardroom run allow "+entry)

	require.Equal(t, []string{entry}, w.rpc("run.allow", `{"host": $1}`, entry).Strings("allowed"))
	require.Equal(t, "200 200 403 401 404 300", reach(2))
	w.rpc("agent.update", `{"id": $1, "capabilities": []}`, w.Ada)
	require.Equal(t, "000 403 403 401 404 300", reach(3))
	w.rpc("run.disallow", `{"host": $1}`, entry)
	require.Empty(t, w.rpc("run.hosts", `{}`).Strings("allowed"))
}

func TestTheGatewayHoldsTheKeyChargesEachAnswerAndRefusesPastTheCap(t *testing.T) {
	t.Parallel()
	const key = "sk-invented-0123456789"
	var status atomic.Int64
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, key, r.Header.Get("X-Goog-Api-Key"))
		w.WriteHeader(int(status.Load()))
		_, _ = io.WriteString(w, `{"modelVersion": "m", "usageMetadata": {"promptTokenCount": 100000}}`)
	}))
	defer model.Close()
	n := start(t, runtimePrices, func(c *app.Config) { c.RunCapCents = 250 })
	saved := fill(`{"GEMINI_API_KEY": $1, "GOOGLE_GEMINI_BASE_URL": $2}`, key, model.URL)
	require.NoError(t, os.WriteFile(filepath.Join(n.config.Data, gateway.SavedFile), []byte(saved), 0o600))
	w := n.world(t)
	runs := 0
	wake := func(answer int, script string) reply {
		status.Store(int64(answer))
		profile := w.program(w.Ada, "cli", `ask() { curl -sSf -o /dev/null $GOOGLE_GEMINI_BASE_URL/v1beta/models/alias:generateContent `+
			`-H "x-goog-api-key: $GEMINI_API_KEY" -d '{}'; }; `+script)
		w.rpc("profile.update", `{"id": $1, "env_names": ["GEMINI_API_KEY"]}`, profile)
		w.post("@ada spend")
		runs++
		return w.completedRun(runs)
	}
	capped := wake(http.StatusOK, `env; while :; do ask; done`)
	require.Equal(t, []string{"budgetExceeded", "300", "m"}, capped.Strings("[error_family,cost_cents,answered_by.0]"))
	other := n.join(t).operator(t)
	log := other.rpc("run.log", `{"workspace_id": $1, "id": $2}`, w.Workspace, capped.S("run_id")).Raw
	require.Contains(t, log, "GEMINI_API_KEY=[token]", "another node reads the log")
	require.NotContains(t, log, key)
	require.Contains(t, w.rpc("run.prompt", `{"id": $1}`, capped.S("run_id")).S("text"), "@ada spend")

	require.Equal(t, []string{"transientUpstream", "outage"}, wake(http.StatusServiceUnavailable, `ask`).Strings("[error_family,provider_trouble]"))
	require.Equal(t, []string{"transientUpstream", "login"}, wake(http.StatusUnauthorized, `ask`).Strings("[error_family,provider_trouble]"))
	require.Equal(t, "unknown", wake(http.StatusBadRequest, `ask`).S("error_family"))

	// It is charged while it works, and keeps that cost when it is stopped.
	status.Store(http.StatusOK)
	profile := w.program(w.Bo, "cli", `curl -s $GOOGLE_GEMINI_BASE_URL/v1beta/models/m:generateContent?key=$GEMINI_API_KEY -d '{}'; sleep 600`)
	w.rpc("profile.update", `{"id": $1, "env_names": ["GEMINI_API_KEY"]}`, profile)
	w.post("@bo spend")
	eventually(t, func() bool { return w.rpc("run.list", `{"status": "running"}`).S("items.0.cost_cents") == "100" })
	w.rpc("run.stop", `{"id": $1}`, w.rpc("run.list", `{}`).S("items.0.id"))
	require.Equal(t, []string{"stopped", "100"}, w.completedRun(runs+1).Strings("[error_family,cost_cents]"))
}

func TestAPrivateAgentIsOfferedOnlyToItsManager(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	w.rpc("agent.create", `{"name": "cy", "visibility": "private", "skills": ["crypto"], "reports_to": $1}`, w.Bo)
	ada, bo := w.as(w.Ada, w.Space), w.as(w.Bo, w.Space)
	require.Equal(t, []string{"ada", "bo"}, ada.call("list_agents", `{}`).Strings("agents.#.name"))
	require.Equal(t, []string{"ada", "bo", "cy"}, bo.call("list_agents", `{}`).Strings("agents.#.name"))
	require.Len(t, w.rpc("agent.list", `{}`).Strings("items.#.name"), 3)
	const consult = `{"topic": "crypto", "question": "Safe?"}`
	ada.refused("not_found", "consult_agent", consult)
	require.Equal(t, "cy", bo.call("consult_agent", consult).S("consulted_agent_name"))
}
