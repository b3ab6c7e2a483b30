package eventstore_test

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"
	"testing"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg/pgtest"
	"github.com/wardroom-mcp/wardroom/eventstore/postgres"
	"github.com/wardroom-mcp/wardroom/eventstore/storetest"
	"github.com/wardroom-mcp/wardroom/migrations"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// newLog returns a function that opens a node on a new log.
func newLog(t *testing.T) func() eventstore.Store {
	url := pgtest.URL(t)
	require.NoError(t, migrations.Up(t.Context(), url))
	return func() eventstore.Store {
		store, err := postgres.Open(t.Context(), url, postgres.Options{})
		require.NoError(t, err)
		t.Cleanup(store.Close)
		return store
	}
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-storetest.Context(t).Done():
		require.FailNow(t, "nothing arrived")
		panic("unreachable")
	}
}

// gated lets a test decide each subscription's fate: nil lets it through.
type gated struct {
	eventstore.Store
	verdicts chan error
}

func (g gated) Subscribe(ctx context.Context, after es.Position) iter.Seq2[[]es.Record, error] {
	var err error
	select {
	case err = <-g.verdicts:
	case <-ctx.Done():
	}
	if err != nil {
		return func(yield func([]es.Record, error) bool) { yield(nil, err) }
	}
	return g.Store.Subscribe(ctx, after)
}

func at(position es.Position) func(context.Context) (es.Position, error) {
	return func(context.Context) (es.Position, error) { return position, nil }
}

func subscribe(t *testing.T, feed eventstore.Feed) <-chan *message.Message {
	subscriber := feed.Subscriber()
	t.Cleanup(func() { require.NoError(t, subscriber.Close()) })
	messages, err := subscriber.Subscribe(t.Context(), "")
	require.NoError(t, err)
	return messages
}

func TestARouterGetsTheLogInOrderDespiteFailures(t *testing.T) {
	t.Parallel()
	open := newLog(t)
	records := storetest.Records("a", 0, 3*eventstore.MaxBatch+10)
	storetest.Append(t, open(), records)

	var checkpoint atomic.Int64
	checkpoint.Store(5)
	feed := eventstore.Feed{Store: open(), Checkpoint: func(context.Context) (es.Position, error) {
		return es.Position(checkpoint.Load()), nil
	}}
	router, err := message.NewRouter(message.RouterConfig{}, watermill.NopLogger{})
	require.NoError(t, err)
	var calls int
	var handled []es.Record
	done := make(chan struct{})
	router.AddConsumerHandler("test", "", feed.Subscriber(), func(msg *message.Message) error {
		if calls++; calls == 2 {
			return errors.New("not now")
		}
		handled = append(handled, eventstore.Records(msg)...)
		last := handled[len(handled)-1]
		if checkpoint.Store(int64(last.Position)); last.Revision == int64(len(records)) {
			close(done)
		}
		return nil
	})
	stopped := make(chan error, 1)
	go func() { stopped <- router.Run(t.Context()) }()

	receive(t, done)
	require.NoError(t, router.Close())
	require.NoError(t, receive(t, stopped))
	require.Equal(t, storetest.IDs(records[5:]), storetest.IDs(handled))
}

func TestANackGoesBackToTheCheckpoint(t *testing.T) {
	t.Parallel()
	store := newLog(t)()
	records := storetest.Records("a", 0, 3)
	storetest.Append(t, store, records[:2])
	messages := subscribe(t, eventstore.Feed{Store: store, Checkpoint: at(1)})
	receive(t, messages).Ack()

	storetest.Append(t, store, records[2:])
	third := receive(t, messages)
	require.Equal(t, storetest.IDs(records[2:]), storetest.IDs(eventstore.Records(third)))
	third.Nack()
	require.Equal(t, storetest.IDs(records[1:]), storetest.IDs(eventstore.Records(receive(t, messages))))
}

func TestLingerLetsOnlyAShortBatchFill(t *testing.T) {
	t.Parallel()
	store := newLog(t)()
	const full = eventstore.MaxBatch
	storetest.Append(t, store, storetest.Records("a", 0, full+1))
	lingering, resume := make(chan struct{}, 1), make(chan struct{})
	messages := subscribe(t, eventstore.Feed{Store: store, Checkpoint: at(0), Linger: func(ctx context.Context) {
		lingering <- struct{}{}
		select {
		case <-resume:
		case <-ctx.Done():
		}
	}})
	for _, want := range []int{full, 1} {
		msg := receive(t, messages)
		require.Len(t, eventstore.Records(msg), want)
		require.Empty(t, lingering)
		msg.Ack()
	}

	receive(t, lingering)
	for revision := range int64(3) {
		storetest.Append(t, store, storetest.Records("b", revision, 1))
	}
	close(resume)
	require.Len(t, eventstore.Records(receive(t, messages)), 3)
}

func TestFailuresAreReportedAndOutlasted(t *testing.T) {
	t.Parallel()
	store := gated{newLog(t)(), make(chan error, 2)}
	storetest.Append(t, store, storetest.Records("a", 0, 3))
	noCheckpoint, noLog := errors.New("no checkpoint"), errors.New("no log")
	store.verdicts <- noLog
	store.verdicts <- nil

	failures := make(chan error, 10)
	var loads es.Position
	messages := subscribe(t, eventstore.Feed{Store: store, Failed: func(err error) { failures <- err },
		Checkpoint: func(context.Context) (es.Position, error) {
			if loads++; loads == 1 {
				return 0, noCheckpoint
			}
			return loads - 1, nil
		}})
	require.ErrorIs(t, receive(t, failures), noCheckpoint)
	require.ErrorIs(t, receive(t, failures), noLog)
	require.EqualValues(t, 3, eventstore.Records(receive(t, messages))[0].Position, "the checkpoint is loaded anew each time")
}

func TestCloseEndsTheFeedWithoutAnAck(t *testing.T) {
	t.Parallel()
	store := newLog(t)()
	storetest.Append(t, store, storetest.Records("a", 0, 1))
	subscriber := eventstore.Feed{Store: store, Checkpoint: at(0), Failed: func(err error) { t.Errorf("closing was reported: %v", err) }}.Subscriber()
	messages, err := subscriber.Subscribe(t.Context(), "")
	require.NoError(t, err)
	msg := receive(t, messages)

	require.NoError(t, subscriber.Close())
	require.Error(t, msg.Context().Err())
	require.Nil(t, receive(t, messages))
	_, err = subscriber.Subscribe(t.Context(), "")
	require.ErrorContains(t, err, "closed")
}
