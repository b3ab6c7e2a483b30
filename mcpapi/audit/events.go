package audit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/logindex"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
	"github.com/wardroom-mcp/wardroom/mcpapi/transport"
)

const (
	eventStream  = "text/event-stream"
	recheckEvery = 500 * time.Millisecond
)

// filter is the query of /events.
type filter struct {
	stream, actor, correlation string
	types                      []string
	since, until               time.Time
	after                      es.Position
	limit                      int64
	// agents are those that actor names.
	agents []id.Agent
}

func parseFilter(r request) (f filter, err error) {
	f = filter{stream: r.QueryParam("stream"), actor: r.QueryParam("actor"), correlation: r.QueryParam("correlation_id")}
	f.types = typeNames(strings.Join(r.QueryParams()["type"], ","))
	if f.since, err = parseTime(r, "since"); err != nil {
		return f, err
	}
	if f.until, err = parseTime(r, "until"); err != nil {
		return f, err
	}
	if f.limit, err = parseCount("limit", r.QueryParam("limit")); err != nil {
		return f, err
	}
	// A reconnecting client repeats its first URL, so the header wins.
	after, err := parseCount("after", cmp.Or(r.Request().Header.Get("Last-Event-ID"), r.QueryParam("after")))
	f.after = es.Position(after)
	return f, err
}

func typeNames(list string) []string {
	return strings.FieldsFunc(list, func(c rune) bool { return c == ',' || c == ' ' })
}

func parseCount(name, text string) (int64, error) {
	n, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 63)
	if err != nil {
		return 0, es.ErrInvalid.Withf("%s must be a whole number, not %.40q", name, text)
	}
	return int64(n), nil
}

func parseTime(r request, name string) (time.Time, error) {
	text := r.QueryParam(name)
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, es.ErrInvalid.Withf("%s must be a time such as 2026-03-01T09:30:00Z, or a day in UTC such as 2026-03-01, not %.40q", name, text)
}

func (f filter) matches(e es.Record) bool {
	return (f.stream == "" || f.inStream(e)) &&
		(len(f.types) == 0 || slices.Contains(f.types, e.Type)) &&
		(f.actor == "" || f.byActor(e.Actor)) &&
		(f.correlation == "" || f.correlation == e.Correlation) &&
		!e.At.Before(f.since) && (f.until.IsZero() || e.At.Before(f.until))
}

// query is what the index can tell of the filter.
func (f filter) query(workspace id.Workspace) logindex.Query {
	actors := []string{logindex.By(f.actor)}
	for _, agent := range f.agents {
		actors = append(actors, logindex.By(string(agent)))
	}
	return logindex.Query{{string(workspace)}, {f.stream}, f.types, actors, {f.correlation}}
}

func (f filter) inStream(e es.Record) bool {
	return f.stream == e.Stream || f.stream == e.Kind() || f.stream == e.AggregateID()
}

func (f filter) byActor(a es.Actor) bool {
	return slices.Contains(f.agents, a.Agent) ||
		slices.Contains([]string{string(a.Agent), string(a.Credential), string(a.Run), string(a.Person), a.Name, string(a.Role)}, f.actor)
}

func (a Trail) events(r request) error {
	f, err := parseFilter(r)
	if err != nil {
		return err
	}
	head, err := a.Kernel.Store.Head(r.ctx)
	if err != nil {
		return err
	}
	if err := a.checkCursor(r.ctx, f.after, head); err != nil {
		return err
	}
	if err := a.resolve(r.reader, &f); err != nil {
		return err
	}
	if err := a.checkNames(r.reader, f, head); err != nil {
		return err
	}
	if !strings.Contains(r.Request().Header.Get(echo.HeaderAccept), eventStream) {
		r.Response().Header().Set(echo.HeaderContentType, jsonLines)
		return f.send(r, eventstore.Read(r.ctx, a.Kernel.Store, f.after, head), r.Response(), "%[2]s\n")
	}
	r.Response().Header().Set(echo.HeaderContentType, eventStream)
	r.Response().Header().Set(echo.HeaderCacheControl, "no-cache")
	stream := transport.KeepAlive(r.Response())
	defer stream.Stop()
	stream.WriteHeader(http.StatusOK)
	stream.Flush()
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	go a.endIfRevoked(ctx, r.who, cancel)
	// However it ends, the client goes on from its last id.
	_ = f.send(r, a.Kernel.Store.Subscribe(ctx, f.after), stream, "id: %d\ndata: %s\n\n")
	return nil
}

func (a Trail) endIfRevoked(ctx context.Context, who gate.Identity, end func()) {
	defer end()
	for !errors.Is(a.Gate.Recheck(ctx, who), credential.ErrUnauthenticated) {
		select {
		case <-time.After(recheckEvery):
		case <-ctx.Done():
			return
		}
	}
}

// send writes the matching events. The format takes a position and a line.
func (f filter) send(r request, batches iter.Seq2[[]es.Record, error], to http.ResponseWriter, format string) error {
	var sent int64
	full := func() bool { return f.limit > 0 && sent == f.limit }
	for records, err := range batches {
		if err != nil {
			return err
		}
		var out bytes.Buffer
		for _, e := range records {
			if r.sees(e) && f.matches(e) && !full() {
				line, err := es.Marshal(e)
				if err != nil {
					return err
				}
				fmt.Fprintf(&out, format, e.Position, line)
				sent++
			}
		}
		if out.Len() == 0 {
			continue
		}
		if _, err := to.Write(out.Bytes()); err != nil || full() {
			return err
		}
		if err := http.NewResponseController(to).Flush(); err != nil {
			return err
		}
	}
	return nil
}
