// Package changeview is the read model of changes, their checks, and what work has spent.
package changeview

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/run"
	"github.com/wardroom-mcp/wardroom/domain/work"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Projection fills the read model.
var Projection = projections.New("changes", projections.Version(4),
	projections.On(func(b *pgx.Batch, m es.Meta, e change.Opened) {
		b.Queue(`INSERT INTO changes VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $8)`,
			m.Workspace, m.AggregateID(), e.Repo, e.Ticket, e.Space, e.Author, e.Title, m.At, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e change.Kept) { set(b, m, `head = $4`, e.Head) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e change.Requested) {
		move(b, m, e.Status, "", `, author_id = $6, outside = $7, work_id = $8, asked = $9, unsettled = true, ended_at = NULL, requested_at = coalesce(requested_at, $3)`,
			e.Author, e.Outside, e.Work, m.Position)
		b.Queue(`DELETE FROM change_ends WHERE workspace_id = $1 AND change_id = $2`, m.Workspace, m.AggregateID())
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e change.Submitted) {
		move(b, m, change.Checking, "", `, attempts = $6, asked = $7`, e.Attempt, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e change.Checked) {
		b.Queue(`INSERT INTO change_checks SELECT workspace_id, id, attempts, status = 'queued', $3, $4, $5, $6, $7, $8 FROM changes WHERE workspace_id = $1 AND id = $2`,
			m.Workspace, m.AggregateID(), e.Commit, e.Passed, e.ExitCode, e.Seconds, m.At, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e change.ReviewStarted) {
		move(b, m, change.InReview, "", `, review_space = $6, asked = $7`, e.Space, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e change.SentBack) {
		move(b, m, change.NeedsWork, e.Summary, `, asked = $6`, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e change.BecameReady) { move(b, m, change.Ready, e.Why, ``) }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ change.Approved) { set(b, m, `asked = $4`, m.Position) }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ change.Queued) {
		move(b, m, change.InQueue, "", `, queued = $6`, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e change.Stalled) {
		set(b, m, `obstacle = $4, reason = $5`, e.Obstacle, firstLine(e.Why))
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ change.Resumed) {
		set(b, m, `obstacle = '', reason = '', asked = $4`, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ change.LandingBegan) { set(b, m, `obstacle = '', reason = ''`) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e change.Landed) {
		move(b, m, change.HasLanded, "", `, landed_commit = $6, by_hand = $7, asked = $8, unsettled = true, ended_at = $3`, e.Commit, e.ByHand, m.Position)
		end(b, m)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e change.Abandoned) {
		move(b, m, change.WasAbandoned, e.Why, `, asked = $6, unsettled = true, ended_at = $3`, m.Position)
		end(b, m)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ change.Settled) { set(b, m, `unsettled = false`) }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ change.PullBegan) { set(b, m, `obstacle = '', reason = ''`) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e change.Proposed) {
		set(b, m, `pull_url = $4, proposed = status = 'queued' AND attempts = $5, obstacle = CASE WHEN status = 'queued' THEN '' ELSE obstacle END,
			reason = CASE WHEN status = 'queued' THEN 'its pull request is open: ' || $4 ELSE reason END`, e.URL, e.Attempt)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ change.LeftAsItIs) {
		set(b, m, `status = 'queued', proposed = true, obstacle = '', reason = 'its author read the comments, and changed nothing: ' || pull_url`)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ change.Proved) { set(b, m, `proved = true`) }),
	projections.On(charge),

	projections.On(func(b *pgx.Batch, m es.Meta, e work.Started) {
		b.Queue(`INSERT INTO work_orders AS o VALUES ($1, $2, true, $3) ON CONFLICT (workspace_id)
			DO UPDATE SET id = $2, running = true, started = $3, spent_cents = CASE WHEN o.id = $2 THEN o.spent_cents ELSE 0 END`, m.Workspace, e.ID, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ work.Stopped) {
		b.Queue(`UPDATE work_orders SET running = false WHERE workspace_id = $1`, m.Workspace)
	}),
)

// set changes the event's change. Its own values are $4 onwards, and $3 is the time.
func set(b *pgx.Batch, m es.Meta, assignments string, values ...any) {
	b.Queue(`UPDATE changes SET updated_at = $3, `+assignments+` WHERE workspace_id = $1 AND id = $2`, append([]any{m.Workspace, m.AggregateID(), m.At}, values...)...)
}

// move is set for a new status. Further values are $6 onwards.
func move(b *pgx.Batch, m es.Meta, to change.Status, reason, more string, values ...any) {
	set(b, m, `status = $4, reason = $5, obstacle = '', proposed = false`+more, append([]any{to, firstLine(reason)}, values...)...)
}

// end follows the move to a final status.
func end(b *pgx.Batch, m es.Meta) {
	b.Queue(`INSERT INTO change_ends SELECT workspace_id, id, status = 'landed', ended_at FROM changes WHERE workspace_id = $1 AND id = $2
		ON CONFLICT (change_id, workspace_id) DO UPDATE SET landed = excluded.landed, ended_at = excluded.ended_at`, m.Workspace, m.AggregateID())
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return es.Clip(line, 500)
}

// charge adds a run's cost to the change that it worked on or reviewed, and to the work that pays for that.
func charge(b *pgx.Batch, m es.Meta, e run.Completed) {
	var keys []id.Change
	if change.Owns(e.Subject) {
		keys = append(keys, id.Change(e.Owner))
	} else if i := slices.IndexFunc(e.Copies, func(c run.Copy) bool { return c.Change != "" }); i >= 0 {
		keys = append(keys, e.Copies[i].Change)
	} else if e.Owner == "" {
		return
	}
	var model string
	if len(keys) > 0 && len(e.Models) > 0 {
		model = e.Models[0]
	}
	b.Queue(`WITH charged AS (
			UPDATE changes SET cost_cents = cost_cents + $4, model = coalesce(nullif($5, ''), model) WHERE workspace_id = $1 AND id = coalesce(($2::text[])[1],
				(SELECT id FROM changes WHERE review_space = $3 AND review_space <> '' AND workspace_id = $1)) RETURNING work_id)
		UPDATE work_orders SET spent_cents = spent_cents + $4 WHERE workspace_id = $1 AND EXISTS (SELECT FROM charged WHERE work_id <> '')`,
		m.Workspace, keys, e.Space, e.Cents(), model)
}
