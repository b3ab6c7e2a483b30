package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

// clientKind is a way in which clients send their calls.
type clientKind string

const (
	// bareCall is a script's, with no initialize.
	bareCall clientKind = "bare"
	// inSession is Codex's, and the SDKs'.
	inSession clientKind = "session"
	// modern is the protocol 2026-07-28.
	modern clientKind = "modern"
)

const (
	// endpoint is as `wardroom connect` gives it.
	endpoint   = "/mcp?toolsets=default,teamwork"
	clientInfo = `{"name":"bench","version":"1"}`
	modernMeta = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientInfo":` + clientInfo +
		`,"io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`
)

// connection is a bare keep-alive HTTP connection. The load shares its cores
// with the server, and http.Client's goroutines would take a good part of them.
type connection struct {
	net.Conn
	kind                     clientKind
	reader                   *bufio.Reader
	headers                  string
	arguments, body, request []byte
	reply                    bytes.Buffer
	latencies                []time.Duration
}

func dial(ctx context.Context, url, token string, kind clientKind) (*connection, error) {
	host := strings.TrimPrefix(url, "http://")
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", host)
	if err != nil {
		return nil, err
	}
	c := &connection{Conn: conn, kind: kind, reader: bufio.NewReader(conn), headers: "Host: " + host + "\r\nAuthorization: Bearer " + token +
		"\r\nAccept: application/json, text/event-stream\r\nContent-Type: application/json\r\n"}
	if kind != inSession {
		return c, nil
	}
	header, err := c.send(http.MethodPost, "", []byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":
		{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{}},"clientInfo":`+clientInfo+`}}`))
	if session := header.Get("Mcp-Session-Id"); session == "" {
		c.Close()
		return nil, errors.Join(fmt.Errorf("initialize gave no session: %.500s", &c.reply), err)
	}
	c.headers += "Mcp-Protocol-Version: 2025-11-25\r\nMcp-Session-Id: " + header.Get("Mcp-Session-Id") + "\r\n"
	_, err = c.send(http.MethodPost, "", []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	return c, err
}

func (c *connection) hangUp() {
	if c.kind == inSession {
		_, _ = c.send(http.MethodDelete, "", nil) // a session that stays only takes memory
	}
	c.Close()
}

func (c *connection) call(tool string, arguments []byte) error {
	var headers, meta string
	if c.kind == modern {
		headers, meta = "Mcp-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: "+tool+"\r\n", modernMeta
	}
	c.body = fmt.Appendf(c.body[:0], `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"%s","arguments":%s%s}}`, len(c.latencies)+1, tool, arguments, meta)
	sent := time.Now()
	if _, err := c.send(http.MethodPost, headers, c.body); err != nil {
		return err
	}
	if reply := c.reply.Bytes(); !bytes.Contains(reply, []byte(`"result":`)) || bytes.Contains(reply, []byte(`"isError":true`)) {
		return fmt.Errorf("%s failed: %.500s", tool, reply)
	}
	c.latencies = append(c.latencies, time.Since(sent))
	return nil
}

func (c *connection) send(method, headers string, body []byte) (http.Header, error) {
	c.request = fmt.Appendf(c.request[:0], "%s %s HTTP/1.1\r\n%s%sContent-Length: %d\r\n\r\n%s", method, endpoint, c.headers, headers, len(body), body)
	if _, err := c.Write(c.request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.reply.Reset()
	_, err = c.reply.ReadFrom(response.Body)
	return response.Header, err
}
