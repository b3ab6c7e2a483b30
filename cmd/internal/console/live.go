package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/commands/runner"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/mcpapi/transport"
)

const (
	// renewEvery is well within the ten seconds for which a watch outlasts its call.
	renewEvery = 3 * time.Second
	// calm is the least time between two signals, however fast the log grows.
	calm = 200 * time.Millisecond
)

func (v *visit) stream() *transport.Stream {
	v.request.Response().Header().Set(echo.HeaderContentType, "text/event-stream")
	stream := transport.KeepAlive(v.request.Response())
	stream.WriteHeader(http.StatusOK)
	stream.Flush()
	return stream
}

// live says when the log has grown, and keeps an operator an approver meanwhile.
// However it ends, the browser connects again.
func (v *visit) live() error {
	grown, stop := v.console.Kernel.Watcher.Watch(func(e es.Record) bool { return v.Me.Roles.In(e.Workspace) != "" })
	defer stop()
	if err := v.attend(); err != nil {
		return err
	}
	stream := v.stream()
	defer stream.Stop()
	renew := time.NewTicker(renewEvery)
	defer renew.Stop()
	// The first signal covers whatever happened since the page was rendered.
	for signal := true; ; {
		if signal {
			fmt.Fprint(stream, "retry: 1000\ndata: changed\n\n")
			stream.Flush()
			time.Sleep(calm)
		}
		select {
		case <-grown:
			signal = true
		case <-renew.C:
			signal = false
			if !v.signedIn() || v.attend() != nil {
				return nil
			}
		case <-v.ctx.Done():
			return nil
		case <-v.console.Kernel.Closing:
			return nil
		}
	}
}

// attend never hangs up, or a call would find no approver between two pages.
func (v *visit) attend() error {
	lasting := *v
	lasting.ctx = context.WithoutCancel(v.ctx)
	for _, in := range v.Me.Roles.Where(person.Approver) {
		_, err := lasting.Ask("confirmation.watch", "workspace_id", in, "watch_id", "console"+in, "wait_seconds", 0)
		if err != nil && !errors.Is(err, es.ErrNotFound) { // a role outlasts its workspace
			return err
		}
	}
	return nil
}

// output sends a run's log from an offset, as it is written.
func (v *visit) output() error {
	offset := cmp.Or(v.request.Request().Header.Get("Last-Event-ID"), v.Query("offset"))
	log, err := ask[runner.Log](v, "run.log", "id", v.ID(), "offset", offset)
	if err != nil {
		return err
	}
	stream := v.stream()
	defer stream.Stop()
	for v.signedIn() {
		lines, err := render("log", log)
		if err != nil {
			return err
		}
		encoded, _ := es.Marshal(lines) // a string always encodes
		fmt.Fprintf(stream, "id: %d\ndata: %s\n\n", log.Next, encoded)
		if !log.HasMore {
			fmt.Fprint(stream, "event: end\ndata:\n\n")
			return nil
		}
		stream.Flush()
		select {
		case <-v.console.Kernel.Closing:
			return nil
		default:
		}
		if log, err = ask[runner.Log](v, "run.log", "id", v.ID(), "offset", log.Next, "wait_seconds", 10); err != nil {
			return nil
		}
	}
	return nil
}
