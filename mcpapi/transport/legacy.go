package transport

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

// legacyStream is a client of the 2024-11-05 transport, which reads one stream
// and posts to the endpoint that the stream names.
type legacyStream struct {
	visit
	out       *Stream
	transport *mcp.SSEServerTransport
	connected chan struct{}
}

func (t *Transport) openLegacy(c echo.Context, who gate.Identity) error {
	r, cancel := t.UntilClosing(c.Request())
	defer cancel()
	c.Response().Header().Set(echo.HeaderContentType, eventStream)
	c.Response().Header().Set(echo.HeaderCacheControl, "no-cache")
	key := rand.Text()
	s := &legacyStream{visit: visit{r.Context(), who, newSession(who.Credential)}, out: KeepAlive(c.Response()), connected: make(chan struct{})}
	defer s.out.Stop()
	s.transport = &mcp.SSEServerTransport{Endpoint: "/sse?sessionid=" + key, Response: s.out}
	t.streams.Store(key, s)
	defer t.streams.Delete(key)

	session, err := t.server.Connect(context.WithValue(r.Context(), visitKey{}, s.visit), s.transport, nil)
	close(s.connected)
	if err != nil {
		return err
	}
	<-r.Context().Done()
	session.Close()
	return nil
}

// postLegacy takes the stream's secret id as proof, since a client that gave
// its token in the stream's URL sends none here.
func (t *Transport) postLegacy(c echo.Context) error {
	found, ok := t.streams.Load(c.QueryParam("sessionid"))
	if !ok {
		return Refuse(c, es.ErrNotFound.Withf("no such stream is open on this node; GET /sse, and post to the endpoint that it names"))
	}
	s, r := found.(*legacyStream), c.Request()
	<-s.connected
	if err := t.gate.Recheck(r.Context(), s.who); err != nil {
		return Refuse(c, err)
	}
	leave, err := t.limits.admit(r.Context(), s.who, false, placesFor(r))
	if err != nil {
		return Refuse(c, err)
	}
	body, answered, err := readBody(c)
	leave()
	if answered {
		return err
	}
	m := &message[callParams]{}
	switch err := json.Unmarshal(body, m); {
	case err != nil:
		return malformed(c, err)
	case m.Method == "tools/call" && m.ID != nil:
		go t.callLegacy(s, m)
	case s.session.take(m), m.ID == nil && !knownNotification(m.Method):
	case m.ID != nil && m.Method != "" && !slices.Contains(knownMethods, m.Method):
		s.out.send(errorResponse(m.ID, methodNotFound(m.Method)))
	default:
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.transport.ServeHTTP(c.Response(), r)
		return nil
	}
	return c.NoContent(http.StatusAccepted)
}

// callLegacy takes a place of its own, since the post is answered before its call runs.
func (t *Transport) callLegacy(s *legacyStream, m *message[callParams]) {
	leave, err := t.limits.room(s.who, false).enter(s.who.Credential, 1)
	if err != nil {
		s.out.send(errorResponse(m.ID, wireError(err)))
		return
	}
	result, failure := t.call(s.ctx, peer{who: s.who, session: s.session, send: s.out.send}, m)
	leave()
	s.out.send(outcome(m.ID, result, failure))
}
