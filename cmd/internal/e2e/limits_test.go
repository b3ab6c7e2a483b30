package e2e

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
)

func limitMet(t *testing.T, got response, status int, code string) {
	t.Helper()
	require.Equal(t, status, got.Status, got.Body.Raw)
	require.Equal(t, code, got.Body.Get("error.data.code").Str)
	seconds, err := strconv.Atoi(got.Header.Get("Retry-After"))
	require.NoError(t, err)
	require.True(t, seconds >= 1 && seconds <= 60, seconds)
}

func limitProbe(c client) response {
	return c.send(http.MethodPost, "/mcp", toolCall("list_tickets", `{}`))
}

func TestOverloadIsRefusedAndTheOperatorStillGetsIn(t *testing.T) {
	t.Parallel()
	n := start(t, confirming, func(c *app.Config) { c.MaxRequests, c.MaxStreams = 2, 2 })
	w := n.world(t)
	ada, bo := w.as(w.Ada, ""), w.as(w.Bo, "")
	w.approver()
	wait := func(c client) func() reply {
		before := n.head(t)
		defer n.await(t, before, "ConfirmationRequested")
		return later(func() reply { return c.try("create_ticket", `{"title": "Waits"}`) })
	}
	first := wait(ada)
	limitMet(t, limitProbe(ada), http.StatusTooManyRequests, "rate_limited")
	require.Equal(t, http.StatusOK, limitProbe(bo).Status, "one token cannot take every place")
	second := wait(bo)
	limitMet(t, limitProbe(w.client), http.StatusServiceUnavailable, "unavailable")
	require.Contains(t, w.send(http.MethodGet, "/metrics", "").Body.Raw, `wardroom_requests_refused_total{limit="requests"} 1`)
	for _, answer := range []func() reply{first, second} {
		w.rpc("confirmation.answer", `{"id": $1, "approve": true}`, w.pending().S("id"))
		require.Empty(t, answer().Code)
	}
	batch := "[" + strings.Repeat(toolCall("list_tickets", `{}`)+",", 32) + toolCall("list_tickets", `{}`) + "]"
	require.Equal(t, http.StatusRequestEntityTooLarge, w.send(http.MethodPost, "/mcp", batch).Status)

	streams, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	opens := func(ctx context.Context, c client) bool {
		r, err := httpClient.Do(c.request(ctx, http.MethodGet, "/sse", ""))
		require.NoError(t, err)
		context.AfterFunc(ctx, func() { r.Body.Close() })
		return r.StatusCode == http.StatusOK
	}
	require.True(t, opens(streams, ada))
	limitMet(t, ada.send(http.MethodGet, "/sse", ""), http.StatusTooManyRequests, "rate_limited")
	require.True(t, opens(streams, bo))
	limitMet(t, w.send(http.MethodGet, "/sse", ""), http.StatusServiceUnavailable, "unavailable")
	require.Equal(t, http.StatusOK, limitProbe(ada).Status, "streams take no places from calls")
	hangUp()
	require.Eventually(t, func() bool { return opens(t.Context(), ada) }, time.Minute, 10*time.Millisecond)
}

func TestARateLimitHoldsAcrossNodes(t *testing.T) {
	t.Parallel()
	const limit = 12
	n := start(t, func(c *app.Config) { c.RateLimit = limit })
	nodes, w := []*node{n, n.join(t)}, n.world(t)
	served := 0
	for _, got := range race(3*limit, func(i int) response { return limitProbe(w.on(nodes[i%2])) }) {
		if got.Status == http.StatusOK {
			served++
		} else {
			limitMet(t, got, http.StatusTooManyRequests, "rate_limited")
		}
	}
	require.Equal(t, limit, served)
	w.as(w.Ada, "").call("list_tickets", `{}`)

	_, err := n.Kernel().DB.Exec(t.Context(), `UPDATE wardroom.rates SET ends_at = now()`)
	require.NoError(t, err)
	n.restart(t) // it remembers when the minute ends
	w.call("list_tickets", `{}`)
}
