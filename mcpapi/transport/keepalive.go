package transport

import (
	"bytes"
	"encoding/json"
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

// send writes one JSON-RPC message as an event.
func (s *Stream) send(message []byte) {
	line := bytes.NewBufferString("event: message\ndata: ")
	_ = json.Compact(line, message) // ours is valid, but a bridged result may have line breaks
	line.WriteString("\n\n")
	if _, err := s.Write(line.Bytes()); err == nil {
		s.Flush()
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

// lateStream is a response that becomes an event stream only once it has a message to send, or has long been silent.
type lateStream struct {
	response http.ResponseWriter
	silence  *time.Timer
	once     sync.Once
	stream   *Stream
}

func newLateStream(w http.ResponseWriter) *lateStream {
	l := &lateStream{response: w}
	l.silence = time.AfterFunc(keepAliveEvery, l.open)
	return l
}

func (l *lateStream) open() {
	l.once.Do(func() {
		l.response.Header().Set(echo.HeaderContentType, eventStream)
		l.response.Header().Set(echo.HeaderCacheControl, "no-cache, no-transform")
		l.response.WriteHeader(http.StatusOK)
		l.stream = KeepAlive(l.response)
		l.stream.Flush()
	})
}

func (l *lateStream) send(message []byte) {
	l.open()
	l.stream.send(message)
}

// finish sends the last message, if the response has become a stream. Otherwise it never will.
func (l *lateStream) finish(last func() []byte) (sent bool) {
	l.silence.Stop()
	if l.once.Do(func() {}); l.stream == nil {
		return false
	}
	l.stream.send(last())
	l.stream.Stop()
	return true
}
