package terminal

import (
	"fmt"
	"os"
	"time"
)

// Progress shows, if f is a terminal, how long slow work has been going on.
// Calling stop erases it.
func Progress(f *os.File, label string) (stop func()) {
	if !Is(f) {
		return func() {}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		tick := time.Tick(time.Second)
		for seconds := 0; ; {
			select {
			case <-tick:
				seconds++
				fmt.Fprintf(f, "\r%s: working, %ds", Line(label), seconds)
			case <-stopping:
				if seconds > 0 {
					fmt.Fprint(f, "\r\x1b[K")
				}
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
