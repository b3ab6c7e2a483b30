// Package remote calls a running server: operator methods at /rpc and tools at /mcp.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// ErrUnreachable means that no reply came. The call may still have taken effect.
var ErrUnreachable = errors.New("no server answers")

// Error is a reply that says no.
type Error struct {
	// Code is the refusal's stable code, if it has one.
	Code    string
	Message string
}

func (e *Error) Error() string { return e.Message }

// Code returns the code of the refusal in err, or "".
func Code(err error) string {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}

// Client is a server's address and a token for it.
type Client struct {
	URL   string
	Token string
	// Login gives the token if there is none.
	Login Login
	// Toolsets are those that Tool may call from, if not the default ones.
	Toolsets string
}

// There is no time limit: a watch or a rebuild takes as long as it takes.
var httpClient = func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	return &http.Client{Transport: transport}
}()

// Call runs an operator method. Params and result may be nil.
func (c Client) Call(ctx context.Context, method string, params, result any) error {
	return c.post(ctx, "/rpc", method, params, result)
}

// Tool calls a tool as an MCP client does, through the whole gate.
func (c Client) Tool(ctx context.Context, name string, arguments, result any) error {
	params := struct {
		Name      string `json:"name"`
		Arguments any    `json:"arguments,omitempty"`
	}{name, arguments}
	var reply struct {
		Content []struct{ Text string }
		IsError bool
	}
	if err := c.post(ctx, "/mcp?toolsets="+c.Toolsets, "tools/call", params, &reply); err != nil {
		return err
	}
	if len(reply.Content) == 0 {
		return fmt.Errorf("%s returned no content", name)
	}
	text := reply.Content[0].Text
	if reply.IsError {
		code, _, _ := strings.Cut(text, ":")
		return &Error{Code: code, Message: text}
	}
	return decode(name, []byte(text), result)
}

func (c Client) post(ctx context.Context, route, method string, params, result any) error {
	body, err := es.Marshal(struct {
		Version string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitempty"`
	}{"2.0", 1, method, params})
	if err != nil {
		return fmt.Errorf("encode the call of %s: %w", method, err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+route, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if err := c.authorize(request); err != nil {
		return err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return c.unreachable(ctx, err)
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return c.unreachable(ctx, err)
	}
	return c.parse(method, response, body, result)
}

func (c Client) parse(method string, response *http.Response, body []byte, result any) error {
	var reply struct {
		Result json.RawMessage
		Error  *struct {
			Message string
			Data    struct{ Code string }
		}
	}
	_ = json.Unmarshal(body, &reply) // any other body is quoted below
	if reply.Result != nil {
		return decode(method, reply.Result, result)
	}
	refusal := &Error{Message: fmt.Sprintf("%s answered %s: %.300s", c.URL, response.Status, bytes.TrimSpace(body))}
	if reply.Error != nil {
		refusal.Code, refusal.Message = reply.Error.Data.Code, cmp.Or(reply.Error.Message, refusal.Message)
	}
	if response.StatusCode == http.StatusUnauthorized {
		if refusal.Code = "unauthenticated"; c.Login != "" && c.Token == "" {
			refusal.Message = fmt.Sprintf("the login to %s has ended; run `wardroom login %[1]s`, or `wardroom logout`", c.URL)
		}
	}
	return refusal
}

func (c Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	return fmt.Errorf("%w at %s (%w)", ErrUnreachable, c.URL, err)
}

func decode(name string, raw []byte, result any) error {
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(raw, result); err != nil {
		return fmt.Errorf("read the result of %s: %w; is the server of another version?", name, err)
	}
	return nil
}
