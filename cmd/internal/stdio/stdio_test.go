package stdio_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	"github.com/wardroom-mcp/wardroom/cmd/internal/stdio"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func serve(t *testing.T, config app.Config) *app.Server {
	server, err := app.Start(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	return server
}

func TestAClientGoesOnAcrossARestart(t *testing.T) {
	config := app.Config{Data: t.TempDir(), Addr: "127.0.0.1:0", DatabaseURL: pgtest.URL(t)}
	server := serve(t, config)
	for _, version := range []string{"2024-11-05", "2025-11-25", "2026-07-28"} {
		fromClient, toProxy := io.Pipe()
		fromProxy, toClient := io.Pipe()
		ended := make(chan error, 1)
		go func() {
			ended <- stdio.Serve(t.Context(), fromClient, toClient, "/mcp", func() (remote.Client, error) { return remote.InFolder(config.Data) })
		}()
		changed := make(chan struct{}, 100)
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
			},
		}).Connect(t.Context(), &mcp.IOTransport{Reader: fromProxy, Writer: toProxy}, &mcp.ClientSessionOptions{ProtocolVersion: version})
		require.NoError(t, err)
		call := func(tool string, arguments map[string]string) bool {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
			return assert.NoError(t, err, version) && assert.False(t, result.IsError, result.Content[0])
		}
		ticket := map[string]string{"workspace_id": "default", "title": "asked through the client"}
		call("create_ticket", ticket)

		require.NoError(t, server.Stop())
		during := make(chan bool)
		go func() { during <- call("list_workspaces", nil) }()
		server = serve(t, config) // on another port
		require.True(t, <-during)
		if version < "2026" {
			<-changed // the session is back, and with it the way to ask
		}
		call("create_ticket", ticket)

		require.NoError(t, session.Close())
		require.NoError(t, <-ended)
	}
}

func TestEveryRequestGetsAnAnswer(t *testing.T) {
	server := serve(t, app.Config{Data: t.TempDir(), Addr: "127.0.0.1:0", DatabaseURL: pgtest.URL(t)})
	answers := func(token, input string) gjson.Result {
		var out strings.Builder
		locate := func() (remote.Client, error) { return remote.Client{URL: server.URL, Token: token}, nil }
		require.NoError(t, stdio.Serve(t.Context(), strings.NewReader(input), &out, "/mcp", locate))
		return gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", ",") + "]")
	}
	const ping = `{"jsonrpc":"2.0","id":"a","method":"ping"}`
	refused := answers("wr_guess", `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"+ping)
	require.Len(t, refused.Array(), 1)
	require.Equal(t, "a", refused.Get("0.id").Str)
	require.Contains(t, refused.Get("0.error.message").Str, "unauthenticated")

	mixed := answers(server.OperatorToken, "not JSON\r\n\r\n"+ping+"\r\n")
	require.EqualValues(t, -32700, mixed.Get("0.error.code").Int())
	require.True(t, mixed.Get("1.result").IsObject())
}
