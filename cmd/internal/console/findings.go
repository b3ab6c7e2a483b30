package console

import (
	"html/template"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/cmd/internal/console/markup"
	"github.com/wardroom-mcp/wardroom/commands/reviews"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/review"
)

// finding is one with the code that it is about.
type finding struct {
	review.Finding
	Space id.Space
	// Unsettled says that it was made on an earlier commit, and may no longer hold.
	Unsettled bool
	// Inline says that it stands in a diff, which already shows its code.
	Inline  bool
	excerpt reviews.Excerpt
}

// Findings returns a review's: the live ones first, and among those the gravest.
func (v *visit) Findings(r review.Review) (all []finding, err error) {
	var excerpts reviews.Excerpts
	if len(r.Findings) > 0 {
		excerpts, err = ask[reviews.Excerpts](v, "review.excerpts", "id", r.Space)
	}
	for _, live := range []bool{true, false} {
		for _, f := range review.Ranked(r.Findings) {
			if f.Live() == live {
				all = append(all, finding{Finding: f, Space: r.Space, Unsettled: r.Unsettled(f), excerpt: excerpts.ByFinding[f.ID]})
			}
		}
	}
	return all, err
}

// Code shows the finding's lines among their neighbours.
func (f finding) Code() template.HTML {
	file := markup.File{Name: f.File}
	for i, text := range f.excerpt.Lines {
		line := markup.Line{Kind: markup.Same, New: f.excerpt.FirstLine + i, Text: text}
		if f.Line <= line.New && line.New <= f.LastLine() {
			line.Kind = markup.Marked
		}
		file.Lines = append(file.Lines, line)
	}
	return file.Table(nil)
}

// Replacement shows the suggested fix in place of the lines that it replaces.
func (f finding) Replacement() template.HTML {
	file := markup.File{Name: f.File}
	for i, text := range f.excerpt.Lines {
		if n := f.excerpt.FirstLine + i; f.Line <= n && n <= f.LastLine() {
			file.Lines = append(file.Lines, markup.Line{Kind: markup.Removed, Old: n, Text: text})
		}
	}
	for text := range strings.SplitSeq(strings.TrimSuffix(f.Suggestion, "\n"), "\n") {
		file.Lines = append(file.Lines, markup.Line{Kind: markup.Added, Text: text})
	}
	return file.Table(nil)
}

// placeIn returns the index of the finding's last line in a file's diff, or -1. Reviewers see a change on top of
// the newest base, where its lines may have other numbers, so the text decides, and the nearest match wins.
func (f finding) placeIn(file *markup.File) int {
	anchor := min(f.LastLine()-f.excerpt.FirstLine, len(f.excerpt.Lines)-1)
	if file.Name != f.File || anchor < 0 {
		return -1
	}
	shown := map[int]string{}
	for _, line := range file.Lines {
		if line.New > 0 {
			shown[line.New] = line.Text
		}
	}
	matches := func(number int) bool {
		for i, want := range f.excerpt.Lines {
			if got, inDiff := shown[number-anchor+i]; inDiff && got != want {
				return false
			}
		}
		return true
	}
	distance := func(i int) int { return max(file.Lines[i].New-f.LastLine(), f.LastLine()-file.Lines[i].New) }
	best := -1
	for i, line := range file.Lines {
		if line.New > 0 && line.Text == f.excerpt.Lines[anchor] && (best < 0 || distance(i) < distance(best)) && matches(line.New) {
			best = i
		}
	}
	return best
}

// Stage says how far a review has come. In the API a finalized one is awaiting_approval, though nothing need await one.
func (*visit) Stage(status any) string {
	switch review.Status(text(status)) {
	case review.AwaitingApproval:
		return "finalized"
	case review.Completed:
		return "published"
	}
	return text(status)
}

// about reports whether a finding was made or upheld at one of some commits.
func (f finding) about(commits []string) bool {
	return slices.Contains(commits, f.Head) || slices.Contains(commits, f.UpheldAt)
}
