package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/wardroom-mcp/wardroom/cmd/internal/console"
	"github.com/wardroom-mcp/wardroom/commands/access"
	"github.com/wardroom-mcp/wardroom/commands/calls"
	"github.com/wardroom-mcp/wardroom/commands/pipelines"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/mcpapi/transport"
)

// listen comes before the slow steps, so that a port in use is reported at once.
func (s *infrastructure) listen(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.config.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	s.atStop(func() { listener.Close() })
	s.listeners = append(s.listeners, listener)
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	s.URL, s.port = "http://"+address.String(), strconv.Itoa(address.Port)
	return nil
}

func (s *Server) serve(context.Context) error {
	e := echo.New()
	e.Use(middleware.Recover(), transport.Behind(s.config.People.origin()), transport.Guard(s.config.AllowOrigins, s.config.People.hosts(s.config.AllowHosts)))
	if len(s.config.AllowOrigins) > 0 {
		e.Use(middleware.CORSWithConfig(middleware.CORSConfig{AllowOrigins: s.config.AllowOrigins, ExposeHeaders: []string{"Mcp-Session-Id"}}))
	}
	t := transport.New(s.alive, s.gate, s.bridges, Version, transport.Limits{
		Requests: s.config.MaxRequests, Streams: s.config.MaxStreams,
		Rate: calls.NewRates(s.kernel, s.config.RateLimit).Take, Refused: s.metrics.shed,
	})
	t.Route(e)
	e.GET("/healthz", func(c echo.Context) error { return c.JSON(http.StatusOK, health{Status: "ok"}) })
	e.GET("/readyz", s.readyz)
	e.GET("/metrics", echo.WrapHandler(s.metrics.handler(s)))
	e.GET("/backup", t.Authenticated(s.backup))
	e.POST("/webhooks/:token", pipelineHook(s.pipelines), t.Limited)
	e.POST("/webhooks/trackers/:workspace/:id", trackerHook(s.trackers), t.Limited)
	s.trail.Route(e, t)
	authorization := s.authorizationServer()
	authorization.Route(e, t)
	console.Console{
		Kernel: s.kernel, Gate: s.gate, Access: s.access, Sessions: access.Sessions{Kernel: s.kernel}, Trail: s.trail, Problems: s.problems,
		OAuth: authorization, SignOn: s.config.People.signOn(), Redactions: s.redactions.Finished,
	}.Route(e, t)

	// There is no write deadline, because streams stay open for days.
	server := &http.Server{Handler: e, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 64 << 10}
	for _, listener := range s.listeners {
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				s.end(fmt.Errorf("serve HTTP: %w", err))
			}
		}()
	}
	urlFile := filepath.Join(s.config.Data, URLFile)
	s.atStop(func() {
		_ = os.Remove(urlFile) // a stale one only gives a clear "no server" later
		ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
		t.Close()
	})
	return writeFile(urlFile, s.URL)
}

func pipelineHook(engine *pipelines.Handlers) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		body, err := transport.ReadAll(c, pipelines.MaxWebhook)
		if err != nil {
			return transport.Refuse(c, es.ErrTooLarge.Withf("the body is cut short, or over %d bytes", pipelines.MaxWebhook))
		}
		delivered, err := engine.Deliver(r.Context(), c.Param("token"), r.Header.Get("X-Hub-Signature-256"), body)
		if err == nil {
			return c.JSON(http.StatusAccepted, delivered)
		}
		if es.CodeOf(err) == "" {
			slog.ErrorContext(r.Context(), "a webhook failed", "error", err)
			err = es.ErrUnavailable
		}
		return transport.Refuse(c, err)
	}
}
