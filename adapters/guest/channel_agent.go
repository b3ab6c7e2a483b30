package guest

import (
	"encoding/json"
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"
)

// ServeChannel is the agent in a virtual machine. It returns when the port fails.
func ServeChannel(port io.ReadWriteCloser) error {
	// A virtio port reads as ended until its other side is connected, but a write waits for that.
	if _, err := port.Write([]byte{0}); err != nil {
		return err
	}
	session, err := yamux.Server(port, channelConfig())
	for err == nil {
		var stream net.Conn
		if stream, err = session.Accept(); err == nil {
			go answerStream(session, stream)
		}
	}
	return err
}

func answerStream(session *yamux.Session, stream net.Conn) {
	defer stream.Close()
	var r request
	if json.NewDecoder(stream).Decode(&r) != nil {
		return
	}
	var done reply
	var conn net.Conn
	var err error
	switch {
	case r.Dial != "":
		conn, err = net.Dial("tcp", r.Dial)
	case r.Listen != "":
		var listener net.Listener
		if listener, err = net.Listen("tcp", r.Listen); err == nil {
			go relayAll(listener, session)
		}
	default:
		done.Stdout, err = r.run(untilHangUp(stream))
	}
	if err != nil {
		done.Error = err.Error()
	}
	_ = send(stream, done) // the server reports a missing reply
	if conn != nil {
		relay(conn, stream)
	}
}

func relayAll(listener net.Listener, session *yamux.Session) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors or memory, for now
			continue
		}
		go func() {
			if stream, err := session.Open(); err == nil {
				relay(conn, stream)
			}
			conn.Close()
		}()
	}
}

// relay copies both ways until either side ends.
func relay(conn, stream net.Conn) {
	go func() {
		_, _ = io.Copy(stream, conn)
		stream.Close() // only for writing
	}()
	_, _ = io.Copy(conn, stream)
	conn.Close()
	_, _ = io.Copy(io.Discard, stream) // or the server would wait for room to write the rest of a download
}
