package transport

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	eventStream   = "text/event-stream"
)

// knownMethods are those that the library answers in JSON. It gives any other
// a plain-text 400, from which clients that are probing cannot fall back.
var knownMethods = []string{
	"initialize", "ping", "tools/list", "tools/call", "resources/list", "resources/templates/list", "resources/read",
	"prompts/list", "prompts/get", "completion/complete", "logging/setLevel",
}

func (t *Transport) postMCP(c echo.Context, who gate.Identity) error {
	body, answered, err := readBody(c)
	switch {
	case answered:
		return err
	case body[0] == '[':
		return t.postBatch(c, who, body)
	}
	return t.postOne(c, who, body)
}

func (t *Transport) postOne(c echo.Context, who gate.Identity, body []byte) error {
	m := &message[callParams]{}
	if err := json.Unmarshal(body, m); err != nil || m.Version != "2.0" {
		return malformed(c, err)
	}
	r := c.Request()
	version := r.Header.Get(versionHeader)
	if refusal := checkVersion(version, m.Params.Meta.Version); refusal != nil {
		return replyError(c, http.StatusBadRequest, m.ID, refusal)
	}
	p := peer{who: who, modern: version == modernVersion || m.Params.Meta.Version == modernVersion}
	if !p.modern {
		p.session = t.sessionOf(r, who)
	}
	streams := strings.Contains(r.Header.Get(echo.HeaderAccept), eventStream)

	handler := t.stateless
	switch {
	case m.Method == "tools/call" && m.ID != nil:
		return t.postCall(c, p, m, streams)
	case p.session != nil && p.session.take(m), m.ID == nil && m.Method != "" && (p.session == nil || !knownNotification(m.Method)):
		return c.NoContent(http.StatusAccepted)
	case p.modern && m.Method == "subscriptions/listen":
		leave, err := t.becomeStream(c, who)
		if err != nil {
			return Refuse(c, err)
		}
		defer leave()
		var cancel func()
		r, cancel = t.UntilClosing(r)
		defer cancel()
	case p.modern:
	case m.ID != nil && m.Method != "" && !slices.Contains(knownMethods, m.Method):
		return replyFailure(c, m.ID, methodNotFound(m.Method))
	case m.Method == "tools/list":
		return reply(c, m.ID, mcpapi.Derive(t.gate.Tools.For(r.Context(), who.Workspace), encodeList))
	case m.Method == "initialize" && streams && t.sessionCount.Load() < maxSessions:
		r.Header.Del(sessionHeader)
		handler = t.stateful
	case p.session != nil && (streams || m.Method == "" || m.ID == nil):
		handler = t.stateful
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	t.delegate(c, r, who, handler)
	return nil
}

func knownNotification(method string) bool {
	return method == "notifications/initialized" || method == "notifications/cancelled"
}

// postCall answers in plain JSON, unless something has to be sent before the result.
func (t *Transport) postCall(c echo.Context, p peer, m *message[callParams], streams bool) error {
	if p.modern {
		if refusal := checkModernCall(c.Request().Header, m); refusal != nil {
			return replyError(c, http.StatusBadRequest, m.ID, refusal)
		}
	}
	var out *lateStream
	if streams && (p.session != nil || m.Params.Meta.ProgressToken != nil) {
		out = newLateStream(c.Response())
		p.send = out.send
	}
	result, failure := t.call(c.Request().Context(), p, m)
	switch {
	case out != nil && out.finish(func() []byte { return outcome(m.ID, result, failure) }):
		return nil
	case failure == nil:
		return reply(c, m.ID, result)
	case p.modern && failure.Code == jsonrpc.CodeInvalidParams:
		return replyError(c, http.StatusBadRequest, m.ID, failure)
	case p.modern || p.session != nil: // their libraries take any other status for a broken connection
		return replyError(c, http.StatusOK, m.ID, failure)
	}
	return replyFailure(c, m.ID, failure)
}

func (t *Transport) delegate(c echo.Context, r *http.Request, who gate.Identity, handler http.Handler) {
	r.Header.Set(echo.HeaderAccept, echo.MIMEApplicationJSON+", "+eventStream)
	defer t.beginVisit(r, who)()
	w := KeepAlive(c.Response())
	defer w.Stop()
	handler.ServeHTTP(w, r)
}
