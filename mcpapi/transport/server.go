package transport

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

const instructions = "Wardroom is the workspace that you share with your team: tickets, messages, memory, reviews and more. " +
	"Begin with list_tickets for your work and search_memory for what the team already knows. " +
	"To find any other tool, describe the task to search_tool_bm25. " +
	"Leave out workspace_id, space_id and your own agent id when your token supplies them. " +
	"Give a change an idempotency_key if you may retry it. On confirmation_pending, repeat the same call."

// placeholder is the one tool, prompt and resource that the library knows of.
// Lists differ by caller and change while we run, so intercept answers them.
const placeholder = "wardroom"

func (t *Transport) newServer() *mcp.Server {
	info := &mcp.Implementation{Name: "wardroom", Version: t.version}
	t.serverInfo, _ = es.Marshal(info) // only strings
	server := mcp.NewServer(info, &mcp.ServerOptions{
		Instructions: instructions,
		CompletionHandler: func(context.Context, *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
			return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{}}}, nil
		},
		// Lists depend on the token and the URL.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	// Adding a placeholder again makes the library send list_changed.
	announce := func() {
		server.AddTool(&mcp.Tool{Name: placeholder, InputSchema: map[string]string{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return nil, errNoName // calls do not come this way
		})
		server.AddPrompt(&mcp.Prompt{Name: placeholder}, t.getPrompt)
		server.AddResource(&mcp.Resource{Name: placeholder, URI: placeholder + ":"}, t.readResource)
	}
	announce()
	t.gate.Tools.OnChange(announce)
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

func describeAll(l *mcpapi.Listing) []*mcp.Tool {
	tools := make([]*mcp.Tool, len(l.Tools))
	for i, tool := range l.Tools {
		tools[i] = describe(tool)
	}
	return tools
}

type encodedList []byte

func encodeList(l *mcpapi.Listing) encodedList {
	encoded, _ := es.Marshal(map[string][]*mcp.Tool{"tools": describeAll(l)}) // schemas always encode
	return encodedList(encoded)
}

// target is what a request to a placeholder is really for.
type target struct {
	visit
	name string
}

type targetKey struct{}

func (t *Transport) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		v, err := t.visitOf(ctx, request.GetExtra())
		if err != nil {
			return next(ctx, method, request) // a notification, whose request has ended
		}
		// A post to /sse is answered before its message runs, and so holds no place for it.
		if ctx.Value(visitKey{}) != nil && !strings.HasPrefix(method, "notifications/") {
			leave, err := t.limits.room(v.who, false).enter(v.who.Credential, 1)
			if err != nil {
				return nil, wireError(err)
			}
			defer leave()
		}
		to := target{visit: v}
		switch r := request.(type) {
		case *mcp.ServerRequest[*mcp.InitializeParams]:
			t.adopt(v, r.Session, r.Params)
		case *mcp.GetPromptRequest:
			to.name, r.Params.Name = r.Params.Name, placeholder
		case *mcp.ReadResourceRequest:
			to.name, r.Params.URI = r.Params.URI, placeholder+":"
		}
		result, err := next(context.WithValue(ctx, targetKey{}, to), method, request)
		if err != nil {
			return nil, err
		}
		return t.complete(v, result), nil
	}
}

// complete puts the real lists in place of the placeholders.
func (t *Transport) complete(v visit, result mcp.Result) mcp.Result {
	switch r := result.(type) {
	case *mcp.ListToolsResult:
		r.Tools = mcpapi.Derive(t.gate.Tools.For(v.ctx, v.who.Workspace), describeAll)
	case *mcp.ListPromptsResult:
		r.Prompts = t.offer(v).Prompts
	case *mcp.ListResourcesResult:
		r.Resources = t.offer(v).Resources
	case *mcp.ListResourceTemplatesResult:
		r.ResourceTemplates = t.offer(v).Templates
	}
	return result
}
