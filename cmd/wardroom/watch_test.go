package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/wardroom-mcp/wardroom/cmd/internal/remote"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
)

// watcher is `wardroom confirmation watch` on a pipe.
type watcher struct {
	*serverproc.Process
	keys io.WriteCloser
}

func watch(t *testing.T, data string) watcher {
	cmd := wardroom(t, data, "confirmation", "watch")
	keys, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	w := watcher{launch(t, cmd), keys}
	proctest.Await(t, w.Output, "Watching")
	return w
}

// asked waits for the next question, and returns its id and text.
func (w watcher) asked(t *testing.T) (id, text string) {
	t.Helper()
	question := proctest.Await(t, w.Output, `(?s)Confirmation (\S+).*?\[a\]lways: `)
	return question[1], question[0]
}

func TestWatch(t *testing.T) {
	t.Parallel()
	server := proctest.Serve(t, folder(t))
	client := connect(t, server.Data, "--agent", "qa")

	t.Run("several at once each get their own answer", func(t *testing.T) {
		w := watch(t, server.Data)
		wanted, unwanted := create(t, client, newTicket{Title: "Good"}), create(t, client, newTicket{Title: "Bad"})
		for range 2 {
			if _, text := w.asked(t); strings.Contains(text, "Good") {
				fmt.Fprintln(w.keys, "yes")
			} else {
				fmt.Fprintln(w.keys, "no")
			}
		}
		wantCode(t, <-wanted, "")
		wantCode(t, <-unwanted, "confirmation_rejected")
		w.leave(t)
	})

	t.Run("an answer for one never lands on the next", func(t *testing.T) {
		w := watch(t, server.Data)
		first := create(t, client, newTicket{Title: "First"})
		id, _ := w.asked(t)
		second := create(t, client, newTicket{Title: "Second"})
		succeeds(t, wardroom(t, server.Data, "confirmation", "answer", id, "--approve"))
		wantCode(t, <-first, "")
		proctest.Await(t, w.Output, `(?s)answered elsewhere.*Press Enter`)

		fmt.Fprintln(w.keys, "y") // meant for the first
		_, text := w.asked(t)
		contains(t, text, "Second")
		fmt.Fprintln(w.keys, "n")
		wantCode(t, <-second, "confirmation_rejected")
		w.leave(t)
	})

	t.Run("large and hostile arguments are shown whole, as text", func(t *testing.T) {
		w := watch(t, server.Data)
		outcome := create(t, client, newTicket{Title: "Large", Description: strings.Repeat("x", 30_000) + "\x1b[2J\u202e\nthe end"})
		_, text := w.asked(t)
		contains(t, text, `x\u001b[2J\u202e\nthe end`, "Let qa (agent) run create_ticket?")
		fmt.Fprintln(w.keys, "y")
		wantCode(t, <-outcome, "")
		w.leave(t)
	})

	t.Run("always outlasts the watcher, for that caller only", func(t *testing.T) {
		w := watch(t, server.Data)
		outcome := create(t, client, newTicket{Title: "Once"})
		id, _ := w.asked(t)
		fmt.Fprintln(w.keys, "a")
		wantCode(t, <-outcome, "")
		w.leave(t)
		wantCode(t, <-create(t, client, newTicket{Title: "Again"}), "")
		wantCode(t, <-create(t, connect(t, server.Data), newTicket{Title: "Another caller"}), "no_approver")
		succeeds(t, wardroom(t, server.Data, "confirmation", "forget", id))
		wantCode(t, <-create(t, client, newTicket{Title: "Forgotten"}), "no_approver")
	})

	t.Run("a question outlasts a restart on another port", func(t *testing.T) {
		w := watch(t, server.Data)
		arguments := newTicket{Title: "Across a restart"}
		interrupted := create(t, client, arguments)
		w.asked(t)
		server.Kill()
		if err := <-interrupted; !errors.Is(err, remote.ErrUnreachable) {
			t.Fatalf("the waiting call ended with %v", err)
		}
		proctest.Await(t, w.Output, "Lost the server")

		client.URL = proctest.Serve(t, server.Data).URL
		proctest.Await(t, w.Output, `(?s)is back.*\[y\]es`)
		fmt.Fprintln(w.keys, "y")
		proctest.Await(t, w.Output, "Approved")
		wantCode(t, <-create(t, client, arguments), "")
		w.leave(t)
	})
}

// leave ends the input, which ends the watch.
func (w watcher) leave(t *testing.T) {
	t.Helper()
	w.keys.Close()
	if err := w.Wait(proctest.Context(t)); err != nil {
		t.Fatalf("%v\n%s", err, w.Output)
	}
}
