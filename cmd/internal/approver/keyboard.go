package approver

import (
	"bufio"
	"context"
	"io"
	"os"
	"sync/atomic"

	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
)

// line is typed text, and the question that was on screen when it arrived.
type line struct{ text, question string }

// keyboard reads all the time, so that no line lies unread until some later
// question takes it.
type keyboard struct {
	in       io.Reader
	lines    chan line
	onScreen atomic.Value
	// arrivedAt is onScreen as it was at the last read.
	arrivedAt string
}

func listen(ctx context.Context, in io.Reader) *keyboard {
	k := &keyboard{in: in, lines: make(chan line, 64)}
	go func() {
		defer close(k.lines)
		for reader := bufio.NewReader(k); ; {
			text, err := reader.ReadString('\n')
			if err != nil {
				return // text without its Enter is not an answer
			}
			select {
			case k.lines <- line{text, k.arrivedAt}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return k
}

func (k *keyboard) Read(p []byte) (int, error) {
	n, err := k.in.Read(p)
	k.arrivedAt, _ = k.onScreen.Load().(string)
	return n, err
}

// turnTo gives what is typed from now on to a question.
func (k *keyboard) turnTo(question string) {
	if file, ok := k.in.(*os.File); ok {
		terminal.DiscardInput(file)
	}
	k.onScreen.Store(question)
}
