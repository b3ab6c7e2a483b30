package provenance

import (
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/wardroom-mcp/wardroom/eventstore/seal"
)

// Commit is one of a range, as git tells of it.
type Commit struct {
	ID      string
	Parents []string
	Author  string
	// Trailers says that its message has ours.
	Trailers bool
	Note     string
	// Earlier says that it lies beneath the range, and only tells which keys had been replaced.
	Earlier bool
}

// Rule says which commits without a proof are people's own.
type Rule struct {
	// Authors are globs of addresses.
	Authors []string
	// Signed, if set, reports whether a commit has a signature that is allowed.
	Signed func(ctx context.Context, commit string) bool
}

func (r Rule) allows(ctx context.Context, c Commit) bool {
	return slices.ContainsFunc(r.Authors, func(glob string) bool {
		matches, _ := path.Match(strings.ToLower(glob), strings.ToLower(c.Author)) // a malformed glob allows nobody
		return matches
	}) || r.Signed != nil && r.Signed(ctx, c.ID)
}

// Verdict is what a range holds.
type Verdict struct {
	Proved int `json:"proved"`
	// Unchecked counts those of them that landed in a repo without a check.
	Unchecked int     `json:"without_check"`
	Allowed   int     `json:"allowed_by_rule"`
	Faults    []Fault `json:"faults"`
}

// Fault is a commit that reached the range some other way.
type Fault struct {
	Commit string `json:"commit"`
	Why    string `json:"reason"`
}

// opened is what a commit's note says.
type opened struct {
	commit string
	Landing
	err error
}

// Verify judges each commit of a range, given children before parents, and the earlier commits last.
func Verify(ctx context.Context, keys seal.Keyring, commits []Commit, rule Rule) Verdict {
	notes := make([]opened, len(commits))
	var opening errgroup.Group
	opening.SetLimit(runtime.NumCPU())
	for i, c := range commits {
		if n := &notes[i]; c.Note != "" {
			opening.Go(func() error { n.commit, n.Landing, n.err = Open(ctx, keys, []byte(c.Note)); return nil })
		}
	}
	_ = opening.Wait() // each error stays with its note
	refuseReplacedKeys(keys, commits, notes)

	v := Verdict{Faults: []Fault{}}
	// A proved merge answers for the branch that it brings in, so only its first parent is followed.
	followed := map[string]bool{}
	for i, c := range commits {
		if c.Earlier {
			break
		}
		follow, hasChild := followed[c.ID]
		follow = follow || !hasChild
		proved := follow && v.judge(ctx, c, notes[i], rule)
		for n, parent := range c.Parents {
			followed[parent] = followed[parent] || follow && (n == 0 || !proved)
		}
	}
	return v
}

// judge counts a commit, and reports whether it has a sound proof.
func (v *Verdict) judge(ctx context.Context, c Commit, note opened, rule Rule) (proved bool) {
	var why string
	switch {
	case note.err != nil:
		why = note.err.Error()
	case c.Note != "" && note.commit != c.ID:
		why = fmt.Sprintf("its note is the proof of another commit, %s", note.commit)
	case c.Note != "" && (!note.ByHand || note.Checked == c.ID):
		if v.Proved++; note.Checked == "" {
			v.Unchecked++
		}
		return true
	case c.Note == "" && c.Trailers:
		why = "it has Wardroom's trailers but no proof: it was changed after it landed, or they were copied"
	case (c.Note != "" || !strings.HasSuffix(c.Author, "@wardroom.invalid")) && rule.allows(ctx, c):
		v.Allowed++
		return false
	case c.Note != "":
		why = fmt.Sprintf("it is the change %s, which was merged by hand and not checked as it landed", note.Change)
	default:
		why = fmt.Sprintf("it has no proof, and no rule allows its author, %s", c.Author)
	}
	v.Faults = append(v.Faults, Fault{c.ID, why})
	return false
}
