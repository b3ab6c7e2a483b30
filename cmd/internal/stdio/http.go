package stdio

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
)

// With no idle connection to find dead, a failed request either was refused at
// connect time, and is safe to repeat, or did reach the server.
var client = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}

// post sends a message, and gives each message of the response to receive.
func (p *proxy) post(ctx context.Context, body []byte, receive func([]byte)) error {
	for giveUp := time.Now().Add(patience); ; {
		err := p.exchange(ctx, http.MethodPost, body, receive)
		unsent := errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, remote.ErrUnreachable)
		if !unsent || time.Now().After(giveUp) || !pause(ctx) {
			return err
		}
	}
}

// stream gives the session's notifications to receive until it ends.
func (p *proxy) stream(ctx context.Context, receive func([]byte)) error {
	return p.exchange(ctx, http.MethodGet, nil, func(message []byte) {
		if gjson.GetBytes(message, "method").Exists() {
			receive(message)
		}
	})
}

func (p *proxy) exchange(ctx context.Context, method string, body []byte, receive func([]byte)) error {
	server, err := p.locate()
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, server.URL+p.route, bytes.NewReader(body))
	if err != nil {
		return err
	}
	message := gjson.ParseBytes(body)
	p.setHeaders(request.Header, server.Token, message)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if message.Get("method").Str != "initialize" {
		return read(response, receive)
	}
	return read(response, func(reply []byte) {
		p.mu.Lock()
		p.session, p.version = response.Header.Get("Mcp-Session-Id"), gjson.GetBytes(reply, "result.protocolVersion").Str
		p.mu.Unlock()
		receive(reply)
	})
}

func (p *proxy) setHeaders(h http.Header, token string, message gjson.Result) {
	h.Set("Authorization", "Bearer "+token)
	h.Set("Content-Type", "application/json")
	h.Set("Accept", "application/json, text/event-stream")
	// The sessionless protocol repeats parts of the body in headers.
	if version := message.Get(`params._meta.io\.modelcontextprotocol/protocolVersion`).Str; version != "" {
		h.Set("Mcp-Protocol-Version", version)
		h.Set("Mcp-Method", message.Get("method").Str)
		if name := cmp.Or(message.Get("params.name").Str, message.Get("params.uri").Str); name != "" {
			h.Set("Mcp-Name", name)
		}
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.session != "" {
		h.Set("Mcp-Session-Id", p.session)
		h.Set("Mcp-Protocol-Version", p.version)
	}
}

func read(response *http.Response, receive func([]byte)) error {
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		lines := bufio.NewScanner(response.Body)
		lines.Buffer(nil, maxLine)
		for lines.Scan() {
			// The server puts each message on one line.
			if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok && len(data) > 0 {
				receive(data)
			}
		}
		return lines.Err()
	}
	body, err := io.ReadAll(response.Body)
	if err != nil || len(body) == 0 {
		return err
	}
	if parsed := gjson.ParseBytes(body); !parsed.IsArray() && !parsed.Get("jsonrpc").Exists() {
		return fmt.Errorf("the server answered %s: %.200s", response.Status, body)
	}
	receive(body)
	return nil
}
