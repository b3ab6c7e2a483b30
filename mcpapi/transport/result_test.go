package transport

import (
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/mcpapi"
)

func TestAResultIsWhatTheLibraryReads(t *testing.T) {
	small, large := mcpapi.Image{MIMEType: "image/png", Data: []byte("png")}, mcpapi.Image{Data: make([]byte, maxOutput)}
	result, err := newToolResult(mcpapi.Result{JSON: json.RawMessage(`{"a":"<\n>"}`), Images: []mcpapi.Image{large, small}}, nil)
	require.NoError(t, err)
	require.Equal(t, []mcpapi.Image{small}, result.images, "an image that does not fit is dropped whole")
	var read mcp.CallToolResult
	require.NoError(t, json.Unmarshal(result.encode(), &read))
	require.Equal(t, []mcp.Content{&mcp.TextContent{Text: `{"a":"<\n>"}`}, &mcp.ImageContent{MIMEType: small.MIMEType, Data: small.Data}}, read.Content)
	require.EqualValues(t, map[string]any{"a": "<\n>"}, read.StructuredContent)
}

func TestAResultPastTheLimitStaysJSON(t *testing.T) {
	result, err := newToolResult(mcpapi.Result{JSON: json.RawMessage(`{"a":"` + strings.Repeat("語", maxOutput) + `"}`)}, nil)
	require.NoError(t, err)
	require.Less(t, len(result.text), maxOutput)
	require.True(t, gjson.Valid(result.text))
	require.True(t, gjson.Get(result.text, "truncated").Bool())
}

func TestOnlyAnEventStreamIsKeptAlive(t *testing.T) {
	for contentType, want := range map[string]int{eventStream: 2, "application/json": 0} {
		synctest.Test(t, func(t *testing.T) {
			recorder := httptest.NewRecorder()
			stream := KeepAlive(recorder)
			stream.Header().Set("Content-Type", contentType)
			stream.Flush()
			time.Sleep(2*keepAliveEvery + time.Second) // on the bubble's clock
			stream.Stop()
			time.Sleep(time.Hour)
			require.Equal(t, want, strings.Count(recorder.Body.String(), ": keep-alive\n\n"))
		})
	}
}

func TestOnlyASilentCallBecomesAStream(t *testing.T) {
	for wait, streams := range map[time.Duration]bool{time.Second: false, keepAliveEvery + time.Second: true} {
		synctest.Test(t, func(t *testing.T) {
			recorder := httptest.NewRecorder()
			out := newLateStream(recorder)
			time.Sleep(wait) // on the bubble's clock
			require.Equal(t, streams, out.finish(func() []byte { return []byte("{\n}\n") }))
			time.Sleep(time.Hour)
			require.Equal(t, map[bool]string{true: "event: message\ndata: {}\n\n"}[streams], recorder.Body.String())
		})
	}
}
