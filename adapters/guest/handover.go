package guest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
)

// handover is the link to a sandbox, whose agent hands over the sockets themselves.
type handover struct{ control *net.UnixConn }

func (h handover) Close() error { return h.control.Close() }

func (h handover) do(ctx context.Context, r request) ([]byte, error) {
	out, _, err := h.ask(ctx, r)
	return out, err
}

func (h handover) pause(ctx context.Context, paused bool) error {
	signal := syscall.SIGCONT
	if paused {
		signal = syscall.SIGSTOP
	}
	_, err := h.do(ctx, request{Signal: signal})
	return err
}

func (h handover) dial(ctx context.Context, address string) (net.Conn, error) {
	_, socket, err := h.ask(ctx, request{Dial: address})
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return net.FileConn(socket)
}

func (h handover) listen(ctx context.Context, address string) (net.Listener, error) {
	_, socket, err := h.ask(ctx, request{Listen: address})
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return net.FileListener(socket)
}

func (h handover) ask(ctx context.Context, r request) (stdout []byte, socket *os.File, err error) {
	conn, theirs, err := pair()
	if err != nil {
		return nil, nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var answer reply
	if err = errors.Join(sendFile(h.control, theirs), json.NewEncoder(conn).Encode(r)); err == nil {
		socket, err = receiveFile(conn)
	}
	if err == nil {
		err = json.NewDecoder(io.LimitReader(conn, maxReply)).Decode(&answer)
	}
	switch wanted := r.Dial+r.Listen != ""; {
	case err != nil:
		err = fmt.Errorf("the sandbox did not answer: %w", errors.Join(ctx.Err(), err))
	case answer.Error != "":
		err = errors.New(answer.Error)
	case wanted && socket == nil:
		err = errors.New("the sandbox sent no socket")
	case wanted:
		return nil, socket, nil
	}
	socket.Close()
	return answer.Stdout, nil, err
}
