package commands

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"log/slog"
	"runtime"
	"slices"
	"sort"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/snapshot"
)

// A stream gets a new snapshot after snapshotEvery events, or after a part of its length, so that saving costs each event the same.
const (
	snapshotEvery = 1000
	snapshotPart  = 100
)

// saved is a stream's snapshot.
type saved[S any] struct {
	State    S
	Revision int64
	// Last is the id of the event at that revision.
	Last  string
	Calls packedCalls
}

// packedCalls holds, in the order of the hashes, each call's hash and the revision before its first event.
type packedCalls []byte

const packedCall = 16

func callHash(call string) uint64 {
	sum := sha256.Sum256([]byte(call))
	return binary.BigEndian.Uint64(sum[:])
}

func (p packedCalls) at(i int) [2]uint64 {
	return [2]uint64{binary.BigEndian.Uint64(p[i*packedCall:]), binary.BigEndian.Uint64(p[i*packedCall+8:])}
}

func (p packedCalls) find(call string) (before int64, found bool) {
	if len(p) == 0 {
		return 0, false
	}
	hash := callHash(call)
	i, found := sort.Find(len(p)/packedCall, func(i int) int { return cmp.Compare(hash, p.at(i)[0]) })
	if !found {
		return 0, false
	}
	return int64(p.at(i)[1]), true
}

func (p packedCalls) with(calls map[string]int64) (packed packedCalls) {
	all := make([][2]uint64, 0, len(p)/packedCall+len(calls))
	for i := range len(p) / packedCall {
		all = append(all, p.at(i))
	}
	for call, before := range calls {
		all = append(all, [2]uint64{callHash(call), uint64(before)})
	}
	slices.SortFunc(all, func(a, b [2]uint64) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	for _, entry := range all {
		packed = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(packed, entry[0]), entry[1])
	}
	return packed
}

// Preload reads the long streams before calls come. Among a busy team's calls, each would take several times as long, and hold them all up.
func (k *Kernel) Preload(ctx context.Context, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var loads errgroup.Group
	loads.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range k.Snapshots.Current().Streams() {
		k.mu.Lock()
		r := k.readers[es.Meta{Stream: name}.Kind()]
		k.mu.Unlock()
		if r != nil && ctx.Err() == nil {
			loads.Go(func() error { return r.preload(ctx, name) })
		}
	}
	_ = loads.Wait() // the first call that needs one tries again
}

// resume starts an unread stream from its snapshot, if the log still has the event at which that ends.
func (s *stream[S]) resume(ctx context.Context, from *snapshot.Generation) (revision int64, _ error) {
	var found saved[S]
	if !from.Load(s.name, &found) {
		return 0, nil
	}
	for record, err := range s.kernel.Store.ReadStream(ctx, s.name, found.Revision-1) {
		if err != nil || record.ID != found.Last {
			return 0, err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.revision == 0 {
			s.state, s.revision, s.last, s.earlierCalls, s.snapshotAt = found.State, found.Revision, found.Last, found.Calls, found.Revision
		}
		return s.revision, nil
	}
	return 0, nil
}

// snapshotIfDue needs the write lock.
func (s *stream[S]) snapshotIfDue() {
	into := s.kernel.Snapshots.Current()
	if into == nil || s.revision-s.snapshotAt < max(snapshotEvery, s.revision/snapshotPart) {
		return
	}
	s.snapshotAt = s.revision
	s.kernel.Later(context.Background(), func(ctx context.Context) {
		s.kernel.saving.Lock()
		defer s.kernel.saving.Unlock()
		if err := newStream(s.kernel, s.catalog, s.name).save(ctx, into); err != nil {
			slog.WarnContext(ctx, "a long stream has no new snapshot", "kind", s.catalog.Kind(), "error", err)
		}
	})
}

// save is for a copy of the stream that nobody else uses, so that no writer waits for it.
func (s *stream[S]) save(ctx context.Context, into *snapshot.Generation) error {
	if err := s.readTail(ctx, into, 0); err != nil {
		return err
	}
	return into.Save(s.name, &saved[S]{s.state, s.revision, s.last, s.earlierCalls.with(s.calls)})
}
