package transport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi"
)

const (
	maxBody  = 4 << 20
	bodyTime = time.Minute
	// codeRefused is the JSON-RPC code of a refusal, whose own code is in data.
	codeRefused = -32000
)

// message is a JSON-RPC request, notification or response, with parameters of type P.
type message[P any] struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method"`
	Params  P               `json:"params"`
	Result  json.RawMessage `json:"result,omitempty"`
}

// ReadAll returns a body of bounded size. One that trickled in would hold its place for ever.
func ReadAll(c echo.Context, limit int64) ([]byte, error) {
	connection := http.NewResponseController(c.Response())
	_ = connection.SetReadDeadline(time.Now().Add(bodyTime)) // every real connection has deadlines
	body, err := io.ReadAll(http.MaxBytesReader(c.Response(), c.Request().Body, limit))
	if err == nil {
		_ = connection.SetReadDeadline(time.Time{})
	}
	return body, err
}

// readBody returns a request's JSON. If there is none, it has answered.
func readBody(c echo.Context) (body []byte, answered bool, err error) {
	r := c.Request()
	fail := func(status int, code int64, text string) ([]byte, bool, error) {
		return nil, true, replyError(c, status, nil, &jsonrpc.Error{Code: code, Message: text})
	}
	const tooLarge = "too_large: the body is over 4 MiB"
	if r.ContentLength > maxBody {
		return fail(http.StatusRequestEntityTooLarge, jsonrpc.CodeInvalidRequest, tooLarge)
	}
	body, err = ReadAll(c, maxBody)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return fail(http.StatusRequestEntityTooLarge, jsonrpc.CodeInvalidRequest, tooLarge)
	}
	if body = bytes.TrimSpace(body); err != nil || len(body) == 0 {
		return fail(http.StatusBadRequest, jsonrpc.CodeParseError, "the body is empty or cut short; send a JSON-RPC request")
	}
	// A web page can post other types without asking the server first.
	if media, _, _ := mime.ParseMediaType(r.Header.Get(echo.HeaderContentType)); media != echo.MIMEApplicationJSON {
		return fail(http.StatusUnsupportedMediaType, jsonrpc.CodeInvalidRequest, "Content-Type must be application/json")
	}
	return body, false, nil
}

// malformed answers a body that could not be read as a request.
func malformed(c echo.Context, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		text := fmt.Sprintf("the body is not JSON: %v at byte %d", syntax, syntax.Offset)
		return replyError(c, http.StatusBadRequest, nil, &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: text})
	}
	text := `the body must be one request: {"jsonrpc": "2.0", "id": 1, "method": "…", "params": {…}}`
	return replyError(c, http.StatusBadRequest, nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: text})
}

// wireError turns an error of the gate into a JSON-RPC one.
func wireError(err error) *jsonrpc.Error {
	if refusal, ok := es.AsRefusal(err); ok {
		return &jsonrpc.Error{Code: codeRefused, Message: refusal.Text(), Data: fmt.Appendf(nil, `{"code":%q}`, refusal.Code)}
	}
	if unknown, ok := errors.AsType[*mcpapi.UnknownError](err); ok {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: unknown.Error() + " (search_tool_bm25 and list_my_tools find tools)"}
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
}

func methodNotFound(method string) *jsonrpc.Error {
	return &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: fmt.Sprintf("unknown method %.80q", method)}
}

func response(id json.RawMessage, member string, value []byte) []byte {
	if id == nil {
		id = json.RawMessage("null")
	}
	return slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"`+member+`":`), value, []byte("}\n"))
}

// request encodes one of ours; without an id it is a notification.
func request[P any](id json.RawMessage, method string, params P) []byte {
	encoded, _ := es.Marshal(message[P]{Version: "2.0", ID: id, Method: method, Params: params}) // our own types, and JSON that has been parsed
	return encoded
}

func outcome(id json.RawMessage, result []byte, failure *jsonrpc.Error) []byte {
	if failure != nil {
		return errorResponse(id, failure)
	}
	return response(id, "result", result)
}

func errorResponse(id json.RawMessage, e *jsonrpc.Error) []byte {
	encoded, _ := es.Marshal(e) // a number, a string and valid JSON
	return response(id, "error", encoded)
}

func reply(c echo.Context, id json.RawMessage, result []byte) error {
	return c.JSONBlob(http.StatusOK, response(id, "result", result))
}

func replyError(c echo.Context, status int, id json.RawMessage, e *jsonrpc.Error) error {
	return c.JSONBlob(status, errorResponse(id, e))
}

// replyFailure answers a well-formed request that failed.
func replyFailure(c echo.Context, id json.RawMessage, e *jsonrpc.Error) error {
	if e.Code == jsonrpc.CodeInternalError {
		return replyError(c, http.StatusInternalServerError, id, e)
	}
	return replyError(c, http.StatusOK, id, e)
}
