// Package stdio carries MCP between a client's pipes and the server's HTTP
// endpoint, and hides a restart of the server from the client.
package stdio

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	"github.com/wardroom-mcp/wardroom/domain/es"
)

const (
	// maxLine is past the server's own limit, so that the server gives the refusal.
	maxLine = 16 << 20
	// patience is how long a request waits for a server that is restarting.
	patience  = 30 * time.Second
	retryEach = 200 * time.Millisecond
)

type proxy struct {
	route string
	// locate is asked for each request, since a restart may move the server.
	locate func() (remote.Client, error)

	writing sync.Mutex
	out     io.Writer

	mu sync.Mutex
	// session and version are those that initialize agreed on.
	session, version string
}

// Serve forwards until the input ends, and then waits for the open requests.
func Serve(ctx context.Context, in io.Reader, out io.Writer, route string, locate func() (remote.Client, error)) error {
	p := &proxy{route: route, locate: locate, out: out}
	listening, stop := context.WithCancel(ctx)
	var open sync.WaitGroup
	defer open.Wait()
	defer stop()

	var follow sync.Once
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		line := bytes.Clone(bytes.TrimSpace(lines.Bytes()))
		switch method := gjson.GetBytes(line, "method").Str; {
		case len(line) == 0:
		case method == "initialize":
			if p.forward(ctx, line) {
				follow.Do(func() { open.Go(func() { p.follow(listening, line) }) })
			}
		case method == "subscriptions/listen":
			open.Go(func() { p.listen(listening, line) })
		case method == "" || !gjson.GetBytes(line, "id").Exists():
			p.forward(ctx, line) // replies and notifications keep their order
		default:
			open.Go(func() { p.forward(ctx, line) })
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read from the client: %w", err)
	}
	return nil
}

// forward sends one message, and makes sure that a request gets an answer.
func (p *proxy) forward(ctx context.Context, line []byte) (ok bool) {
	request := gjson.ParseBytes(line)
	id := request.Get("id")
	expected := id.Exists() && request.Get("method").Exists() || !gjson.ValidBytes(line)
	err := p.post(ctx, line, func(message []byte) {
		reply := gjson.ParseBytes(message)
		if !reply.Get("method").Exists() {
			if !expected {
				return
			}
			expected, ok = false, reply.Get("result").Exists()
			// A refusal by HTTP status comes before the server has read the id.
			if id.Exists() && reply.Get("id").Type == gjson.Null {
				message = fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, id.Raw, reply.Get("error").Raw)
			}
		}
		p.write(message)
	})
	if expected && id.Exists() {
		if err == nil {
			err = io.ErrUnexpectedEOF
		}
		text, _ := es.Marshal("unavailable: " + err.Error() + "; repeat the call, with its idempotency_key if it changes something")
		p.write(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32000,"message":%s}}`, id.Raw, text))
	}
	return ok
}

// follow relays the session's notifications. When the server has lost the
// session, it greets the server again as the client once did.
func (p *proxy) follow(ctx context.Context, initialize []byte) {
	for {
		_ = p.stream(ctx, p.write) // however it ended, the remedy is the same
		for greeted := false; !greeted; {
			if !pause(ctx) {
				return
			}
			_ = p.post(ctx, initialize, func(reply []byte) { greeted = gjson.GetBytes(reply, "result").Exists() })
		}
		_ = p.post(ctx, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`), func([]byte) {})
		p.write([]byte(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`))
	}
}

// listen keeps a subscription of the sessionless protocol open across restarts.
func (p *proxy) listen(ctx context.Context, request []byte) {
	for refused := false; !refused; {
		_ = p.post(ctx, request, func(message []byte) { // it is asked for again below
			refused = gjson.GetBytes(message, "error").Exists()
			if !gjson.GetBytes(message, "result").Exists() {
				p.write(message)
			}
		})
		if !pause(ctx) {
			return
		}
	}
}

func (p *proxy) write(message []byte) {
	p.writing.Lock()
	defer p.writing.Unlock()
	fmt.Fprintf(p.out, "%s\n", bytes.TrimSpace(message))
}

func pause(ctx context.Context) bool {
	select {
	case <-time.After(retryEach):
		return true
	case <-ctx.Done():
		return false
	}
}
