package app

import (
	"context"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/labstack/echo/v4"

	"github.com/wardroom-mcp/wardroom/cmd/internal/nodes"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
)

const probeTimeout = 2 * time.Second

// followers reports each reader of the log, and the head that they follow.
func (w *wiring) followers(ctx context.Context) ([]operator.Follower, es.Position, error) {
	progress := []eventstore.Progress{w.models.Progress()}
	for _, x := range w.indexes {
		progress = append(progress, x.Progress())
	}
	for _, reactor := range w.reactors {
		progress = append(progress, reactor.Progress())
	}
	if w.sealer != nil {
		progress = append(progress, w.sealer.Progress())
	}
	head, err := w.kernel.Store.Head(ctx)
	followers := make([]operator.Follower, len(progress))
	for i, p := range progress {
		followers[i] = operator.Follower{Progress: p, Lag: max(head-p.Position, 0)}
	}
	return followers, head, err
}

func (w *wiring) status(ctx context.Context, _ es.Caller, _ struct{}) (s operator.Status, err error) {
	s = operator.Status{Version: Version, Store: w.config.store(), Confirm: w.config.Confirm, Ready: true, Jobs: map[string]int{}, Host: []operator.Capability{}}
	if w.config.DatabaseURL == "" && s.Store == inPostgres {
		s.Store += " (supervised)"
	}
	if s.Nodes, err = nodes.Running(ctx, w.kernel.DB); err != nil {
		return s, err
	}
	if s.Followers, s.Head, err = w.followers(ctx); err != nil {
		return s, err
	}
	for _, f := range s.Followers {
		s.Ready = s.Ready && f.Error == ""
	}
	if s.Approvers, err = w.confirmations.Watched(ctx, ""); err != nil {
		return s, err
	}
	for _, probe := range w.probes {
		s.Host = append(s.Host, probe(ctx))
	}
	var state string
	var count int
	rows, _ := w.kernel.DB.Query(ctx, `SELECT state::text, count(*) FROM wardroom.river_job GROUP BY 1`)
	_, err = pgx.ForEachRow(rows, []any{&state, &count}, func() error { s.Jobs[state] = count; return nil })
	return s, err
}

type health struct {
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
}

// readyz needs no token, so it names the trouble and leaves the cause to `wardroom status`.
func (s *Server) readyz(c echo.Context) error {
	ctx, cancel := context.WithTimeout(c.Request().Context(), probeTimeout)
	defer cancel()
	notReady := func(reason string) error {
		return c.JSON(http.StatusServiceUnavailable, health{"unavailable", reason})
	}
	if s.alive.Err() != nil {
		return notReady("the server is shutting down")
	}
	if s.kernel.DB.Ping(ctx) != nil {
		return notReady("the database cannot be reached")
	}
	followers, _, err := s.followers(ctx)
	if err != nil {
		return notReady("the log cannot be reached")
	}
	for _, f := range followers {
		if f.Error != "" {
			return notReady(f.Name + " cannot follow the log; `wardroom status` gives the cause")
		}
	}
	return c.JSON(http.StatusOK, health{Status: "ready"})
}
