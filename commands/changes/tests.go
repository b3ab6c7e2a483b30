package changes

import (
	"cmp"
	"context"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/repo"
)

// weakenedTests returns the tests that a change deletes or, if it fails with the tests as they were, those that it edits.
func (l *lane) weakenedTests(ctx context.Context, by es.Caller, r opened, c change.Change, onto string, s Squashed) ([]string, error) {
	edited := r.EditedTests(s.Files, s.Added)
	if deleted := r.EditedTests(s.Deleted, nil); len(edited) == 0 || len(deleted) > 0 {
		return deleted[:min(len(deleted), maxNamed)], nil
	}
	code, err := l.squash(ctx, by, r, c, onto, repo.Tests...)
	if err != nil {
		return nil, err
	}
	// A change to tests alone leaves the base, which may be failing them.
	if checked, err := l.checker.run(ctx, r, cmp.Or(code.Commit, onto)); err != nil || checked.Passed {
		return nil, err
	}
	return edited[:min(len(edited), maxNamed)], nil
}
