package transport

import (
	"context"
	"crypto/rand"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

// visitHeader carries a visit's id through the library, which passes a
// request's headers to handlers but not its context.
const visitHeader = "X-Wardroom-Visit"

// visit is an HTTP request that the library is serving.
type visit struct {
	ctx context.Context
	who gate.Identity
	// session is set for the stream of /sse.
	session *session
}

type visitKey struct{}

func (t *Transport) beginVisit(r *http.Request, who gate.Identity) (end func()) {
	key := rand.Text()
	r.Header.Set(visitHeader, key)
	t.visits.Store(key, visit{ctx: r.Context(), who: who})
	return func() { t.visits.Delete(key) }
}

func (t *Transport) visitOf(ctx context.Context, extra *mcp.RequestExtra) (visit, error) {
	found := ctx.Value(visitKey{}) // the stream of /sse is one long visit
	if found == nil && extra != nil {
		found, _ = t.visits.Load(extra.Header.Get(visitHeader))
	}
	v, ok := found.(visit)
	if !ok {
		return v, errHungUp
	}
	return v, nil
}

var errHungUp = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the client hung up"}

// arrive returns what a request to a placeholder is for, in the context of its
// HTTP request. A call whose client has hung up must stop waiting, so that a
// late approval is kept for the repeat and not spent on a reply that nobody reads.
func arrive(ctx context.Context) (_ context.Context, _ target, leave func(), ok bool) {
	to, ok := ctx.Value(targetKey{}).(target)
	if !ok {
		return ctx, to, nil, false
	}
	inner, cancel := context.WithCancel(to.ctx)
	stop := context.AfterFunc(ctx, cancel)
	return inner, to, func() { stop(); cancel() }, true
}
