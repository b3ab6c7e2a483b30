package review

import (
	"slices"
	"strings"
)

// Outdated says why the verdict no longer describes the review, or is empty if it does.
func (r Review) Outdated() string {
	if r.Summary == nil {
		return ""
	}
	now := Finalize{}.Summarize(r)
	switch {
	case r.Unfinished():
		return "a new round has begun"
	case slices.ContainsFunc(r.Live(), func(f Finding) bool { return f.Priority.Serious() && !slices.Contains(r.Summary.Live, f.ID) }):
		return "a p0 or p1 finding came after it"
	case now.Verdict != r.Summary.Verdict:
		return "the findings and the reviewers' verdicts now come to " + string(now.Verdict)
	case now.Incomplete != r.Summary.Incomplete:
		return "what the review lacks has changed"
	}
	return ""
}

// Unlaunched says why the server has no reviewer at work, if it was to have one and nobody has given a verdict.
func (r Review) Unlaunched() string {
	if !r.Staffed || r.Reviewed() {
		return ""
	}
	var awaited []string
	for _, s := range r.Reviewers {
		switch {
		case !s.Outside && !s.Failed:
			return ""
		case s.Busy() && !slices.Contains(awaited, s.Name):
			awaited = append(awaited, s.Name)
		}
	}
	switch {
	case len(r.Reviewers) == 0:
		return "No reviewer could be launched: no agent's name, title or skills fit the roles of this level."
	case awaited != nil:
		return "No reviewer could be launched. The review waits up to an hour for these to connect by themselves: " + strings.Join(awaited, ", ") + "."
	}
	return "No reviewer could be launched, or each one failed."
}
