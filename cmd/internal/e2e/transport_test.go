package e2e

import (
	"bufio"
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
)

// RoundTrip lets the official Go client send this client's token.
func (c client) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	return httpClient.Transport.RoundTrip(r)
}

// sdk connects the official Go client, over /mcp or /sse.
func (c client) sdk(path, version string, options *mcp.ClientOptions) *mcp.ClientSession {
	c.t.Helper()
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: c.node.URL + path, HTTPClient: &http.Client{Transport: c}}
	if strings.HasPrefix(path, "/sse") {
		transport = &mcp.SSEClientTransport{Endpoint: c.node.URL + path, HTTPClient: &http.Client{Transport: c}}
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, options).
		Connect(deadline(c.t), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	require.NoError(c.t, err)
	c.t.Cleanup(func() { session.Close() })
	return session
}

func textOf(result *mcp.CallToolResult) string { return result.Content[0].(*mcp.TextContent).Text }

func TestEveryProtocolVersionAnswersAsTheDirectPathDoes(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	ticket := w.call("create_ticket", `{"title": "a <b> & c"}`).S("ticket_id")
	tools, _ := app.Catalog()
	for _, way := range [][2]string{
		{"/sse", "2024-11-05"}, {"/mcp", "2024-11-05"}, {"/mcp", "2025-03-26"}, {"/mcp", "2025-06-18"}, {"/mcp", "2025-11-25"}, {"/mcp", "2026-07-28"},
	} {
		session := w.sdk(way[0], way[1], nil)
		require.Equal(t, way[1], session.InitializeResult().ProtocolVersion)
		require.True(t, session.InitializeResult().Capabilities.Tools.ListChanged)
		listed, err := session.ListTools(t.Context(), nil)
		require.NoError(t, err)
		require.Len(t, listed.Tools, len(tools.For(t.Context(), "").Tools))
		require.Empty(t, listed.NextCursor)
		templates, err := session.ListResourceTemplates(t.Context(), nil)
		require.NoError(t, err)
		require.Empty(t, templates.ResourceTemplates)

		for _, id := range []string{ticket, "tkt_none"} {
			arguments := fill(`{"ticket_id": $1}`, id)
			got, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "mcp__wardroom__get_ticket", Arguments: gjson.Parse(arguments).Value()})
			require.NoError(t, err, way)
			direct := w.try("get_ticket", arguments)
			require.Equal(t, direct.Text, textOf(got))
			require.Equal(t, direct.Value(), got.StructuredContent)
			require.Equal(t, direct.Code != "", got.IsError)
		}
		_, err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: "get_tiket"})
		require.ErrorContains(t, err, "did you mean get_ticket")
	}
}

func TestBadRequestsGetJSONAnswers(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	for name, want := range map[string]struct {
		body         string
		status, code int
	}{
		"empty":            {"", 400, -32700},
		"not JSON":         {"{", 400, -32700},
		"not a request":    {`{"hello": 1}`, 400, -32600},
		"too large":        {strings.Repeat(" ", 4<<20) + listTools, 413, -32600},
		"unknown method":   {`{"jsonrpc":"2.0","id":1,"method":"server/discover"}`, 200, -32601},
		"no name":          {`{"jsonrpc":"2.0","id":1,"method":"tools/call"}`, 200, -32602},
		"unknown tool":     {toolCall("hire_agent", `{}`), 200, -32602},
		"unknown resource": {`{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"x://y"}}`, 200, -32602},
		"unknown prompt":   {`{"jsonrpc":"2.0","id":1,"method":"prompts/get","params":{"name":"x"}}`, 200, -32602},
	} {
		r := w.send(http.MethodPost, "/mcp", want.body)
		require.Equal(t, want.status, r.Status, name)
		require.EqualValues(t, want.code, r.Body.Get("error.code").Int(), "%s: %s", name, r.Body.Raw)
	}
	for _, method := range []string{"notifications/initialized", "notifications/anything"} {
		r := w.send(http.MethodPost, "/mcp", `{"jsonrpc":"2.0","method":"`+method+`"}`)
		require.Equal(t, http.StatusAccepted, r.Status)
		require.Empty(t, r.Body.Raw)
	}
	require.Equal(t, http.StatusUnsupportedMediaType, w.with("Content-Type", "text/plain").send(http.MethodPost, "/mcp", listTools).Status)
	probe := w.send(http.MethodGet, "/.well-known/openid-configuration", "")
	require.Equal(t, http.StatusNotFound, probe.Status)
	require.True(t, probe.Body.IsObject())
	newer := w.with("Mcp-Protocol-Version", "2099-01-01").with("Mcp-Method", "tools/list").send(http.MethodPost, "/mcp",
		`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2099-01-01",
		"io.modelcontextprotocol/clientInfo":{"name":"t","version":"1"},"io.modelcontextprotocol/clientCapabilities":{}}}}`)
	require.Contains(t, newer.Body.Get("error.data.supported").Raw, "2025-11-25", newer.Body.Raw)
}

func TestABareCallGetsJSONWhateverItAccepts(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	for _, accept := range []string{"", "*/*", "application/json", "text/event-stream", "application/json, text/event-stream"} {
		r := w.with("Accept", accept).send(http.MethodPost, "/mcp", toolCall("list_agents", `{}`))
		require.Equal(t, "false", r.Body.Get("result.isError").Raw, accept)
		require.True(t, w.with("Accept", accept).send(http.MethodPost, "/mcp", `{"jsonrpc":"2.0","id":"a","method":"ping"}`).Body.Get("result").IsObject())
	}
}

func TestASessionOutlivesARestartAndIsNotShared(t *testing.T) {
	t.Parallel()
	n := start(t)
	w := n.world(t)
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	streaming := w.with("Accept", "application/json, text/event-stream")
	session := streaming.send(http.MethodPost, "/mcp", initialize).Header.Get("Mcp-Session-Id")
	require.NotEmpty(t, session)
	streaming = streaming.with("Mcp-Session-Id", session)
	require.Contains(t, streaming.send(http.MethodPost, "/mcp", toolCall("list_agents", `{}`)).Body.Raw, `"isError":false`)

	stranger := n.world(t)
	require.Equal(t, []string{stranger.Workspace}, stranger.with("Mcp-Session-Id", session).call("list_workspaces", `{}`).Strings("workspaces.#.id"))
	require.Equal(t, http.StatusMethodNotAllowed, stranger.with("Mcp-Session-Id", session).send(http.MethodGet, "/mcp", "").Status)

	n.restart(t)
	require.EqualValues(t, 2, streaming.call("list_agents", `{}`).Get("count").Int())
}

func TestAWaitingCallReportsProgress(t *testing.T) {
	t.Parallel()
	w := start(t, confirming).world(t)
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		w.approver()
		reported := make(chan struct{}, 100)
		session := w.sdk("/mcp", version, &mcp.ClientOptions{
			ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { reported <- struct{}{} },
		})
		params := &mcp.CallToolParams{Name: "create_ticket", Arguments: map[string]string{"title": version}}
		params.SetProgressToken("p")
		failed := later(func() bool {
			result, err := session.CallTool(t.Context(), params)
			return err != nil || result.IsError
		})
		question := w.pending()
		select {
		case <-reported:
		case <-deadline(t).Done():
			t.Fatal("no progress was reported")
		}
		w.answer(question, `{"approve": true}`)
		require.False(t, failed())
	}
}

func TestTheOldTransportTakesItsTokenFromTheURL(t *testing.T) {
	t.Parallel()
	n := start(t)
	issued := n.operator(t).rpc("token.create", `{"role": "client"}`)
	bare := n.client(t, "")
	require.Equal(t, http.StatusUnauthorized, bare.send(http.MethodGet, "/sse", "").Status)
	stream, err := httpClient.Do(bare.request(deadline(t), http.MethodGet, "/sse?token="+issued.S("token"), ""))
	require.NoError(t, err)
	defer stream.Body.Close()
	lines := bufio.NewScanner(stream.Body)
	next := func() string {
		for lines.Scan() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				return data
			}
		}
		return ""
	}
	endpoint := next()
	require.Equal(t, http.StatusAccepted, bare.send(http.MethodPost, endpoint, `{"jsonrpc":"2.0","id":7,"method":"nothing"}`).Status)
	require.EqualValues(t, -32601, gjson.Get(next(), "error.code").Int())

	n.operator(t).rpc("token.revoke", `{"id": $1}`, issued.S("id"))
	require.Equal(t, http.StatusUnauthorized, bare.send(http.MethodPost, endpoint, listTools).Status)
	n.stop(t)
	require.Empty(t, next(), "shutdown ends the stream")
}

func TestOriginAndHostAreChecked(t *testing.T) {
	t.Parallel()
	n := start(t, func(c *app.Config) {
		c.AllowOrigins, c.AllowHosts = []string{"https://app.example"}, []string{"wardroom.example"}
	})
	op := n.operator(t)
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Origin", "https://other.example", 403}, {"Origin", "null", 403}, {"Origin", "http://localhost:1", 403},
		{"Origin", n.URL, 200}, {"Origin", "https://app.example", 200},
		{"Host", "other.example", 403}, {"Host", "localhost:9030", 200}, {"Host", "[::1]:9030", 200}, {"Host", "wardroom.example", 200},
	} {
		r := op.with(c.header, c.value).send(http.MethodPost, "/mcp", listTools)
		require.Equal(t, c.status, r.Status, c)
		if c.status == http.StatusForbidden {
			require.Empty(t, r.Header.Get("Access-Control-Allow-Origin"))
		}
	}
}

func TestTheOperatorAPIDescribesItself(t *testing.T) {
	t.Parallel()
	op := start(t).operator(t)
	document := op.rpc("rpc.discover", `{}`)
	require.Equal(t, "name", document.S(`methods.#(name=="agent.create").params.0.name`))
	unknown := op.tryRPC("agent.creat", `{}`)
	require.Equal(t, "jsonrpc-32601", unknown.Code)
	require.Contains(t, unknown.Text, "agent.create")
}
