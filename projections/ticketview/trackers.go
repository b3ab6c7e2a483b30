package ticketview

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/relation"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/domain/tracker"
	"github.com/wardroom-mcp/wardroom/projections"
)

func trackerAdded(b *pgx.Batch, m es.Meta, e tracker.Added) {
	trackerRemoved(b, m, tracker.Removed{})
	b.Queue(`INSERT INTO trackers VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11)`,
		m.Workspace, m.AggregateID(), e.Provider, e.Project, e.TokenEnv, e.URL, e.Label, e.SecretEnv, e.Bound, m.At, m.Position)
}

func trackerResumed(b *pgx.Batch, m es.Meta, _ tracker.Resumed) {
	b.Queue(`UPDATE trackers SET asked = $3 WHERE workspace_id = $1 AND id = $2`, m.Workspace, m.AggregateID(), m.Position)
}

func trackerRemoved(b *pgx.Batch, m es.Meta, _ tracker.Removed) {
	b.Queue(`DELETE FROM trackers WHERE workspace_id = $1 AND id = $2`, m.Workspace, m.AggregateID())
}

// synced does not count as an update. Once a ticket has its issue, the tickets that depend on it can say so in theirs.
func synced(b *pgx.Batch, m es.Meta, e ticket.Synced) {
	provider := ticket.Provider
	if e.Issue != "" {
		provider = e.Provider
	}
	change(b, m, `tracker_id = v1, issue_id = v2, issue_key = v3, provider = v4, url = v5, held = v6`, e.Tracker, cmp.Or(e.Issue, e.Mark), e.Key, provider, e.URL, e.Held)
	setTerms(b, m, "issue_key", e.Key)
	if e.First {
		b.Queue(`UPDATE tickets SET relinked = $3 WHERE workspace_id = $1 AND tracker_id || '' <> '' AND id = ANY(ARRAY(
			SELECT related_ticket_id FROM ticket_relations WHERE ticket_id = $2 AND workspace_id = $1 AND relation IN ('blocking', 'parent_of')) || $2::text)`, m.Workspace, m.AggregateID(), m.Position)
	}
}

// relinked notes a change of a ticket's parent or blockers, for its tracker.
func relinked(b *pgx.Batch, m es.Meta, l relation.Link) {
	if dependant := map[relation.Kind]id.Ticket{relation.SubIssueOf: l.Ticket, relation.Blocking: l.Related}[l.Kind]; dependant != "" {
		b.Queue(`UPDATE tickets SET relinked = $3 WHERE workspace_id = $1 AND id = $2 AND tracker_id || '' <> ''`, m.Workspace, dependant, m.Position)
	}
}

// Trackers lists those of a workspace, or of all if the caller names none.
func (q *Queries) Trackers(ctx context.Context, by es.Caller) ([]tracker.Listed, error) {
	return projections.All[tracker.Listed](ctx, q.models, `SELECT workspace_id AS workspace, id, provider, project, token_env, url, label, secret_env, project_id AS bound, added_at, version,
			asked <= coalesce((SELECT position FROM wardroom.checkpoints WHERE name = 'restored'), 0) AS frozen
		FROM trackers WHERE $1 IN ('', workspace_id) ORDER BY version`, by.Workspace)
}

// TrackerNamed finds a tracker by its repository or team.
func (q *Queries) TrackerNamed(ctx context.Context, by es.Caller, name string) (id.Tracker, error) {
	row, err := projections.One[struct{ ID id.Tracker }](ctx, q.models, es.NotFound("tracker", name),
		`SELECT id FROM trackers WHERE workspace_id = $1 AND lower($2) IN (id, lower(project)) ORDER BY version LIMIT 1`, by.Workspace, name)
	return row.ID, err
}

// BoundProject returns the project of the tracker with a repository or team, or "".
func (q *Queries) BoundProject(ctx context.Context, by es.Caller, name string) (id.Project, error) {
	row, err := projections.One[struct{ ProjectID id.Project }](ctx, q.models, nil,
		`SELECT project_id FROM trackers WHERE workspace_id = $1 AND lower($2) IN (id, lower(project)) ORDER BY version LIMIT 1`, by.Workspace, name)
	return row.ProjectID, err
}

// TicketsOf returns the ticket of each issue id or mark that has one.
func (q *Queries) TicketsOf(ctx context.Context, by es.Caller, in id.Tracker, issues []string) (map[string]id.Ticket, error) {
	rows, err := projections.All[struct {
		Issue string
		ID    id.Ticket
	}](ctx, q.models, `SELECT issue, id FROM unnest($3::text[]) AS issue,
		LATERAL (SELECT id FROM tickets WHERE issue_id = issue AND issue_id <> '' AND tracker_id || '' = $2 AND workspace_id = $1 LIMIT 1) AS linked`, by.Workspace, in, issues)
	found := map[string]id.Ticket{}
	for _, row := range rows {
		found[row.Issue] = row.ID
	}
	return found, err
}

// Touched lists a tracker's tickets, and its project's unfinished others, that have changed after a position.
func (q *Queries) Touched(ctx context.Context, by es.Caller, t tracker.Tracker, after int64) ([]tracker.Touched, error) {
	return projections.All[tracker.Touched](ctx, q.models, `
		SELECT id AS ticket, greatest(updated, relinked) AS position FROM tickets WHERE tracker_id = $2 AND tracker_id <> '' AND workspace_id = $1 AND greatest(updated, relinked) > $4
		UNION ALL SELECT id, updated FROM tickets WHERE project_id = $3 AND project_id <> '' AND workspace_id = $1 AND updated > $4 AND tracker_id = '' AND finished_at IS NULL
		ORDER BY position`, by.Workspace, t.ID, t.Bound, after)
}
