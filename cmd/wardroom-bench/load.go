package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// tool is a probe that calls a tool over HTTP, with each client waiting for its
// reply. arguments appends the JSON of call n, a number that never repeats. Any
// failed call fails the run.
func (r *rig) tool(name string, arguments func(body []byte, n int64) []byte) probe {
	var calls atomic.Int64
	opening := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":`, name)
	return func(ctx context.Context, clients int, d time.Duration) (sample, error) {
		latencies := make([][]time.Duration, clients)
		group, ctx := errgroup.WithContext(ctx)
		start := time.Now()
		for client := range clients {
			group.Go(func() error {
				c, err := r.dial(ctx)
				if err != nil {
					return err
				}
				defer c.Close()
				defer context.AfterFunc(ctx, func() { c.Close() })()
				for body, sent := []byte(opening), time.Now(); sent.Sub(start) < d; {
					body = append(arguments(body[:len(opening)], calls.Add(1)), "}}"...)
					if err := c.call(body); err != nil {
						return err
					}
					now := time.Now()
					latencies[client], sent = append(latencies[client], now.Sub(sent)), now
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return sample{}, err
		}
		return summarise(slices.Concat(latencies...), time.Since(start)), nil
	}
}

func summarise(latencies []time.Duration, elapsed time.Duration) sample {
	n := len(latencies)
	if n == 0 {
		return sample{}
	}
	slices.Sort(latencies)
	return sample{float64(n) / elapsed.Seconds(), milliseconds(latencies[n/2]), milliseconds(latencies[n*99/100])}
}

// connection is a bare keep-alive HTTP connection. The load shares its cores
// with the server, and http.Client's goroutines would take a good part of them.
type connection struct {
	net.Conn
	reader  *bufio.Reader
	head    string
	request []byte
	reply   bytes.Buffer
}

func (r *rig) dial(ctx context.Context) (*connection, error) {
	host := strings.TrimPrefix(r.client.URL, "http://")
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", host)
	if err != nil {
		return nil, err
	}
	head := "POST /mcp HTTP/1.1\r\nHost: " + host + "\r\nAuthorization: Bearer " + r.client.Token +
		"\r\nAccept: application/json, text/event-stream\r\nContent-Type: application/json\r\n"
	return &connection{Conn: conn, reader: bufio.NewReader(conn), head: head}, nil
}

func (c *connection) call(body []byte) error {
	c.request = fmt.Appendf(c.request[:0], "%sContent-Length: %d\r\n\r\n%s", c.head, len(body), body)
	if _, err := c.Write(c.request); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	c.reply.Reset()
	if _, err := c.reply.ReadFrom(response.Body); err != nil {
		return err
	}
	if reply := c.reply.Bytes(); !bytes.Contains(reply, []byte(`"result":`)) || bytes.Contains(reply, []byte(`"isError":true`)) {
		return fmt.Errorf("a call failed (%s): %.500s", response.Status, reply)
	}
	return nil
}
