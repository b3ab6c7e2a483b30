// Package search finds documents by their words and by their meaning. An Index
// is a Bleve folder that belongs to one node and can always be thrown away; a
// Follower keeps one up with the log.
package search

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"

	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Key names a document. A search never leaves its scope, and no other scope
// affects its ranking.
type Key struct {
	Scope string `json:"scope"`
	ID    string `json:"id"`
}

func (k Key) stored() string { return scopePrefix(k.Scope) + k.ID }

// scopePrefix starts every term and id of a scope.
func scopePrefix(scope string) string { return id.Hash(scope)[:12] }

// Traits are what a query's filter sees of a document. They are kept in memory.
type Traits struct {
	// Labels mean what their owner likes, such as a domain or a file.
	Labels []string `json:"labels,omitempty"`
	// Toggles are the times at which the document became current, stopped
	// being so, became so again, and so on.
	Toggles []time.Time `json:"toggles,omitempty"`
}

// Current reports whether the document was current at a time, or is now if that is zero.
func (t Traits) Current(at time.Time) bool {
	n := len(t.Toggles)
	for !at.IsZero() && n > 0 && t.Toggles[n-1].After(at) {
		n--
	}
	return n%2 == 1
}

// Doc is what is indexed.
type Doc struct {
	Key
	Traits
	// Title weighs more than Text.
	Title string `json:"title"`
	Text  string `json:"text"`
}

func (d Doc) prose() string { return d.Title + "\n" + d.Text }

// record is a document as Bleve stores it.
type record struct {
	Doc
	Length int    `json:"length"`
	Model  string `json:"model,omitempty"`
	Vector vector `json:"vector"`
}

// Batch is a change that lands whole.
type Batch struct {
	// Delete is applied before Put.
	Delete []Key
	// Put adds or replaces. A document whose text is unchanged keeps its vector.
	Put []Doc
	// Mark, if not empty, is saved with the change: the owner's checkpoint.
	Mark string
}

// Index is safe for concurrent use.
type Index struct {
	dir     string
	version int
	model   Model

	// writing is held through a change; mu only while it becomes visible.
	writing sync.Mutex
	mu      sync.RWMutex
	bleve   bleve.Index // nil until the first change
	mark    string
	scopes  map[string]*scope
	backlog backlog

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Open opens a folder. One that is damaged or has another version is deleted,
// which its owner sees as an empty Mark. Nothing is created before the first change.
func Open(dir string, version int, model Model) (*Index, error) {
	x := &Index{dir: dir, version: version, model: model}
	x.reset()
	if err := x.load(); err != nil {
		slog.Warn("a search index is discarded, to be built again", "folder", dir, "cause", err)
		x.reset()
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	x.stop = stop
	x.running.Go(func() { x.backfill(ctx) })
	return x, nil
}

func (x *Index) reset() {
	x.bleve, x.mark, x.scopes, x.backlog = nil, "", map[string]*scope{}, newBacklog()
}

// Close saves and releases the index. It must be the last call.
func (x *Index) Close() error {
	x.stop()
	x.running.Wait()
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.bleve == nil {
		return nil
	}
	return x.shut()
}

// Mark returns that of the last batch which had one. A crash may lose the
// newest batches, and then their marks with them.
func (x *Index) Mark() string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.mark
}

// Get returns a document, and whether there is one.
func (x *Index) Get(key Key) (Doc, bool, error) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	r, found, err := x.read(key)
	return r.Doc, found, err
}

// Each visits the documents of a scope, in no order. visit must not call the index.
func (x *Index) Each(scope string, visit func(id string, t Traits)) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if s := x.scopes[scope]; s != nil {
		for id := range s.places {
			visit(id, s.entry(id).traits)
		}
	}
}

// read needs mu or writing.
func (x *Index) read(key Key) (record, bool, error) {
	if x.scopes[key.Scope].entry(key.ID) == nil {
		return record{}, false, nil
	}
	stored, err := x.bleve.Document(key.stored())
	if err != nil {
		return record{}, false, err
	}
	r, err := decode(stored)
	return r, err == nil, err
}

// Apply makes a change, which the next search sees. It never waits for an
// endpoint: those vectors follow in the background.
func (x *Index) Apply(b Batch) error {
	x.writing.Lock()
	defer x.writing.Unlock()
	records := make([]record, len(b.Put))
	for i, d := range b.Put {
		old, _, err := x.read(d.Key)
		switch {
		case err != nil:
			return err
		case old.Model == x.model.tag() && old.prose() == d.prose():
			records[i] = record{Doc: d, Model: old.Model, Vector: old.Vector}
		case x.model.builtIn():
			records[i] = record{Doc: d, Model: x.model.tag(), Vector: averageWords(d.prose())}
		default:
			records[i] = record{Doc: d}
		}
	}
	return x.write(b.Delete, records, b.Mark)
}

// write needs writing.
func (x *Index) write(deleted []Key, records []record, mark string) error {
	if err := x.create(); err != nil {
		return fmt.Errorf("create the search index: %w", err)
	}
	batch := x.bleve.NewBatch()
	for _, key := range deleted {
		batch.Delete(key.stored())
	}
	for i := range records {
		if err := encode(batch, &records[i]); err != nil {
			return err
		}
	}
	if mark != "" {
		batch.SetInternal([]byte(markKey), []byte(mark))
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.bleve.Batch(batch); err != nil {
		return fmt.Errorf("write the search index: %w", err)
	}
	for _, key := range deleted {
		x.scopes[key.Scope].remove(key.ID)
		delete(x.backlog.keys, key)
	}
	for _, r := range records {
		x.admit(r)
	}
	if mark != "" {
		x.mark = mark
	}
	x.backlog.announce()
	return nil
}

func (x *Index) admit(r record) {
	s := x.scopes[r.Scope]
	if s == nil {
		s = &scope{places: map[string]int{}}
		x.scopes[r.Scope] = s
	}
	if delete(x.backlog.keys, r.Key); r.Model != x.model.tag() {
		x.backlog.keys[r.Key], r.Vector = true, vector{}
	}
	s.put(entry{r.ID, Traits{slices.Clone(r.Labels), slices.Clone(r.Toggles)}, r.Length, r.Vector})
}

const (
	termsField  = "terms"
	recordField = "record"
)

// analysed hands Bleve terms that are already made.
type analysed struct {
	prefix string
	terms  []string
}

func (a analysed) Analyze([]byte) analysis.TokenStream {
	stream := make(analysis.TokenStream, len(a.terms))
	for i, term := range a.terms {
		stream[i] = &analysis.Token{Term: []byte(a.prefix + term), Position: i + 1}
	}
	return stream
}

func encode(batch *bleve.Batch, r *record) error {
	all := analysed{scopePrefix(r.Scope), terms(r.Doc)}
	r.Length = len(all.terms)
	stored, err := json.Marshal(r)
	if err != nil {
		return err
	}
	d := document.NewDocument(r.stored())
	d.AddField(document.NewTextFieldCustom(termsField, nil, nil, index.IndexField, all))
	d.AddField(document.NewTextFieldCustom(recordField, nil, stored, index.StoreField, analysed{}))
	return batch.IndexAdvanced(d)
}

func decode(d index.Document) (r record, err error) {
	var stored []byte
	if d != nil {
		d.VisitFields(func(f index.Field) {
			if f.Name() == recordField {
				stored = f.Value()
			}
		})
	}
	if err = json.Unmarshal(stored, &r); err != nil {
		err = fmt.Errorf("read a document of the search index: %w", err)
	}
	return r, err
}
