package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

const (
	groupCommands = 256
	groupBytes    = 4 << 20
	// unhurriedWait is how long a group in which nothing is urgent waits for something that is.
	unhurriedWait = 10 * time.Millisecond
)

// writer is the one goroutine that appends for a node. Whatever queues up
// during one commit forms the next group, so no append waits for a timer.
type writer struct {
	queue   chan *command
	stopped chan struct{}
	// alone is set while the tail's head is the log's: this node holds the
	// exclusive lock and knows the outcome of all its earlier commits.
	alone atomic.Bool
	// silent is set while connecting times out, so that calls need not.
	silent atomic.Bool

	// resumes is the position after which new events come, once the log has been restored.
	resumes es.Position

	session *session
	node    string
	tail    *tail
	outages *backend.Outages
}

func newWriter(session *session, node string, tail *tail, outages *backend.Outages) *writer {
	return &writer{
		queue:   make(chan *command, groupCommands),
		stopped: make(chan struct{}),
		session: session,
		node:    node,
		tail:    tail,
		outages: outages,
	}
}

func (w *writer) run(life context.Context) {
	defer close(w.stopped)
	defer w.disconnect()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for life.Err() == nil {
		select {
		case first := <-w.queue:
			if group := w.gather(first); len(group) > 0 {
				w.write(life, group)
			}
		case <-poll.C:
			// The only idle query of a node: it finds what no notification
			// announced, and a connection that was cut.
			_ = w.withSession(life, "poll", w.readHead) // A failure is logged, and ends subscriptions.
		case <-life.Done():
		}
	}
}

// gather takes the commands that are waiting, leaving out abandoned ones.
func (w *writer) gather(next *command) (group []*command) {
	var patience <-chan time.Time
	for size, urgent := 0, false; ; {
		select {
		case <-next.abandoned:
		default:
			urgent = urgent || !next.unhurried
			for c := next; c != nil; c = c.then {
				group, size = append(group, c), size+c.size
			}
		}
		if len(group) >= groupCommands || size >= groupBytes {
			return group
		}
		select {
		case next = <-w.queue:
			continue
		default:
		}
		if urgent || len(group) == 0 {
			return group
		}
		if patience == nil {
			patience = time.After(unhurriedWait)
		}
		select {
		case next = <-w.queue:
		case <-patience:
			return group
		}
	}
}

// write commits a group and answers each of its commands.
func (w *writer) write(life context.Context, group []*command) {
	var (
		outcomes []outcome
		refusal  *pgconn.PgError
	)
	// Repeating a commit whose reply was lost is safe: commands that landed
	// are known by their event ids.
	err := w.withSession(life, "append", func(ctx context.Context) (err error) {
		if outcomes, err = w.commit(ctx, group); err == nil {
			return nil
		}
		if refusal = asBadData(err); refusal == nil {
			return err
		}
		return w.rollBack(ctx)
	})
	switch {
	case err != nil:
		for _, c := range group {
			c.answer(outcome{err: err})
		}
	case outcomes != nil:
		for i, c := range group {
			c.answer(outcomes[i])
		}
	case len(group) == 1:
		group[0].answer(outcome{err: es.ErrInvalid.Withf("the event log cannot hold this change: %s", refusal.Message)})
	default:
		// Postgres does not say whose data it was.
		w.write(life, group[:len(group)/2])
		w.write(life, group[len(group)/2:])
	}
}

// asBadData returns Postgres's refusal of a value (class 22) or of its size or
// depth (class 54), and nil for any other failure.
func asBadData(err error) *pgconn.PgError {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && (strings.HasPrefix(e.Code, "22") || strings.HasPrefix(e.Code, "54")) {
		return e
	}
	return nil
}

// withSession runs work, and if that fails runs it once more on a new
// connection. Closing the store does not interrupt work.
func (w *writer) withSession(life context.Context, doing string, work func(context.Context) error) error {
	var failure error
	for range 2 {
		if w.session.conn == nil {
			err := w.connect(life, reconnectWait)
			if w.silent.Store(pgconn.Timeout(err)); err != nil {
				if life.Err() != nil {
					return backend.ErrClosed
				}
				w.tail.lose()
				return w.outages.Report("connect", err)
			}
		}
		ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
		err := work(ctx)
		cancel()
		if err == nil {
			return nil
		}
		w.disconnect()
		failure = w.outages.Report(doing, err)
	}
	return failure
}

func (w *writer) connect(ctx context.Context, lockWait time.Duration) error {
	if err := w.session.open(ctx, lockWait); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := w.readHead(ctx); err != nil {
		w.disconnect()
		return fmt.Errorf("read the head of the log: %w", err)
	}
	// Holding the exclusive lock proves that the previous connection's process
	// has ended, so the head just read includes whatever it committed.
	w.alone.Store(w.session.exclusive)
	return nil
}

func (w *writer) disconnect() {
	w.alone.Store(false)
	w.session.close()
}

func (w *writer) readHead(ctx context.Context) error {
	known := w.tail.head()
	var head es.Position
	if err := w.session.conn.QueryRow(ctx, headSQL).Scan(&head); err != nil {
		return err
	}
	if head < known {
		w.outages.Log.Error("the event log has lost events; was the database restored or failed over?", "was", known, "now", head)
		w.tail.rewind(head)
	}
	w.tail.regain(head)
	return nil
}
