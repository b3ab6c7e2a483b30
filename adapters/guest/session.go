package guest

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"
)

// maxStreams is far above what the proxy serves at once. Each can hold 256 KiB of the server's memory.
const maxStreams = 1024

// channelConfig lets a machine be silent for as long as it is parked.
func channelConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive, config.StreamOpenTimeout, config.ConnectionWriteTimeout = false, 0, 24*time.Hour
	config.AcceptBacklog, config.LogOutput = 64, io.Discard
	return config
}

// serverSession is our end of a machine's channel. Nothing that comes from the other end is trusted.
func serverSession(conn io.ReadWriteCloser) (*yamux.Session, error) {
	return yamux.Client(&frames{WriteCloser: conn, from: bufio.NewReader(conn)}, channelConfig())
}

// frames drops the byte with which ServeChannel begins, and fails at a ping.
// The agent sends none, and yamux would start a goroutine for each.
type frames struct {
	io.WriteCloser
	from    *bufio.Reader
	greeted bool
	// left is what has not been read of the current frame.
	left int64
}

func (f *frames) Read(p []byte) (int, error) {
	const headerSize, data, ping = 12, 0, 2
	if !f.greeted {
		if _, err := f.from.Discard(1); err != nil {
			return 0, err
		}
		f.greeted = true
	}
	if f.left == 0 {
		header, err := f.from.Peek(headerSize)
		if err != nil {
			return 0, err
		}
		switch f.left = headerSize; header[1] {
		case data:
			f.left += int64(binary.BigEndian.Uint32(header[8:]))
		case ping:
			return 0, errors.New("the machine sent a ping")
		}
	}
	n, err := f.from.Read(p[:min(int64(len(p)), f.left)])
	f.left -= int64(n)
	return n, err
}

// boundedListener ends a machine that opens streams and never closes them.
type boundedListener struct{ *yamux.Session }

func (l boundedListener) Accept() (net.Conn, error) {
	if l.NumStreams() > maxStreams {
		return nil, errors.Join(errors.New("the machine keeps too many streams open"), l.Close())
	}
	return l.Session.Accept()
}
