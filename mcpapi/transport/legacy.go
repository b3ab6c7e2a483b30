package transport

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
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
	who       gate.Identity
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
	s := &legacyStream{who: who, out: KeepAlive(c.Response()), connected: make(chan struct{})}
	defer s.out.Stop()
	s.transport = &mcp.SSEServerTransport{Endpoint: "/sse?sessionid=" + key, Response: s.out}
	t.streams.Store(key, s)
	defer t.streams.Delete(key)

	session, err := t.server.Connect(context.WithValue(r.Context(), visitKey{}, visit{r.Context(), who}), s.transport, nil)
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
	var m message[json.RawMessage]
	switch err := json.Unmarshal(body, &m); {
	case err != nil:
		return malformed(c, err)
	case m.ID == nil && !knownNotification(m.Method):
		return c.NoContent(http.StatusAccepted)
	case m.ID != nil && m.Method != "" && !slices.Contains(knownMethods, m.Method):
		fmt.Fprintf(s.out, "event: message\ndata: %s\n", errorResponse(m.ID, methodNotFound(m.Method)))
		s.out.Flush()
		return c.NoContent(http.StatusAccepted)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	s.transport.ServeHTTP(c.Response(), r)
	return nil
}
