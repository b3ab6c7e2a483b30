package codegraph

import (
	"context"
	"encoding/hex"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/wardroom-mcp/wardroom/projections/search"
)

const (
	wordsVersion = 1
	wordsScope   = "symbols"
	wordsBatch   = 1000
)

// words keeps a repo's search index up with its layers. It follows the graph,
// which therefore never waits for it. Working copies share the one index, so
// that their symbols are ranked with the rest; a search filters by its view.
type words struct {
	repo  *repo
	start sync.Once
	wake  chan struct{}

	mu    sync.Mutex
	index *search.Index // nil until it is open
	queue []wordChange
	// waiting counts the files in the queue and in hand. idle is closed while there are none.
	waiting int
	idle    chan struct{}
	failure error
}

type wordChange struct{ gone, added []*file }

func (w *words) change(gone, added []*file) {
	if len(gone)+len(added) == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting == 0 {
		w.idle = make(chan struct{})
	}
	w.queue, w.waiting = append(w.queue, wordChange{gone, added}), w.waiting+len(gone)+len(added)
	signal(w.wake)
}

// begin is called once the checkout has been read, so that what an earlier start left can be judged.
func (w *words) begin() { w.start.Do(func() { w.repo.running.Go(w.follow) }) }

func (w *words) follow() {
	ctx := w.repo.ctx
	index, err := search.Open(filepath.Join(w.repo.folder(), "words"), wordsVersion, w.repo.index.Embeddings)
	w.mu.Lock()
	w.index, w.failure = index, err
	w.mu.Unlock()
	if err != nil {
		slog.Error("code cannot be searched", "repo", w.repo.ID, "cause", err)
		return
	}
	defer index.Close()
	left := map[string]string{}
	index.Each(wordsScope, func(id string, t search.Traits) { left[id] = t.Labels[0] })
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.wake:
		}
		w.mu.Lock()
		queue := w.queue
		w.queue = nil
		w.mu.Unlock()
		for _, c := range queue {
			w.apply(ctx, c, left)
			left = nil
		}
	}
}

// apply makes one change. left holds the versions of the documents that were
// there at the start: those that still fit are kept, and the others deleted.
func (w *words) apply(ctx context.Context, c wordChange, left map[string]string) {
	var batch search.Batch
	files := 0
	flush := func() {
		var err error
		if len(batch.Put)+len(batch.Delete) > 0 {
			err = w.index.Apply(batch)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		if err != nil {
			w.failure = err
		}
		if w.waiting -= files; w.waiting == 0 && files > 0 {
			close(w.idle)
		}
		batch, files = search.Batch{}, 0
	}
	stale := map[string]bool{}
	for id := range left {
		stale[id] = true
	}
	for _, f := range c.gone {
		for _, s := range f.defined() {
			stale[s.id] = true
		}
	}
	for _, f := range c.added {
		version := []string{hex.EncodeToString(f.hash[:6]) + w.repo.index.Parser.Version()}
		for _, s := range f.defined() {
			if ctx.Err() != nil {
				return
			}
			if delete(stale, s.id); left[s.id] != version[0] {
				batch.Put = append(batch.Put, search.Doc{
					Key: search.Key{Scope: wordsScope, ID: s.id}, Traits: search.Traits{Labels: version},
					Title: s.Qualified, Text: s.Signature + "\n" + s.Doc,
				})
			}
			if len(batch.Put) >= wordsBatch {
				flush()
			}
		}
		files++
	}
	for id := range stale {
		batch.Delete = append(batch.Delete, search.Key{Scope: wordsScope, ID: id})
	}
	files += len(c.gone)
	flush()
}

// await waits for the queue to empty, or for the context, and returns how things stand.
func (w *words) await(ctx context.Context) (index *search.Index, waiting int, failure error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if idle := w.idle; w.waiting > 0 && w.failure == nil {
		w.mu.Unlock()
		select {
		case <-idle:
		case <-ctx.Done():
		}
		w.mu.Lock()
	}
	return w.index, w.waiting, w.failure
}
