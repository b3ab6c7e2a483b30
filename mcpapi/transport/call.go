package transport

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wardroom-mcp/wardroom/internal/tracing"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

const progressEvery = 10 * time.Second

var errNoName = &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "params.name is required: the tool to call"}

// callParams are the parameters of tools/call, and as much of any other request's as routing needs.
type callParams struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	Meta      struct {
		ProgressToken json.RawMessage `json:"progressToken"`
		Version       string          `json:"io.modelcontextprotocol/protocolVersion"`
		Capabilities  *capabilities   `json:"io.modelcontextprotocol/clientCapabilities"`
		Traceparent   string          `json:"traceparent"`
		Tracestate    string          `json:"tracestate"`
	} `json:"_meta"`
	// The newest protocol repeats a call with the answer to a question.
	RequestState   string `json:"requestState"`
	InputResponses struct {
		Confirmation *formAnswer `json:"confirmation"`
	} `json:"inputResponses"`
	// RequestID is the call that a notification cancels.
	RequestID json.RawMessage `json:"requestId"`
}

// peer is the client at the other end of a call.
type peer struct {
	who gate.Identity
	// modern says that it speaks the protocol without sessions.
	modern  bool
	session *session
	// send, if the client reads a stream, gives it a message before the result.
	send func(message []byte)
}

// call answers tools/call for every kind of client. The library's sessions and JSON handling cost more than most tools do.
func (t *Transport) call(ctx context.Context, p peer, m *message[callParams]) ([]byte, *jsonrpc.Error) {
	if m.Params.Name == "" {
		return nil, errNoName
	}
	ctx = tracing.Join(ctx, m.Params.Meta.Traceparent, m.Params.Meta.Tracestate)
	if p.session != nil {
		var end func()
		ctx, end = p.session.begin(ctx, m.ID)
		defer end()
	}
	if token := m.Params.Meta.ProgressToken; token != nil && p.send != nil {
		defer reportProgress(p.send, token)()
	}
	dialog := p.dialog(&m.Params)
	answer, err := t.callInTime(ctx, p.who, dialog, m.Params.Name, m.Params.Arguments)
	// A call that took too long may still be writing to the dialog.
	if dialog != nil && !errors.Is(err, errTooLong) && dialog.Question != "" {
		if p.modern {
			return t.modernResult(inputRequired(dialog), "input_required"), nil
		}
		if dialog, err = p.ask(ctx, dialog); err == nil {
			answer, err = t.callInTime(ctx, p.who, dialog, m.Params.Name, m.Params.Arguments)
		}
	}
	result, err := newToolResult(answer, err)
	switch {
	case err != nil:
		return nil, wireError(err)
	case p.modern:
		return t.modernResult(result.encode(), "complete"), nil
	}
	return result.encode(), nil
}

// reportProgress keeps a client from abandoning a long call. Nothing is sent once stop has returned.
func reportProgress(send func([]byte), token json.RawMessage) (stop func()) {
	started, stopped, ended := time.Now(), make(chan struct{}), make(chan struct{})
	timer := time.AfterFunc(time.Second, func() {
		defer close(ended)
		for {
			send(request(nil, "notifications/progress", struct {
				Token    json.RawMessage `json:"progressToken"`
				Progress float64         `json:"progress"`
				Message  string          `json:"message"`
			}{token, time.Since(started).Round(time.Second).Seconds(), "Still waiting."}))
			select {
			case <-stopped:
				return
			case <-time.After(progressEvery):
			}
		}
	})
	return func() {
		if close(stopped); !timer.Stop() {
			<-ended
		}
	}
}
