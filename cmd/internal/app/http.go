package app

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/wardroom-mcp/wardroom/commands/calls"
	"github.com/wardroom-mcp/wardroom/mcpapi/transport"
)

// listen comes before the slow steps, so that a port in use is reported at once.
func (s *Server) listen(ctx context.Context) error {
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
	s.URL = "http://" + address.String()
	return nil
}

func (s *Server) serve(context.Context) error {
	e := echo.New()
	e.Use(middleware.Recover(), transport.Guard(s.config.AllowOrigins, s.config.AllowHosts))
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
	e.GET("/metrics", echo.WrapHandler(s.metrics.handler(s.wiring)))
	for _, route := range s.routes {
		route(e, t)
	}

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
