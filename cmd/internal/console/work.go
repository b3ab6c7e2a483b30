package console

import (
	"slices"

	"github.com/wardroom-mcp/wardroom/commands/backlog"
	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/repo"
	"github.com/wardroom-mcp/wardroom/domain/work"
)

// stage is the open changes that wait for the same thing.
type stage struct {
	For, Name string
	Changes   []change.Summary
}

// Stages groups the open changes, those nearest to landing first.
func (*visit) Stages(s backlog.Status) []stage {
	stages := []stage{
		{For: backlog.ForPerson, Name: "Waiting for you"}, {For: "queue", Name: "In the merge queue"}, {For: "reviewers", Name: "In review"},
		{For: "check", Name: "Being checked"}, {For: "author", Name: "With their authors"},
	}
	for i := range stages {
		for _, w := range s.Waiting {
			if w.For == stages[i].For {
				stages[i].Changes = append(stages[i].Changes, w.Summary)
			}
		}
	}
	return slices.DeleteFunc(stages, func(s stage) bool { return s.Changes == nil })
}

// UnderWay reports whether one of the stages shows a change.
func (*visit) UnderWay(s backlog.Status, key id.Change) bool {
	return slices.ContainsFunc(s.Waiting, func(w backlog.Waiting) bool { return w.ID == key })
}

// Counted adds up the changes of some statuses.
func (*visit) Counted(s backlog.Status, statuses ...change.Status) (n int) {
	for _, status := range statuses {
		n += s.Counts[status]
	}
	return n
}

// Terms are those that the form starts from: the latest, so that a budget is not dropped unseen.
func (*visit) Terms(s backlog.Status) work.Started {
	if s.Terms != nil {
		return *s.Terms
	}
	return work.Start{}.Terms(work.Work{})
}

// DefaultProtection tells a repo without a list of protected files from one with an empty list.
func (*visit) DefaultProtection(s repo.Settings) bool { return s.ProtectedPaths == nil }
