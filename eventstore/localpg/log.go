package localpg

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

const (
	maxLogSize  = 10 << 20
	maxTailSize = 2 << 10
)

// logTail prints the end of what one run of Postgres has logged.
type logTail struct {
	path  string
	start int64
}

// openLog opens the log for appending, first setting a large one aside.
func openLog(path string) (*os.File, logTail, error) {
	tail := logTail{path: path}
	if info, err := os.Stat(path); err == nil && info.Size() <= maxLogSize {
		tail.start = info.Size()
	} else if err == nil {
		if err := os.Rename(path, path+".old"); err != nil {
			return nil, tail, err
		}
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	return f, tail, err
}

func (t logTail) String() string {
	f, err := os.Open(t.path)
	if err != nil {
		return err.Error()
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.NewSectionReader(f, max(t.start, size-maxTailSize), maxTailSize))
	return fmt.Sprintf("%s ends:\n%s", t.path, bytes.TrimSpace(text))
}
