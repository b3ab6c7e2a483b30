package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// Follow subscribes until it has at least n records, and checks that batches
// are bounded, not empty, and in order.
func Follow(ctx context.Context, store eventstore.Store, after es.Position, n int) ([]es.Record, error) {
	var records []es.Record
	for batch, err := range store.Subscribe(ctx, after) {
		if err != nil {
			return records, fmt.Errorf("after %d of %d records: %w", len(records), n, err)
		}
		if len(batch) == 0 || len(batch) > eventstore.MaxBatch {
			return records, fmt.Errorf("a batch has %d records", len(batch))
		}
		for _, r := range batch {
			if r.Position <= after {
				return records, fmt.Errorf("position %d follows %d", r.Position, after)
			}
			after = r.Position
		}
		if records = append(records, batch...); len(records) >= n {
			return records, nil
		}
	}
	return records, errors.New("the subscription ended without an error")
}

func mustFollow(t *testing.T, store eventstore.Store, after es.Position, n int) []es.Record {
	t.Helper()
	records, err := Follow(Context(t), store, after, n)
	require.NoError(t, err)
	return records
}

func mustHead(t *testing.T, store eventstore.Store) es.Position {
	t.Helper()
	position, err := store.Head(Context(t))
	require.NoError(t, err)
	return position
}

func subscriptionsMissNothing(t *testing.T, open opener) {
	nodes := []eventstore.Store{open(), open()}
	const writers, appends, each = 16, 30, 2
	const total = writers * appends * each
	group, ctx := errgroup.WithContext(Context(t))

	// The first two stay subscribed; the others resubscribe after every batch.
	seen := make([][]es.Record, 4)
	for i := range seen {
		group.Go(func() error {
			for after := es.Position(0); len(seen[i]) < total; after = seen[i][len(seen[i])-1].Position {
				more, err := Follow(ctx, nodes[i%2], after, []int{total, 1}[i/2])
				if err != nil {
					return err
				}
				seen[i] = append(seen[i], more...)
			}
			return nil
		})
	}
	written := make([][]es.Record, writers)
	for i := range written {
		written[i] = Records(fmt.Sprint("ws/writer/", i), 0, appends*each)
		group.Go(func() error {
			for records := range slices.Chunk(written[i], each) {
				if _, err := nodes[i%2].Append(ctx, records[0].Revision-1, records); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())

	log := mustFollow(t, open(), 0, total)
	require.Len(t, log, total)
	for _, got := range seen {
		require.Equal(t, log, got)
	}
	for _, records := range written {
		got := slices.DeleteFunc(slices.Clone(log), func(r es.Record) bool { return r.Stream != records[0].Stream })
		require.Equal(t, IDs(records), IDs(got))
	}
}

func resumeFromAnyPosition(t *testing.T, open opener) {
	nodes := []eventstore.Store{open(), open()}
	const appends, each = 6, 3
	for i := range appends {
		Append(t, nodes[i%2], Records(fmt.Sprint("ws/ticket/", i), 0, each))
	}
	log := mustFollow(t, nodes[0], 0, appends*each)
	for _, node := range append(nodes, open()) {
		for i, r := range log[:len(log)-1] {
			require.Equal(t, log[i+1:], mustFollow(t, node, r.Position, len(log)-i-1))
			require.Equal(t, log[i:], mustFollow(t, node, r.Position-1, len(log)-i), "from a position that no record need have")
			found, _, err := eventstore.Find(Context(t), node, log[i+1].Position-1, func(e es.Record) bool { return e.ID == r.ID })
			require.NoError(t, err)
			require.Equal(t, r, found)
			located, err := eventstore.Locate(Context(t), node, r.ID)
			require.NoError(t, err)
			require.GreaterOrEqual(t, located, r.Position)
		}
	}

	var waiting errgroup.Group
	var got []es.Record
	ctx := Context(t)
	waiting.Go(func() (err error) {
		got, err = Follow(ctx, nodes[0], log[len(log)-1].Position, 1)
		return err
	})
	next := Records(stream, 0, 1)
	Append(t, nodes[1], next)
	require.NoError(t, waiting.Wait())
	require.Equal(t, IDs(next), IDs(got))
}

func cancelledContext(t *testing.T, open opener) {
	store := open()
	Append(t, store, Records(stream, 0, 1))
	ctx, cancel := context.WithCancel(Context(t))
	defer cancel()

	var yielded []error
	for _, err := range store.Subscribe(ctx, 0) {
		yielded = append(yielded, err)
		go cancel()
	}
	require.Len(t, yielded, 2)
	require.NoError(t, yielded[0])
	require.ErrorIs(t, yielded[1], context.Canceled)

	_, err := store.Append(ctx, 1, Records(stream, 1, 1))
	require.ErrorIs(t, err, context.Canceled)
	_, err = store.Head(ctx)
	require.ErrorIs(t, err, context.Canceled)
	yielded = nil
	for _, err := range store.ReadStream(ctx, stream, 0) {
		yielded = append(yielded, err)
	}
	require.Len(t, yielded, 1)
	require.ErrorIs(t, yielded[0], context.Canceled)
}

func head(t *testing.T, open opener) {
	nodes := []eventstore.Store{open(), open()}
	require.Zero(t, mustHead(t, nodes[0]))

	const writers, appends = 8, 40
	group, ctx := errgroup.WithContext(Context(t))
	for i := range writers {
		group.Go(func() error {
			for revision := range int64(appends) {
				acknowledged, err := nodes[i%2].Append(ctx, revision, Records(fmt.Sprint("ws/writer/", i), revision, 1))
				if err != nil {
					return err
				}
				got, err := nodes[i/2%2].Head(ctx)
				if err != nil {
					return err
				}
				if got < acknowledged {
					return fmt.Errorf("the head is %d after %d was acknowledged", got, acknowledged)
				}
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())

	// A reader waits for the head, so it must be a record's position.
	log := mustFollow(t, nodes[0], 0, writers*appends)
	for _, node := range append(nodes, open()) {
		require.Equal(t, log[len(log)-1].Position, mustHead(t, node))
	}
}
