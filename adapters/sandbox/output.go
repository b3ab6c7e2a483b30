package sandbox

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	// outputGrace bounds the wait for a pipe that a stray process still holds open.
	outputGrace = 2 * time.Second
	// maxPipe is the most that an unprivileged program can leave unread in a pipe.
	maxPipe = 1 << 20
)

// output carries what a program prints to the caller's writers. exec would
// count the time that a writer takes against the grace, and drop the rest.
type output struct {
	ours, theirs []*os.File
	relays       sync.WaitGroup
}

// connect gives the command a pipe for each writer, or one for both if they are the same.
func (o *output) connect(cmd *exec.Cmd, stdout, stderr io.Writer) (err error) {
	cmd.Stdout, err = o.pipe(stdout)
	if cmd.Stderr = cmd.Stdout; err == nil && stderr != stdout {
		cmd.Stderr, err = o.pipe(stderr)
	}
	return err
}

func (o *output) pipe(to io.Writer) (io.Writer, error) {
	if _, direct := to.(*os.File); direct || to == nil {
		return to, nil
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o.ours, o.theirs = append(o.ours, ours), append(o.theirs, theirs)
	o.relays.Go(func() { relay(to, ours) })
	return theirs, nil
}

// finish returns when the writers have all that the program printed before it ended.
func (o *output) finish() {
	o.end()
	o.relays.Wait()
}

// end tells the relays that the program has ended.
func (o *output) end() {
	for i := range o.ours {
		o.theirs[i].Close()
		_ = o.ours[i].SetReadDeadline(time.Unix(1, 0)) // fails if its relay is done
	}
}

// relay takes a passed deadline as the news that the program has ended. A writer
// that fails has lost interest, and the closed pipe tells the program so.
func relay(to io.Writer, from *os.File) {
	defer from.Close()
	if _, err := io.Copy(to, from); !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	_ = from.SetReadDeadline(time.Now().Add(outputGrace))
	if rest, _ := io.ReadAll(io.LimitReader(from, maxPipe)); len(rest) > 0 {
		_, _ = to.Write(rest)
	}
}
