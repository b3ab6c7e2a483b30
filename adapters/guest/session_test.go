package guest

import (
	"bufio"
	"bytes"
	"io"
	"testing"

	"github.com/hashicorp/yamux"
	"github.com/stretchr/testify/require"
)

func TestAMachineThatMisusesItsChannelLosesIt(t *testing.T) {
	connect := func() (ours, theirs *yamux.Session) {
		conn, port, err := pair()
		require.NoError(t, err)
		_, err = port.Write([]byte{0})
		require.NoError(t, err)
		ours, err = serverSession(conn)
		require.NoError(t, err)
		theirs, err = yamux.Server(port, channelConfig())
		require.NoError(t, err)
		return ours, theirs
	}

	ours, theirs := connect()
	_, err := theirs.Ping()
	require.Error(t, err)
	<-ours.CloseChan()

	ours, theirs = connect()
	for range maxStreams {
		_, err := theirs.Open()
		require.NoError(t, err)
		stream, err := boundedListener{ours}.Accept()
		require.NoError(t, err)
		require.NoError(t, stream.Close())
	}
	for err = nil; err == nil; _, err = (boundedListener{ours}).Accept() {
		_, err := theirs.Open()
		require.NoError(t, err)
	}
	require.ErrorContains(t, err, "too many streams")
	require.True(t, ours.IsClosed())
}

func FuzzFramesArePassedOnUnchanged(f *testing.F) {
	f.Add([]byte{0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 2, 0, 2, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, sent []byte) {
		read, _ := io.ReadAll(&frames{from: bufio.NewReader(bytes.NewReader(append([]byte{0}, sent...)))})
		require.True(t, bytes.HasPrefix(sent, read))
	})
}
