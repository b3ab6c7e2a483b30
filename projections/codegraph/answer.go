package codegraph

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/codegraph/outline"
)

// patience is how long a query waits for a run before it answers with a note.
const patience = 5 * time.Second

// Symbol is an item of a result.
type Symbol struct {
	ID            string       `json:"id"`
	Name          string       `json:"name"`
	QualifiedName string       `json:"qualifiedName"`
	Kind          outline.Kind `json:"kind"`
	FilePath      string       `json:"filePath"`
	StartLine     int          `json:"startLine"`
	EndLine       int          `json:"endLine"`
	Signature     string       `json:"signature,omitempty"`
	Depth         *int         `json:"depth,omitempty"`
	// Relation is set for an edge other than a call.
	Relation string `json:"relation,omitempty"`
	// Uncertain says that the use may mean another symbol of the same name.
	Uncertain bool `json:"uncertain,omitempty"`
	// Owner is the simple name of the type that this is a member of.
	Owner string `json:"-"`
}

func (s *symbol) item() Symbol {
	return Symbol{
		ID: s.id, Name: s.Name, QualifiedName: s.Qualified, Kind: s.Kind, FilePath: s.file.path,
		StartLine: int(s.Line), EndLine: int(s.EndLine), Signature: s.Signature, Owner: s.Owner,
	}
}

// Caveats say what a result may lack.
type Caveats struct {
	Truncated    bool   `json:"truncated,omitempty"`
	StaleOmitted int    `json:"staleOmitted,omitempty"`
	Note         string `json:"note,omitempty"`
}

// answer collects one result from a tree.
type answer struct {
	tree *tree
	Caveats
	notes []string
	room  *projections.Room
	gone  map[*file]bool
}

func (t *tree) answer() *answer {
	return &answer{tree: t, notes: t.caveats(), gone: map[*file]bool{}}
}

// admit appends an item to a list, unless its file is gone or the list is full.
func (a *answer) admit(list *[]Symbol, s *symbol, item Symbol, limit int) bool {
	gone, checked := a.gone[s.file]
	if !checked {
		_, err := os.Lstat(filepath.Join(a.tree.root, s.file.path))
		if gone = errors.Is(err, fs.ErrNotExist); gone {
			_, err = os.Stat(a.tree.root) // a tree that cannot be checked hides nothing
			gone = err == nil
		}
		a.gone[s.file] = gone
	}
	switch {
	case gone:
		a.StaleOmitted++
	case a.Truncated || len(*list) >= limit || a.room != nil && !a.room.Fits(item):
		a.Truncated = true
	default:
		*list = append(*list, item)
		return true
	}
	return false
}

func (a *answer) caveats() Caveats {
	if a.StaleOmitted > 0 {
		a.notes = append(a.notes, "The index lags: symbols whose files are gone were left out.")
		a.tree.request()
	}
	a.Note = strings.Join(a.notes, " ")
	return a.Caveats
}

// read lends out the tree's view.
func (t *tree) read(use func(*view)) {
	t.repo.mu.RLock()
	defer t.repo.mu.RUnlock()
	t.view.mu.Lock()
	defer t.view.mu.Unlock()
	use(t.view)
}

// settle waits a little for a tree that would otherwise give a wrong picture.
func (t *tree) settle(ctx context.Context) *tree {
	t.mu.Lock()
	// A checkout's last graph is whole. A copy's is not once the checkout under it has moved.
	settled := t.served == t.wanted || t.report != nil && t.registered()
	t.mu.Unlock()
	if !settled {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		t.await(ctx)
	}
	return t
}

func (x *Index) reposOf(ctx context.Context, workspace id.Workspace) ([]*repo, error) {
	if workspace == "" {
		return nil, nil
	}
	x.sweeping.RLock()
	defer x.sweeping.RUnlock()
	return x.track(ctx, workspace)
}

func (x *Index) repo(ctx context.Context, workspace id.Workspace, key id.Repo) (*repo, error) {
	repos, err := x.reposOf(ctx, workspace)
	for _, r := range repos {
		if r.ID == key {
			return r, nil
		}
	}
	if err == nil {
		err = es.ErrNotFound.Withf("there is no repo %.80q in this workspace; list_repos gives the ids", key)
	}
	return nil, err
}

// Place says whose files a tool reads.
type Place struct {
	SpaceID id.Space `json:"space_id,omitempty" jsonschema:"Read this space's working copy."`
}

func (x *Index) check(ctx context.Context, by es.Caller, p Place) error {
	switch {
	case p.SpaceID == "":
		return nil
	case by.Space != "" && p.SpaceID != by.Space:
		return credential.ErrScope.Withf("you may read only the working copy of your own space; leave space_id out")
	}
	return x.Admits(ctx, by, p.SpaceID)
}

func (p Place) in(r *repo) *tree {
	if p.SpaceID == "" {
		return r.base
	}
	return r.tree(r.index.CopyOf(r.Workspace, p.SpaceID, r.ID))
}

func (x *Index) treeOf(ctx context.Context, by es.Caller, key id.Repo, p Place) (*tree, error) {
	if err := x.check(ctx, by, p); err != nil {
		return nil, err
	}
	r, err := x.repo(ctx, by.Workspace, key)
	if err != nil {
		return nil, err
	}
	return p.in(r).settle(ctx), nil
}

// about finds a symbol in the workspace, and lends it out with its view.
func (x *Index) about(ctx context.Context, by es.Caller, q Subject, use func(*answer, *view, *symbol)) error {
	if err := x.check(ctx, by, q.Place); err != nil {
		return err
	}
	repos, err := x.reposOf(ctx, by.Workspace)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	hint := "code_symbol and search_code give the ids"
	for _, r := range repos {
		t, found := q.in(r).settle(ctx), false
		a := t.answer()
		t.read(func(v *view) {
			if s := v.symbol(q.SymbolID); s != nil {
				found = true
				use(a, v, s)
			}
		})
		if found {
			return nil
		}
		if !t.indexed() {
			hint = "a repo is not indexed yet, so ask again shortly"
		}
	}
	return es.ErrNotFound.Withf("there is no symbol %.80q in this workspace; %s", q.SymbolID, hint)
}

func (t *tree) indexed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.report != nil
}
