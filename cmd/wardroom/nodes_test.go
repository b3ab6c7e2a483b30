package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
	"github.com/wardroom-mcp/wardroom/eventstore/esdb/esdbtest"
)

func TestThreeNodesActAsOne(t *testing.T) {
	t.Parallel()
	// The nodes race to migrate, to make the key and to make the first workspace.
	onEachStore(t, 3, func(t *testing.T, c *cluster) {
		step := func(name string, test func(*testing.T, *cluster)) { t.Run(name, func(t *testing.T) { test(t, c) }) }
		step("the next read sees a write", readsSeeWrites)
		step("a revoked token fails within a second", revocationSpreads)
		step("calls fail while the database is down", outlastsThePostgres)
		if c.eventStore.StandIn != nil {
			step("calls fail while the event store is down", outlastsTheEventStore)
		}
		step("the store cannot change", keepsItsStore)
		if c.eventStore.URL != "" {
			step("a backup holds the log", backsUpTheEventStore)
		}
	})
}

func readsSeeWrites(t *testing.T, c *cluster) {
	var made, got ticket
	require.NoError(t, c.client(0).Tool(proctest.Context(t), "create_ticket", newTicket{Title: "first"}, &made))
	for i := range 1000 {
		ctx, title := proctest.Context(t), fmt.Sprint("write ", i)
		require.NoError(t, c.client(i%3).Tool(ctx, "update_ticket", retitle{Ticket: made.ID, Title: title}, nil))
		require.NoError(t, c.client((i+1+i/3%2)%3).Tool(ctx, "get_ticket", retitle{Ticket: made.ID}, &got))
		require.Equal(t, title, got.Title)
	}
}

func revocationSpreads(t *testing.T, c *cluster) {
	ctx, operator := proctest.Context(t), c.members[0].server.Load().Client
	var made struct {
		ID    string `json:"id"`
		Token string `json:"token,omitempty"`
	}
	require.NoError(t, operator.Call(ctx, "token.create", map[string]string{"role": "client", "workspace_id": "default"}, &made))
	token := made.Token
	call := func(node int) error {
		return remote.Client{URL: c.client(node).URL, Token: token}.Tool(ctx, "list_tickets", nil, nil)
	}
	for node := range c.members {
		require.NoError(t, call(node))
	}
	made.Token = ""
	require.NoError(t, operator.Call(ctx, "token.revoke", made, nil))
	revoked := time.Now()
	wantCode(t, call(0), "unauthenticated")
	for node := range c.members {
		// Only when a call begins counts, so a slow machine cannot fail this.
		for began := time.Now(); remote.Code(call(node)) != "unauthenticated"; began = time.Now() {
			require.Less(t, began.Sub(revoked), time.Second)
		}
	}
	t.Logf("every node refused it after %s", time.Since(revoked))
}

func outlastsThePostgres(t *testing.T, c *cluster) {
	require.NoError(t, c.pg.Stop())
	failsClearly(t, c, "the database cannot be reached", "wardroom_database_up 0")
	c.startPostgres()
	recovers(t, c)
}

func outlastsTheEventStore(t *testing.T, c *cluster) {
	c.eventStore.StandIn.Halt()
	failsClearly(t, c, "the log cannot be reached", "wardroom_log_up 0")
	c.eventStore.StandIn.Resume()
	recovers(t, c)
}

func failsClearly(t *testing.T, c *cluster, reason, metric string) {
	ctx, slowest := proctest.Context(t), time.Duration(0)
	for node := range c.members {
		status, body := c.get(node, "/readyz")
		require.Equal(t, http.StatusServiceUnavailable, status)
		_, metrics := c.get(node, "/metrics")
		contains(t, body+metrics, reason, metric)
		if c.eventStore.URL != "" {
			// With only Postgres down this lands, and the read models fall behind.
			_ = c.client(node).Tool(ctx, "create_ticket", newTicket{Title: "during the outage"}, nil)
		}
		for tool, arguments := range map[string]any{"list_tickets": nil, "get_work_product": save{Product: "wp_none"}} {
			began := time.Now()
			err := c.client(node).Tool(ctx, tool, arguments, nil)
			slowest = max(slowest, time.Since(began))
			wantCode(t, err, "unavailable")
			// A call that had waited for the read models would say that they lag.
			require.ErrorContains(t, err, "cannot be reached")
		}
	}
	t.Logf("the slowest refusal took %s", slowest)
}

func recovers(t *testing.T, c *cluster) {
	c.awaitReady()
	for node := range c.members {
		require.NoError(t, c.client(node).Tool(t.Context(), "create_ticket", newTicket{Title: "after the outage"}, nil))
	}
}

func keepsItsStore(t *testing.T, c *cluster) {
	serve := func(eventStore, saying string) {
		fails(t, wardroom(t, folder(t), "serve", "--addr", "127.0.0.1:0", "--database-url", c.pg.URL(), "--eventstore-url", eventStore), saying)
	}
	if c.eventStore.URL == "" {
		serve(esdbtest.Start(t, esdbtest.Options{}).URL(), "keeps its log in Postgres")
		return
	}
	serve("", "keeps its log in EventStoreDB")
	if c.eventStore.StandIn != nil {
		serve(c.eventStore.URL+"&streamPrefix=other", "does not hold this database's log")
	}
}

func backsUpTheEventStore(t *testing.T, c *cluster) {
	from, to, file := c.members[0].data, folder(t), filepath.Join(t.TempDir(), "backup.zip")
	run := func(data string, words ...string) string { return succeeds(t, wardroom(t, data, words...)) }
	product := gjson.Get(run(from, "call", "create_work_product", `{"title": "Notes"}`), "id")
	run(from, "call", "save_work_product_revision", fmt.Sprintf(`{"work_product_id": %q, "content": "A body"}`, product))
	key := parse[ticket](t, run(from, "call", "create_ticket", `{"title": "<b> \u2028", "description": "hunter2"}`)).ID
	event := gjson.Get(run(from, "audit", "log", "--stream", key, "--json"), "id").Str
	contains(t, run(from, "event", "redact", event, "description", "Pasted"), "masked")
	run(from, "audit", "verify")
	run(from, "backup", file)

	contains(t, run(to, "restore", file), "is now in Postgres")
	require.NoError(t, os.Link(filepath.Join(from, app.TokenFile), filepath.Join(to, app.TokenFile)))
	proctest.Serve(t, to, "--signing-key", c.members[0].flags[3])
	for _, words := range [][]string{{"audit", "log", "--json"}, {"ticket", "list", "--json"}, {"call", "list_work_products"}} {
		got := run(to, words...)
		require.Equal(t, run(from, words...), got)
		require.NotContains(t, got, "hunter2")
	}
	run(to, "call", "create_ticket", `{"title": "After the restore"}`)
	contains(t, run(to, "audit", "verify"), "Nothing was cut off", "Redactions: 1")
}
