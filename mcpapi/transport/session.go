package transport

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

const sessionTimeout = 30 * time.Minute

// session is what calls need of a client that has initialized. The library keeps the rest.
type session struct {
	owner      id.Credential
	showsForms atomic.Bool

	mu   sync.Mutex
	used time.Time
	// running is by the client's ids, and asked by ours.
	running map[string]context.CancelFunc
	asked   map[string]chan json.RawMessage
}

func newSession(owner id.Credential) *session {
	return &session{owner: owner, used: time.Now(), running: map[string]context.CancelFunc{}, asked: map[string]chan json.RawMessage{}}
}

func (s *session) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used = time.Now()
	do()
}

// begin lets the client cancel a call by its id.
func (s *session) begin(ctx context.Context, key json.RawMessage) (_ context.Context, end func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.locked(func() { s.running[string(key)] = cancel })
	return ctx, func() {
		cancel()
		s.locked(func() { delete(s.running, string(key)) })
	}
}

// expect returns an id for a request of ours, and where its result will come.
func (s *session) expect() (key json.RawMessage, answered <-chan json.RawMessage, forget func()) {
	name, result := strconv.Quote(rand.Text()), make(chan json.RawMessage, 1)
	s.locked(func() { s.asked[name] = result })
	return json.RawMessage(name), result, func() { s.locked(func() { delete(s.asked, name) }) }
}

// take reports whether a message was for a call: its cancellation, or the answer to its question.
func (s *session) take(m *message[callParams]) (taken bool) {
	s.locked(func() {
		if cancel := s.running[string(m.Params.RequestID)]; cancel != nil && m.Method == "notifications/cancelled" {
			cancel()
			taken = true
		} else if result := s.asked[string(m.ID)]; result != nil && m.Method == "" {
			delete(s.asked, string(m.ID))
			result <- m.Result
			taken = true
		}
	})
	return taken
}

func (s *session) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.running) == 0 && time.Since(s.used) > sessionTimeout
}

func (s *session) endCalls() {
	s.locked(func() {
		for _, cancel := range s.running {
			cancel()
		}
	})
}

// adopt keeps a session beside the library's new one, until that ends or is idle. The library sees no calls, so it cannot tell.
func (t *Transport) adopt(v visit, library *mcp.ServerSession, params *mcp.InitializeParams) {
	s := v.session
	if s == nil {
		s = newSession(v.who.Credential)
	}
	s.showsForms.Store(params != nil && params.Capabilities != nil && capabilities{params.Capabilities.Elicitation}.showsForms())
	if library.ID() == "" {
		return
	}
	t.sessions.Store(library.ID(), s)
	t.sessionCount.Add(1)
	life, end := context.WithCancel(context.Background())
	go func() {
		_ = library.Wait() // however it ends
		end()
		t.sessions.Delete(library.ID())
		t.sessionCount.Add(-1)
		s.endCalls()
	}()
	go func() {
		for !s.idle() {
			select {
			case <-life.Done():
				return
			case <-time.After(time.Minute):
			}
		}
		library.Close()
	}()
}

// sessionOf returns the session that a request continues, if this node holds it for the same credential.
// Any other request is served without one, so that calls go on working after a restart and on every node.
func (t *Transport) sessionOf(r *http.Request, who gate.Identity) *session {
	if found, ok := t.sessions.Load(r.Header.Get(sessionHeader)); ok && found.(*session).owner == who.Credential {
		return found.(*session)
	}
	return nil
}

// sessionMCP opens a session's stream, or ends the session.
func (t *Transport) sessionMCP(c echo.Context, who gate.Identity) error {
	switch r := c.Request(); {
	case t.sessionOf(r, who) != nil:
		r, cancel := t.UntilClosing(r)
		defer cancel()
		t.delegate(c, r, who, t.stateful)
		return nil
	case r.Method == http.MethodDelete:
		return c.NoContent(http.StatusNoContent)
	}
	// A 404 would make the client drop a session whose calls still work.
	c.Response().Header().Set(echo.HeaderAllow, http.MethodPost)
	return replyError(c, http.StatusMethodNotAllowed, nil, &jsonrpc.Error{
		Code: jsonrpc.CodeInvalidRequest, Message: "there is no stream without a session on this node; POST your requests",
	})
}
