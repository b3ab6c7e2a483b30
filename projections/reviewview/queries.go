package reviewview

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/review"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/search"
)

const (
	// A finding is an echo if its title is this near to so many of the latest dismissed ones.
	echoCosine = 0.86
	echoCount  = 2
	echoMemory = 500
)

// Queries read the model.
type Queries struct {
	models     *projections.Models
	embeddings search.Model
}

// New wires the queries.
func New(m *projections.Models, embeddings search.Model) *Queries { return &Queries{m, embeddings} }

// Item is a review in a list.
type Item struct {
	ID          id.Space  `json:"id"`
	Repo        string    `json:"repo"`
	PRNumber    int       `json:"pr_number,omitempty"`
	Range       string    `json:"range,omitempty"`
	Status      string    `json:"status"`
	Verdict     *string   `json:"verdict,omitempty"`
	Round       int       `json:"round"`
	RequestedAt time.Time `json:"requested_at"`
	Requested   int64     `json:"-"`

	Title string `json:"title,omitempty"`
	// Outdated and Incomplete qualify the verdict, and Unlaunched says why nobody is at work on one.
	Outdated   string `json:"outdated,omitempty"`
	Incomplete string `json:"incomplete,omitempty"`
	Unlaunched string `json:"unlaunched,omitempty"`
}

// Describe adds what only the review's state can tell.
func (i *Item) Describe(r review.Review) {
	if i.Title, i.Unlaunched = r.Title, r.Unlaunched(); !r.Unfinished() {
		i.Outdated, i.Incomplete = r.Outdated(), r.Summary.Incomplete
	}
}

// Reviews lists them, the latest request first.
func (q *Queries) Reviews(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Item], error) {
	set := projections.Keyset[Item, int64]{Paging: w.Paging, Limit: w.Limit, Start: math.MaxInt64, Key: func(i Item) int64 { return i.Requested }}
	return projections.List(ctx, q.models, set, `SELECT id, repo, pr_number, range, status, verdict, round, requested_at, requested
		FROM reviews WHERE workspace_id = $3 AND requested < $1 ORDER BY requested DESC LIMIT $2`, by.Workspace)
}

// Ref names a review of any workspace.
type Ref struct {
	WorkspaceID id.Workspace
	ID          id.Space
}

// Unsettled returns the reviews whose preparing or publishing has begun and not ended.
func (q *Queries) Unsettled(ctx context.Context) ([]Ref, error) {
	return projections.All[Ref](ctx, q.models, `SELECT workspace_id, id FROM reviews WHERE unsettled`)
}

// RepoNamed finds a registered repo by id, by its origin's owner/name, or by name.
func (q *Queries) RepoNamed(ctx context.Context, by es.Caller, name string) (id.Repo, error) {
	unknown := es.ErrNotFound.Withf("no repo %.80q is registered in this workspace; the operator adds a clone with `wardroom repo add`", name)
	found, err := projections.One[struct{ ID id.Repo }](ctx, q.models, unknown, `SELECT id FROM repos
		WHERE workspace_id = $1 AND lower($2) IN (id, lower(name), lower(owner || '/' || remote_name)) ORDER BY sort_key LIMIT 1`, by.Workspace, name)
	return found.ID, err
}

// LikeDismissed returns the lesser findings whose titles resemble several that were dismissed.
func (q *Queries) LikeDismissed(ctx context.Context, by es.Caller, findings []review.Finding) (likeDismissed []id.Message, err error) {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f review.Finding) bool { return f.Priority.Serious() })
	if len(findings) == 0 {
		return nil, nil
	}
	dismissed, err := projections.One[struct{ Titles []string }](ctx, q.models, nil, `SELECT array(SELECT title FROM review_findings
		WHERE workspace_id = $1 AND status = 'dismissed' AND title <> '' ORDER BY closed_at DESC LIMIT $2) AS titles`, by.Workspace, echoMemory)
	if err != nil || len(dismissed.Titles) < echoCount {
		return nil, err
	}
	var titles []string
	for _, f := range findings {
		titles = append(titles, f.Title())
	}
	counts, err := q.embeddings.CountNear(ctx, titles, dismissed.Titles, echoCosine)
	for i, near := range counts {
		if near >= echoCount {
			likeDismissed = append(likeDismissed, findings[i].ID)
		}
	}
	return likeDismissed, err
}
