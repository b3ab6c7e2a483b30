package guest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/wardroom-mcp/wardroom/adapters/sandbox"
)

// StartMachine starts a virtual machine's program in a sandbox, and returns when the agent in
// the machine answers. The channel to that agent is the descriptor after the spec's files.
func StartMachine(ctx context.Context, spec sandbox.Spec, emulated bool) (*Guest, error) {
	conn, theirs, err := pair()
	if err != nil {
		return nil, err
	}
	log := newLog()
	spec.Stdout, spec.Stderr, spec.Files = log, log, append(spec.Files, theirs)
	process, err := sandbox.Start(context.WithoutCancel(ctx), spec)
	if theirs.Close(); err != nil {
		conn.Close()
		return nil, err
	}
	session, err := serverSession(conn)
	if err != nil {
		process.Kill()
		return nil, errors.Join(err, conn.Close())
	}
	g := &Guest{process: process, link: channel{session, process}, log: log, Emulated: emulated}
	if _, err := g.Run(ctx, "true"); err != nil {
		return nil, g.Abort(err)
	}
	go func() { <-session.CloseChan(); g.Close() }() // without its channel the machine is of no use
	return g, nil
}

// channel is the link to a virtual machine. No socket can leave one, so each
// request and each connection is a stream on its one serial port.
type channel struct {
	*yamux.Session
	process *sandbox.Process
}

// pause stops the machine from outside, which nothing in it can prevent.
func (c channel) pause(_ context.Context, paused bool) error { return c.process.Pause(paused) }

func (c channel) do(ctx context.Context, r request) ([]byte, error) {
	out, stream, err := c.ask(ctx, r)
	if err == nil {
		stream.Close()
	}
	return out, err
}

func (c channel) dial(ctx context.Context, address string) (net.Conn, error) {
	_, stream, err := c.ask(ctx, request{Dial: address})
	return stream, err
}

// listen returns the streams that the agent opens, so a machine has one listener, and ends with it.
func (c channel) listen(ctx context.Context, address string) (net.Listener, error) {
	_, err := c.do(ctx, request{Listen: address})
	return boundedListener{c.Session}, err
}

func (c channel) ask(ctx context.Context, r request) (stdout []byte, rest net.Conn, err error) {
	// A machine that has stopped reading would hold up even the opening of a stream.
	type result struct {
		reply
		rest net.Conn
		err  error
	}
	answered := make(chan result)
	go func() {
		var got result
		got.rest, got.err = c.exchange(ctx, r, &got.reply)
		select {
		case answered <- got:
		case <-ctx.Done():
			if got.err == nil {
				got.rest.Close()
			}
		}
	}()
	var got result
	select {
	case got = <-answered:
	case <-ctx.Done():
		got.err = ctx.Err()
	}
	switch {
	case got.err != nil:
		return nil, nil, fmt.Errorf("the virtual machine did not answer: %w", got.err)
	case got.Error != "":
		got.rest.Close()
		return nil, nil, errors.New(got.Error)
	}
	return got.Stdout, got.rest, nil
}

func (c channel) exchange(ctx context.Context, r request, answer *reply) (net.Conn, error) {
	stream, err := c.Open()
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = stream.SetDeadline(time.Now()) })() // never fails
	decoder := json.NewDecoder(io.LimitReader(stream, maxReply))
	if err = send(stream, r); err == nil {
		err = decoder.Decode(answer)
	}
	if err != nil {
		stream.Close()
		return nil, errors.Join(ctx.Err(), err)
	}
	return resumed{stream, io.MultiReader(decoder.Buffered(), stream)}, nil
}

// resumed reads on from where a decoder has stopped.
type resumed struct {
	net.Conn
	rest io.Reader
}

func (r resumed) Read(p []byte) (int, error) { return r.rest.Read(p) }

// send adds no newline, which would become part of the connection that follows.
func send(to io.Writer, message any) error {
	data, err := json.Marshal(message)
	if err == nil {
		_, err = to.Write(data)
	}
	return err
}
