package memoryview

import (
	"context"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/projections"
)

const rememberedFacts = 100

// Remembered returns the newest facts of a domain that hold for a repo or for
// all, if the caller's role may read them.
func (q *Queries) Remembered(ctx context.Context, by es.Caller, repo id.Repo, domain string) ([]string, error) {
	s, err := q.sight(ctx, by, Where{Repo: string(repo)})
	if err != nil || slices.Contains(s.hidden, domain) {
		return nil, err
	}
	found, err := projections.One[struct{ Facts []string }](ctx, q.models, nil, `SELECT array(SELECT content FROM memory_facts
		WHERE workspace_id = $1 AND domain_name = $2 AND coalesce(repo, $3) = $3 AND superseded_by = '' ORDER BY created DESC LIMIT $4) AS facts`,
		by.Workspace, domain, s.repo, rememberedFacts)
	return found.Facts, err
}
