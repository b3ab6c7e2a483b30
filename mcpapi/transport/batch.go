package transport

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	"github.com/labstack/echo/v4"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

// postBatch answers each message as if it had come alone from a client that reads no streams.
func (t *Transport) postBatch(c echo.Context, who gate.Identity, body []byte) error {
	var messages []json.RawMessage
	if err := json.Unmarshal(body, &messages); err != nil || len(messages) == 0 {
		return malformed(c, err)
	}
	r := c.Request()
	if refusal := checkVersion(r.Header.Get(versionHeader), ""); refusal != nil {
		return replyError(c, http.StatusBadRequest, nil, refusal)
	}
	if r.Header.Get(versionHeader) > lastBatchVersion {
		return replyError(c, http.StatusBadRequest, nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "protocols after " + lastBatchVersion + " have no batches"})
	}
	leave, err := t.limits.admitAll(r.Context(), who, len(messages))
	if err != nil {
		return Refuse(c, err)
	}
	defer leave()
	answers := make([][]byte, len(messages))
	var running sync.WaitGroup
	for i, one := range messages {
		running.Go(func() {
			alone, out := r.Clone(r.Context()), &buffer{header: http.Header{}}
			alone.Header.Set(echo.HeaderAccept, echo.MIMEApplicationJSON)
			inner := c.Echo().NewContext(alone, out)
			inner.Set(leaveKey, func() {})
			_ = t.postOne(inner, who, one) // a buffer takes every write
			if answers[i] = bytes.TrimSpace(out.Bytes()); len(answers[i]) > 0 && !json.Valid(answers[i]) {
				answers[i] = errorResponse(nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: string(answers[i])})
			}
		})
	}
	running.Wait()
	if answers = slices.DeleteFunc(answers, func(answer []byte) bool { return len(answer) == 0 }); len(answers) == 0 {
		return c.NoContent(http.StatusAccepted)
	}
	return c.JSONBlob(http.StatusOK, slices.Concat([]byte("["), bytes.Join(answers, []byte(",")), []byte("]\n")))
}

// buffer is a response of which only the body counts.
type buffer struct {
	bytes.Buffer
	header http.Header
}

func (b *buffer) Header() http.Header { return b.header }
func (*buffer) WriteHeader(int)       {}
func (*buffer) Flush()                {}
