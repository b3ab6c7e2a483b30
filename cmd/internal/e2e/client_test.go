package e2e

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// patience is longer for make test-vm, whose machines may be emulated.
var patience = map[bool]time.Duration{false: 2 * time.Minute, true: 15 * time.Minute}[os.Getenv("WARDROOM_TEST_RIG_BACKEND") == "vm"]

// deadline bounds a wait that only a broken server would make long.
func deadline(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// eventually polls for what gives no signal. Unlike testify's, it calls done on the test's goroutine.
func eventually(t *testing.T, done func() bool) {
	t.Helper()
	for ctx := deadline(t); !done(); time.Sleep(10 * time.Millisecond) {
		require.NoError(t, ctx.Err(), "it never happened")
	}
}

var placeholder = regexp.MustCompile(`\$\d+`)

// fill puts values, as JSON, in the places $1, $2 and so on.
func fill(template string, values ...any) string {
	if len(values) == 0 {
		return template
	}
	return placeholder.ReplaceAllStringFunc(template, func(place string) string {
		n, _ := strconv.Atoi(place[1:])
		encoded, err := json.Marshal(values[n-1])
		if err != nil {
			panic(err)
		}
		return string(encoded)
	})
}

// client speaks JSON-RPC to a node with one token.
type client struct {
	t       *testing.T
	node    *node
	token   string
	headers map[string]string
}

func (n *node) client(t *testing.T, token string) client { return client{t: t, node: n, token: token} }
func (n *node) operator(t *testing.T) client             { return n.client(t, n.OperatorToken) }

// with returns the client sending one more header.
func (c client) with(header, value string) client {
	headers := map[string]string{header: value}
	maps.Insert(headers, maps.All(c.headers))
	headers[header], c.headers = value, headers
	return c
}

// on returns the client talking to another node.
func (c client) on(n *node) client {
	c.node = n
	return c
}

type response struct {
	Status int
	Header http.Header
	Body   gjson.Result
}

func (c client) request(ctx context.Context, method, path, body string) *http.Request {
	r, err := http.NewRequestWithContext(ctx, method, c.node.URL+path, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	r.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
	for header, value := range c.headers {
		if r.Header.Set(header, value); header == "Host" {
			r.Host = value
		}
	}
	return r
}

// send may be used from any goroutine.
func (c client) send(method, path, body string) response {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	r, err := httpClient.Do(c.request(ctx, method, path, body))
	if !assert.NoError(c.t, err) {
		return response{}
	}
	defer r.Body.Close()
	data, err := io.ReadAll(r.Body)
	assert.NoError(c.t, err)
	parsed := gjson.ParseBytes(data)
	parsed.Raw = string(data)
	return response{r.StatusCode, r.Header, parsed}
}

func toolCall(tool, arguments string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + tool + `","arguments":` + arguments + `}}`
}

// reply is the answer of a tool or an operator method.
type reply struct {
	gjson.Result
	// Text is what a model reads.
	Text string
	// Code is the refusal's; "" for a success.
	Code string
}

// S returns the string at a gjson path.
func (r reply) S(path string) string { return r.Get(path).String() }

// Strings returns the strings at a gjson path such as tickets.#.title.
func (r reply) Strings(path string) []string {
	all := []string{}
	for _, item := range r.Get(path).Array() {
		all = append(all, item.String())
	}
	return all
}

// try calls a tool over MCP, whatever the outcome. It may be used from any goroutine.
func (c client) try(tool, arguments string, values ...any) reply {
	c.t.Helper()
	body := c.send(http.MethodPost, "/mcp?toolsets=default,teamwork", toolCall(tool, fill(arguments, values...))).Body
	if !body.Get("result").Exists() {
		return failure(body)
	}
	r := reply{Result: body.Get("result.structuredContent"), Text: body.Get("result.content.0.text").String()}
	if body.Get("result.isError").Bool() {
		r.Code, _, _ = strings.Cut(r.Text, ":")
	}
	return r
}

func failure(body gjson.Result) reply {
	r := reply{Text: body.Get("error.message").String(), Code: body.Get("error.data.code").String()}
	if r.Code == "" {
		r.Code = "jsonrpc" + body.Get("error.code").String()
	}
	return r
}

// call calls a tool that must succeed.
func (c client) call(tool, arguments string, values ...any) reply {
	c.t.Helper()
	r := c.try(tool, arguments, values...)
	require.Empty(c.t, r.Code, "%s: %s", tool, r.Text)
	return r
}

// refused calls a tool that must be refused with a code, and returns the text.
func (c client) refused(code, tool, arguments string, values ...any) string {
	c.t.Helper()
	r := c.try(tool, arguments, values...)
	require.Equal(c.t, code, r.Code, "%s: %s", tool, r.Text)
	return r.Text
}

// tryRPC calls an operator method, whatever the outcome.
func (c client) tryRPC(method, params string, values ...any) reply {
	c.t.Helper()
	request := `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + fill(params, values...) + `}`
	body := c.send(http.MethodPost, "/rpc", request).Body
	if !body.Get("result").Exists() {
		return failure(body)
	}
	return reply{Result: body.Get("result"), Text: body.Get("result").Raw}
}

// rpc calls an operator method that must succeed.
func (c client) rpc(method, params string, values ...any) reply {
	c.t.Helper()
	r := c.tryRPC(method, params, values...)
	require.Empty(c.t, r.Code, "%s: %s", method, r.Text)
	return r
}
