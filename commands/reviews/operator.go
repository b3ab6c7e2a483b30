package reviews

import (
	"context"
	"strings"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/repo"
	"github.com/wardroom-mcp/wardroom/domain/review"
)

const (
	// An excerpt has some lines on each side of a finding's, and a bounded number of those.
	excerptMargin, excerptLines, excerptWidth = 3, 30, 1000
	// excerptFiles bounds how often one call runs git.
	excerptFiles = 60
)

// Excerpt is the code that a finding is about, at the commit where it was made.
type Excerpt struct {
	FirstLine int      `json:"first_line"`
	Lines     []string `json:"lines"`
}

// Excerpts is the result of review.excerpts.
type Excerpts struct {
	ByFinding map[id.Message]Excerpt `json:"by_finding"`
}

// Excerpts returns the code of each finding whose lines exist, in a file that is not hidden from agents.
func (h *Handlers) Excerpts(ctx context.Context, by es.Caller, key id.Space) (Excerpts, error) {
	all := Excerpts{map[id.Message]Excerpt{}}
	r, err := h.Get(ctx, by, key)
	if err != nil {
		return all, err
	}
	w, err := h.workspaces.Load(ctx, by, by.Workspace)
	if err != nil {
		return all, err
	}
	registered, err := h.repos.Load(ctx, by, r.Repo)
	if err != nil {
		return all, commands.UnlessRefused(err) // the findings outlast their repo
	}
	files := map[[2]string][]string{}
	for _, f := range append(review.Ranked(r.Live()), r.Findings...) {
		if f.File == "" || f.Line == 0 || repo.Globs(w.SecretGlobs).Match(f.File) {
			continue
		}
		lines, read := files[[2]string{f.Head, f.File}]
		if !read && len(files) < excerptFiles {
			text, err := h.Checkout(registered.Path).File(ctx, f.Head, f.File)
			if err := commands.UnlessRefused(err); err != nil {
				return all, err
			}
			if text != "" && !strings.ContainsRune(text, 0) {
				lines = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
			}
			files[[2]string{f.Head, f.File}] = lines
		}
		if f.Line > len(lines) {
			continue
		}
		e := Excerpt{FirstLine: max(f.Line-excerptMargin, 1)}
		for _, line := range lines[e.FirstLine-1 : min(f.LastLine()+excerptMargin, f.Line+excerptLines, len(lines))] {
			e.Lines = append(e.Lines, es.Head(strings.ToValidUTF8(line, "\uFFFD"), excerptWidth))
		}
		all.ByFinding[f.ID] = e
	}
	return all, nil
}

// Settle is the input of review.resolve and review.dismiss.
type Settle struct {
	ID      id.Space   `json:"id" jsonschema:"The review's space."`
	Finding id.Message `json:"finding_id"`
	Reason  string     `json:"reason,omitempty" max:"4096" jsonschema:"A dismissal needs one, and later reviewers read it."`
}

// ResolveAsPerson is Resolve without an agent.
func (h *Handlers) ResolveAsPerson(ctx context.Context, by es.Caller, c Settle) (Closed, error) {
	return h.Resolve(ctx, by, Resolve{Confirm{Node: Node{c.ID, c.Finding}}, c.Reason})
}

// DismissAsPerson is Dismiss without an agent.
func (h *Handlers) DismissAsPerson(ctx context.Context, by es.Caller, c Settle) (Closed, error) {
	return h.Dismiss(ctx, by, Dismiss{Confirm{Node: Node{c.ID, c.Finding}}, c.Reason})
}
