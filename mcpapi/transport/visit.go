package transport

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"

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
}

type visitKey struct{}

func (t *Transport) beginVisit(r *http.Request, who gate.Identity) (end func()) {
	key := rand.Text()
	r.Header.Set(visitHeader, key)
	t.visits.Store(key, visit{r.Context(), who})
	return func() { t.visits.Delete(key) }
}

func (t *Transport) visitOf(ctx context.Context, extra *mcp.RequestExtra) (visit, error) {
	found := ctx.Value(visitKey{}) // the stream of /sse is one long visit
	if found == nil && extra != nil {
		found, _ = t.visits.Load(extra.Header.Get(visitHeader))
	}
	v, ok := found.(visit)
	if !ok {
		return v, errors.New("the client hung up")
	}
	return v, nil
}
