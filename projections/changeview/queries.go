package changeview

import (
	"context"
	"math"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/work"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Queries answer from the read model.
type Queries struct{ models *projections.Models }

// New returns the queries.
func New(m *projections.Models) *Queries { return &Queries{m} }

const (
	// restored is where the log ended when it was last restored from a backup. The first
	// server may have gone on from there, so nothing from before moves until a person says so.
	restored = `coalesce((SELECT position FROM wardroom.checkpoints WHERE name = 'restored'), 0)`
	frozen   = `greatest(asked, (SELECT started FROM work_orders o WHERE o.workspace_id = changes.workspace_id)) <= ` + restored
	summary  = `id, status, title, ticket_id, repo_id, author_id, head, landed_commit, attempts, cost_cents, reason, obstacle, updated_at, position, outside, pull_url, proposed`
	// latest bounds the changes that one look at a base, or one status, goes through.
	latest = `200`
	// within is what has ended in the workspace $1 since $2.
	within     = ` WHERE ended_at >= $2 AND workspace_id = $1`
	countEnded = `SELECT count(*) FILTER (WHERE landed) AS landed, count(*) FILTER (WHERE NOT landed) AS abandoned FROM change_ends` + within
)

// Filter is the input of change.list.
type Filter struct {
	Status   change.Status `json:"status,omitempty"`
	TicketID id.Ticket     `json:"ticket_id,omitempty"`
	RepoID   id.Repo       `json:"repo_id,omitempty"`
	ForMe    bool          `json:"for_me,omitempty" jsonschema:"Only those that wait for a person."`
	projections.Window
}

// List answers change.list, newest first.
func (q *Queries) List(ctx context.Context, by es.Caller, f Filter) (projections.Items[change.Summary], error) {
	narrow := `$5 = ''`
	if f.TicketID != "" {
		narrow = `ticket_id = $5 AND ticket_id <> ''`
	}
	if f.Status == "" {
		narrow += ` AND $4 = ''`
	} else {
		narrow += ` AND status = $4`
	}
	if f.ForMe {
		narrow += ` AND unsettled AND ended_at IS NULL AND (status = 'ready' OR obstacle <> '' OR proposed OR ` + frozen + `)`
	}
	set := projections.Keyset[change.Summary, int64]{Paging: f.Paging, Limit: f.Limit, Start: math.MaxInt64, Key: func(c change.Summary) int64 { return c.Position }}
	return projections.List(ctx, q.models, set, `SELECT `+summary+` FROM changes
		WHERE workspace_id = $3 AND position < $1 AND `+narrow+` AND $6 IN ('', repo_id) ORDER BY position DESC LIMIT $2`,
		by.Workspace, f.Status, f.TicketID, f.RepoID)
}

// Summary returns one change as lists show it.
func (q *Queries) Summary(ctx context.Context, by es.Caller, key id.Change) (change.Summary, error) {
	return projections.One[change.Summary](ctx, q.models, es.NotFound("change", key), `SELECT `+summary+` FROM changes WHERE workspace_id = $1 AND id = $2`, by.Workspace, key)
}

// Open implements changes.Finder.
func (q *Queries) Open(ctx context.Context) ([]change.Open, error) {
	return projections.All[change.Open](ctx, q.models, `
		SELECT workspace_id AS workspace, repo_id AS repo, id, obstacle <> '' AS stalled FROM changes WHERE unsettled AND NOT `+frozen+`
		UNION ALL SELECT DISTINCT workspace_id, repo_id, '', false FROM changes WHERE status <> 'landed' AND head <> ''`)
}

// Queue implements changes.Finder.
func (q *Queries) Queue(ctx context.Context, by es.Caller, key id.Repo) ([]id.Change, error) {
	return q.ids(ctx, `SELECT id FROM changes WHERE unsettled AND status = 'queued' AND pull_url = '' AND workspace_id = $1 AND repo_id = $2 AND NOT `+frozen+` ORDER BY queued`, by.Workspace, key)
}

// Unlanded implements changes.Finder.
func (q *Queries) Unlanded(ctx context.Context, by es.Caller, key id.Repo) ([]id.Change, error) {
	const unlanded = `SELECT id FROM changes WHERE status <> 'landed' AND head <> '' AND workspace_id = $1 AND repo_id = $2`
	return q.ids(ctx, unlanded+` AND unsettled UNION (`+unlanded+` ORDER BY position DESC LIMIT `+latest+`)`, by.Workspace, key)
}

// Unproved implements changes.Finder.
func (q *Queries) Unproved(ctx context.Context) ([]change.Open, error) {
	return projections.All[change.Open](ctx, q.models, `SELECT workspace_id AS workspace, id FROM changes WHERE status = 'landed' AND NOT proved AND NOT unsettled ORDER BY position`)
}

// LandedAs returns up to two changes whose commit's hash starts with some hexadecimal digits, in one workspace or with "" in all.
// Of the changes that one commit holds, it takes the one that made it.
func (q *Queries) LandedAs(ctx context.Context, in id.Workspace, sha string) ([]change.Open, error) {
	return projections.All[change.Open](ctx, q.models, `SELECT DISTINCT ON (landed_commit) workspace_id AS workspace, id FROM changes
		WHERE landed_commit <> '' AND landed_commit ~>=~ $2 AND landed_commit ~<~ ($2 || 'g') AND $1 IN ('', workspace_id) ORDER BY landed_commit, by_hand, position LIMIT 2`, in, sha)
}

// WithCommits lists all of a workspace's changes that have any.
func (q *Queries) WithCommits(ctx context.Context, by es.Caller) ([]id.Change, error) {
	return q.ids(ctx, `SELECT id FROM changes WHERE workspace_id = $1 AND head <> '' ORDER BY position`, by.Workspace)
}

func (q *Queries) ids(ctx context.Context, sql string, args ...any) ([]id.Change, error) {
	row, err := projections.One[struct{ IDs []id.Change }](ctx, q.models, nil, `SELECT ARRAY(`+sql+`) AS ids`, args...)
	return row.IDs, err
}

// Unsettled lists the changes that somebody has asked for, until their end has been dealt with.
func (q *Queries) Unsettled(ctx context.Context, by es.Caller) ([]change.Summary, error) {
	return projections.All[change.Summary](ctx, q.models, `SELECT `+summary+`, `+frozen+` AS frozen,
			obstacle = '' AND status <> 'ready' AND NOT proposed AND NOT (outside AND status IN ('draft', 'needs_work')) AS active
		FROM changes WHERE unsettled AND workspace_id = $1 ORDER BY position`, by.Workspace)
}

// Ended lists the latest changes that have ended since a time, and counts them all.
func (q *Queries) Ended(ctx context.Context, by es.Caller, since time.Time) (ended []change.Summary, landed, abandoned int, err error) {
	if ended, err = projections.All[change.Summary](ctx, q.models, `SELECT `+summary+` FROM changes`+within+` ORDER BY ended_at DESC LIMIT 50`, by.Workspace, since); err != nil {
		return nil, 0, 0, err
	}
	counts, err := projections.One[struct{ Landed, Abandoned int }](ctx, q.models, nil, countEnded, by.Workspace, since)
	return ended, counts.Landed, counts.Abandoned, err
}

// Running lists the workspaces whose work runs, and has been started since any restore.
func (q *Queries) Running(ctx context.Context) ([]id.Workspace, error) {
	row, err := projections.One[struct{ IDs []id.Workspace }](ctx, q.models, nil,
		`SELECT ARRAY(SELECT workspace_id FROM work_orders WHERE running AND started > `+restored+`) AS ids`)
	return row.IDs, err
}

// Spent returns what the ended runs of the latest work have cost.
func (q *Queries) Spent(ctx context.Context, by es.Caller, key work.ID) (float64, error) {
	row, err := projections.One[struct{ SpentCents float64 }](ctx, q.models, nil, `SELECT spent_cents FROM work_orders WHERE workspace_id = $1 AND id = $2`, by.Workspace, key)
	return row.SpentCents, err
}

// WorkIn returns the work that pays for the runs in a space, or "".
func (q *Queries) WorkIn(ctx context.Context, by es.Caller, in id.Space) (work.ID, error) {
	row, err := projections.One[struct{ WorkID work.ID }](ctx, q.models, nil,
		`SELECT work_id FROM changes WHERE unsettled AND workspace_id = $1 AND $2 IN (space_id, review_space) AND work_id <> ''`, by.Workspace, in)
	return row.WorkID, err
}
