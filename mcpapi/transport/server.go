package transport

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

const (
	sessionTimeout = 30 * time.Minute
	progressEvery  = 10 * time.Second
	// visitHeader carries a visit's id through the library, which passes a
	// request's headers to handlers but not its context.
	visitHeader = "X-Wardroom-Visit"
)

const instructions = "Wardroom is your team's shared workspace. Start with list_my_tools, or find a tool with " +
	"search_tool_bm25. Leave out workspace_id, space_id and your own agent id when your token supplies them. " +
	"Give each change an idempotency_key if you may retry it. On confirmation_pending, repeat the same call."

func (t *Transport) newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "wardroom", Version: t.version}, &mcp.ServerOptions{
		Instructions: instructions,
		PageSize:     math.MaxInt32, // some clients read only the first page
		HasTools:     true,
		HasPrompts:   true,
		HasResources: true,
		CompletionHandler: func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{}}}, nil
		},
	})
	for _, tool := range t.gate.Tools.Listing().Tools {
		server.AddTool(describe(tool), t.call)
	}
	server.AddReceivingMiddleware(t.intercept)
	return server
}

func describe(tool *mcpapi.Tool) *mcp.Tool {
	return &mcp.Tool{
		Name:        tool.Name,
		Description: tool.Description,
		InputSchema: tool.InputSchema(),
		Annotations: &mcp.ToolAnnotations{
			ReadOnlyHint:    !tool.Mutates,
			DestructiveHint: new(tool.Mutates && !tool.Additive),
			IdempotentHint:  !tool.Mutates || tool.Idempotent,
			OpenWorldHint:   new(tool.OpenWorld),
		},
	}
}

func encodeList(l *mcpapi.Listing) []byte {
	var list struct {
		Tools []*mcp.Tool `json:"tools"`
	}
	for _, tool := range l.Tools {
		list.Tools = append(list.Tools, describe(tool))
	}
	encoded, _ := es.Marshal(list) // schemas always encode
	return encoded
}

func (t *Transport) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		switch r := request.(type) {
		case *mcp.ServerRequest[*mcp.InitializeParams]:
			t.adopt(ctx, r)
		case *mcp.CallToolRequest:
			if r.Params.Name == "" {
				return nil, errNoName
			}
			tool, err := t.gate.Tools.Listing().Resolve(r.Params.Name)
			if err != nil {
				return nil, wireError(err)
			}
			r.Params.Name = tool.Name
		}
		result, err := next(ctx, method, request)
		if called, ok := result.(*mcp.CallToolResult); ok && err == nil && !called.IsError {
			return explicitResult{called}, nil
		}
		return result, err
	}
}

// adopt notes whose a new session is, for as long as it lives.
func (t *Transport) adopt(ctx context.Context, r *mcp.ServerRequest[*mcp.InitializeParams]) {
	v, err := t.visitOf(ctx, r.Extra)
	if session := r.Session; err == nil && session.ID() != "" {
		t.sessions.Store(session.ID(), v.who.Credential)
		go func() {
			_ = session.Wait() // however it ends
			t.sessions.Delete(session.ID())
		}()
	}
}

func (t *Transport) call(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	v, err := t.visitOf(ctx, r.Extra)
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
	}
	// A call whose client has hung up must stop waiting, so that a late approval
	// is kept for the repeat and not spent on a reply that nobody reads.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(v.ctx, cancel)()
	if token := r.Params.GetProgressToken(); token != nil {
		go reportProgress(ctx, r.Session, token)
	}
	result, err := newToolResult(t.gate.Call(ctx, v.who, r.Params.Name, r.Params.Arguments))
	if err != nil {
		return nil, wireError(err)
	}
	return result.forLibrary(), nil
}

// reportProgress keeps a client from abandoning a long call.
func reportProgress(ctx context.Context, session *mcp.ServerSession, token any) {
	started := time.Now()
	for wait := time.Second; ; wait = progressEvery {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: time.Since(started).Round(time.Second).Seconds(), Message: "Still waiting."}
		if session.NotifyProgress(ctx, progress) != nil {
			return
		}
	}
}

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
