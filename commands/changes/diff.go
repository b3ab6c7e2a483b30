package changes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/internal/excerpt"
)

// maxDiff is more than anybody reads. git has the rest.
const maxDiff = 2 << 20

// At is the input of change.diff and change.commits.
type At struct {
	ID   id.Change `json:"id"`
	Head string    `json:"head,omitempty" max:"64" jsonschema:"A head that an attempt or a run left, or its start. Default: the latest."`
}

// Diff is the result of change.diff.
type Diff struct {
	Document string `json:"document"`
	// Truncated is also said in the document's last line.
	Truncated bool `json:"-"`
}

// Diff returns what a change's head adds to its base, as a patch.
func (h *Handlers) Diff(ctx context.Context, by es.Caller, at At) (Diff, error) {
	r, keeps, err := h.kept(ctx, by, at)
	if err != nil || keeps == nil {
		return Diff{}, err
	}
	c, patch := keeps[len(keeps)-1], &excerpt.Writer{Head: maxDiff}
	err = r.Diff(ctx, c, patch)
	if patch.Cut() {
		return Diff{fmt.Sprintf("%s\nThe whole patch is: git diff %s %s\n", patch, c.Base, c.Head), true}, err
	}
	return Diff{Document: patch.String()}, err
}

// Commit is one of an author's own.
type Commit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`
	Patch   string `json:"patch"`
}

// Log is the result of change.commits.
type Log struct {
	Commits []Commit `json:"commits"`
	// Truncated says that the last patch is cut, and later commits are left out.
	Truncated bool `json:"truncated,omitempty"`
}

// Commits returns those that came with a head, which are what one run committed.
func (h *Handlers) Commits(ctx context.Context, by es.Caller, at At) (Log, error) {
	log := Log{Commits: []Commit{}}
	r, keeps, err := h.kept(ctx, by, at)
	if err != nil || keeps == nil {
		return log, err
	}
	c, text := keeps[len(keeps)-1], &excerpt.Writer{Head: maxDiff}
	earlier := []string{c.Base}
	for _, k := range keeps[:len(keeps)-1] {
		earlier = append(earlier, k.Head)
	}
	if err := r.Log(ctx, c.Head, earlier, text); err != nil {
		return log, err
	}
	for _, each := range strings.Split("\n"+text.String(), "\n\x01")[1:] {
		line, patch, _ := strings.Cut(each, "\n")
		hash, subject, _ := strings.Cut(line, " ")
		log.Commits = append(log.Commits, Commit{hash, subject, strings.TrimPrefix(patch, "\n")})
	}
	log.Truncated = text.Cut()
	return log, nil
}

// kept returns what a change has kept up to a head, which it brings into this node's store.
func (h *Handlers) kept(ctx context.Context, by es.Caller, at At) (r opened, keeps []change.Commits, _ error) {
	c, err := h.Get(ctx, by, at.ID)
	if err != nil || c.Head == "" && at.Head == "" {
		return r, nil, err
	}
	for i, k := range slices.Backward(c.Keeps) {
		if !strings.HasPrefix(k.Head, strings.ToLower(at.Head)) {
			continue
		}
		if r, err = h.open(ctx, by, c.Repo); err != nil {
			return r, nil, err
		}
		c.Commits = k
		return r, c.Keeps[:i+1], h.restore(ctx, by, r, c)
	}
	return r, nil, es.ErrNotFound.Withf("the change never had the head %.64q", at.Head)
}
