package transport

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

const longestTimeout = 24 * 60 * 60

// withTimeout takes the seconds after which a URL says that its client gives up on a call.
func withTimeout(ctx context.Context, seconds string) (context.Context, error) {
	if seconds == "" {
		return ctx, nil
	}
	n, err := strconv.Atoi(seconds)
	if err != nil || n < 1 || n > longestTimeout {
		return ctx, es.ErrInvalid.Withf("timeout in the URL must be from 1 to %d seconds, not %.40q", longestTimeout, seconds)
	}
	return context.WithValue(ctx, timeoutKey{}, time.Duration(n)*time.Second), nil
}

type timeoutKey struct{}

// withPatience starts the URL's timeout, if it has one.
func withPatience(ctx context.Context) context.Context {
	if patience, limited := ctx.Value(timeoutKey{}).(time.Duration); limited {
		return commands.WithPatience(ctx, patience)
	}
	return ctx
}

// callInTime answers before the client gives up, whatever the tool is waiting for.
func (t *Transport) callInTime(ctx context.Context, who gate.Identity, dialog *gate.Dialog, name string, arguments json.RawMessage) (mcpapi.Result, error) {
	if ctx.Value(timeoutKey{}) == nil {
		return t.gate.CallWith(ctx, who, dialog, name, arguments)
	}
	return inTime(withPatience(ctx), func(ctx context.Context) (mcpapi.Result, error) {
		return t.gate.CallWith(ctx, who, dialog, name, arguments)
	})
}

var errTooLong = es.Refusal("call_too_long", "the call took longer than this client waits, by the timeout in the server's URL; "+
	"some of it may have been done, so look before you repeat it")

// inTime ends a late call as a client that hangs up would, and does not wait for it.
func inTime(ctx context.Context, call func(context.Context) (mcpapi.Result, error)) (mcpapi.Result, error) {
	type outcome struct {
		result mcpapi.Result
		err    error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan outcome, 1)
	go func() {
		result, err := call(ctx)
		done <- outcome{result, err}
	}()
	limit, _ := commands.ReplyWithin(ctx)
	select {
	case o := <-done:
		return o.result, o.err
	case <-time.After(limit):
		return mcpapi.Result{}, errTooLong
	}
}
