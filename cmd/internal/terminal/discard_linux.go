package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

// DiscardInput drops what has been typed and not yet read, if f is a terminal.
func DiscardInput(f *os.File) { _ = unix.IoctlSetInt(int(f.Fd()), unix.TCFLSH, unix.TCIFLUSH) }
