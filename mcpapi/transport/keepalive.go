package transport

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
)

const keepAliveEvery = 15 * time.Second

// Stream is a response that sends a comment line now and then once it turns
// out to be an event stream, because clients and proxies cut a silent one.
// Each event must be one Write.
type Stream struct {
	http.ResponseWriter

	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
}

// KeepAlive wraps a response. Call Stop before the handler returns.
func KeepAlive(w http.ResponseWriter) *Stream { return &Stream{ResponseWriter: w} }

func (s *Stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return 0, http.ErrHandlerTimeout
	}
	s.arm()
	return s.ResponseWriter.Write(p)
}

// Flush sends what has been written.
func (s *Stream) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.stopped {
		s.arm()
		_ = http.NewResponseController(s.ResponseWriter).Flush() // the next Write reports a lost client
	}
}

// Stop ends the comments, and refuses later writes.
func (s *Stream) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped = true; s.timer != nil {
		s.timer.Stop()
	}
}

func (s *Stream) arm() {
	if s.timer != nil {
		s.timer.Reset(keepAliveEvery)
	} else if strings.HasPrefix(s.Header().Get(echo.HeaderContentType), eventStream) {
		s.timer = time.AfterFunc(keepAliveEvery, func() {
			if _, err := s.Write([]byte(": keep-alive\n\n")); err == nil {
				s.Flush()
			}
		})
	}
}
