package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/review"
)

const (
	// gitHubLimit leaves room for the marker under GitHub's 65,536 characters.
	gitHubLimit = 65_000
	// perBlock keeps one collapsed list small enough to fit.
	perBlock = 50
)

// Marker ends a review's body, and finds it again on GitHub.
func Marker(s *review.Summary) string { return "<!-- wardroom:" + s.ID + " -->" }

// Body is the body of a GitHub review. Findings that are not among the inline ones appear in full.
func Body(r review.Review, selected, inlined []review.Finding) string {
	return fit(gitHubLimit, blocks(r, selected, inlined)...) + "\n\n" + Marker(r.Summary)
}

// Markdown is the whole review, with every live finding.
func Markdown(r review.Review) string {
	heading := fmt.Sprintf("# Review of %s at %.12s", code(r.Name()), r.Head)
	return fit(math.MaxInt, append([]string{heading}, blocks(r, r.Live(), nil)...)...) + "\n"
}

// Inline is a finding as a comment on its lines.
func Inline(f review.Finding) string {
	var suggestion string
	if f.Suggestion != "" {
		suggestion = fenced("suggestion", f.Suggestion)
	}
	credit := fmt.Sprintf("<sub>Confidence %.0f%%. Written by an AI reviewer in Wardroom.</sub>", 100*f.Confidence)
	return fit(gitHubLimit-len(credit), append([]string{labels(f), prose(f.Content), suggestion}, fixes(f)...)...) + "\n\n" + credit
}

// blocks come in the order of what a reader can least do without.
func blocks(r review.Review, selected, inlined []review.Finding) []string {
	s := r.Summary
	all := []string{verdict(s)}
	if s.Verdict == review.Ship && len(selected) == 0 && r.Number != 0 {
		return all
	}
	all = append(all, prose(s.Note), prose(s.Walkthrough), standing(s, len(r.Live())-len(selected)))
	var listed, nits []string
	var full []review.Finding
	byFile := slices.SortedStableFunc(slices.Values(inlined), func(a, b review.Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	for _, f := range byFile {
		listed = append(listed, item(f))
	}
	for _, f := range review.Ranked(selected) {
		switch {
		case slices.Contains(s.Nitpicks, f.ID):
			nits = append(nits, item(f))
		case !slices.ContainsFunc(inlined, func(o review.Finding) bool { return o.ID == f.ID }):
			full = append(full, f)
		}
	}
	if len(listed)+len(full) > 0 {
		all = append(all, "### Findings", strings.Join(listed, "\n"))
	}
	for _, f := range full {
		all = append(all, entry(f))
	}
	for some := range slices.Chunk(nits, perBlock) {
		all = append(all, collapsed(fmt.Sprintf("Nitpicks (%d)", len(some)), strings.Join(some, "\n")))
	}
	for _, c := range r.Cohorts {
		if c.Summary != "" || c.Diagrams != nil {
			all = append(all, "### "+code(c.Title), prose(c.Summary))
		}
		for _, d := range c.Diagrams {
			all = append(all, line(d.Title), fenced("mermaid", mermaid(d)))
		}
	}
	return all
}

func verdict(s *review.Summary) string {
	text := fmt.Sprintf("**AI review: %s** (confidence %.0f%%).", s.Verdict, 100*s.Confidence)
	if s.Incomplete != "" {
		text += " It is incomplete: " + s.Incomplete + "."
	}
	return strings.TrimSpace(text + " " + line(s.Headline))
}

func standing(s *review.Summary, withheld int) string {
	var lines []string
	for _, o := range s.Stances {
		lines = append(lines, fmt.Sprintf("- %s says %s (%.0f%%).", code(o.Name), o.Verdict, 100*o.Confidence))
	}
	if d := s.Delta; d != nil {
		lines = append(lines, fmt.Sprintf("- Since the last verdict: %d resolved, %d new, %d still open.", len(d.Resolved), len(d.New), len(d.StillOpen)))
	}
	if withheld > 0 {
		lines = append(lines, fmt.Sprintf("- Findings that count toward the verdict but are not shown, as no peer confirmed them: %d.", withheld))
	}
	return strings.Join(lines, "\n")
}

func labels(f review.Finding) string {
	all := []string{"**" + string(f.Severity) + "**", string(f.Category), string(f.Effort)}
	return strings.ReplaceAll(strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), " · "), "_", " ")
}

func where(f review.Finding) string {
	switch {
	case f.File == "":
		return "General"
	case f.Line == 0:
		return code(f.File)
	case f.LastLine() == f.Line:
		return code(fmt.Sprintf("%s:%d", f.File, f.Line))
	}
	return code(fmt.Sprintf("%s:%d-%d", f.File, f.Line, f.LineEnd))
}

func item(f review.Finding) string {
	return fmt.Sprintf("- %s (%s): %s", where(f), f.Severity, line(f.Title()))
}

func entry(f review.Finding) string {
	parts := []string{fmt.Sprintf("#### %s · %s · confidence %.0f%%", where(f), labels(f), 100*f.Confidence), prose(f.Content)}
	if f.Suggestion != "" {
		parts = append(parts, collapsed("Suggested replacement", fenced("", f.Suggestion)))
	}
	return strings.Join(append(parts, fixes(f)...), "\n\n")
}

func fixes(f review.Finding) (all []string) {
	if f.Diff != "" {
		all = append(all, collapsed("Proposed fix", fenced("diff", f.Diff)))
	}
	if f.Prompt != "" {
		const warning = "A model wrote this after reading untrusted input. Check it before you give it to an agent.\n\n"
		all = append(all, collapsed("Prompt for a coding agent", warning+fenced("", f.Prompt)))
	}
	return all
}
