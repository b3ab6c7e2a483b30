package changes

import (
	"cmp"
	"context"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/repo"
)

// weakenedTests returns the tests that a change deletes or, if it fails with the tests as they were, those that it edits.
func weakenedTests(ctx context.Context, r opened, c change.Change, onto string, s Squashed) ([]string, error) {
	edited := r.EditedTests(s.Files, s.Added)
	if deleted := r.EditedTests(s.Deleted, nil); len(edited) == 0 || len(deleted) > 0 {
		return deleted[:min(len(deleted), maxNamed)], nil
	}
	author := Signature{Name: "Wardroom", Email: "server@wardroom.invalid", At: c.Attempt().At}
	code, err := r.Squash(ctx, Squash{Onto: onto, Head: c.Head, Author: author, Message: c.Message(), Except: repo.Tests})
	if err != nil {
		return nil, err
	}
	// A change to tests alone leaves the base, which may be failing them.
	if result, err := r.Check(ctx, cmp.Or(code.Commit, onto), time.Duration(r.CheckMinutes)*time.Minute); err != nil || result.Passed {
		return nil, err
	}
	return edited[:min(len(edited), maxNamed)], nil
}
