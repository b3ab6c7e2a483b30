package changeview

import (
	"context"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Period is the input of work.digest.
type Period struct {
	Since time.Time `json:"since" jsonschema:"Such as 2026-03-01T09:30:00Z."`
}

// Digest is what has ended in a period. Each list has the latest ten.
type Digest struct {
	Totals
	LandedChanges    []change.Summary `json:"landed_changes"`
	AbandonedChanges []change.Summary `json:"abandoned_changes"`
	FailedTickets    []FailedTicket   `json:"failed_tickets"`
}

// FailedTicket is one that an agent gave up.
type FailedTicket struct {
	ID    id.Ticket `json:"id"`
	Title string    `json:"title"`
	Why   string    `json:"reason"`
	At    time.Time `json:"at"`
}

// Totals count a period's changes and runs.
type Totals struct {
	Landed     int `json:"landed"`
	Abandoned  int `json:"abandoned"`
	Runs       int `json:"runs"`
	FailedRuns int `json:"failed_runs"`
	// UnpricedRuns reported no cost, so CostCents lacks them.
	UnpricedRuns int      `json:"unpriced_runs"`
	CostCents    float64  `json:"cost_cents"`
	FailedRunIDs []id.Run `json:"failed_run_ids"`
}

// Digest answers work.digest.
func (q *Queries) Digest(ctx context.Context, by es.Caller, p Period) (d Digest, err error) {
	const newest = ` ORDER BY ended_at DESC LIMIT 10`
	d.Totals, err = projections.One[Totals](ctx, q.models, nil, `SELECT * FROM (`+countEnded+`) c,
		(SELECT count(*) AS runs, count(*) FILTER (WHERE status = 'error') AS failed_runs, count(*) - count(cost_cents) AS unpriced_runs,
			coalesce(sum(cost_cents), 0) AS cost_cents FROM runs`+within+`) r,
		(SELECT ARRAY(SELECT id FROM runs`+within+` AND status = 'error'`+newest+`) AS failed_run_ids) f`, by.Workspace, p.Since)
	if err != nil {
		return d, err
	}
	failed, err := projections.All[FailedTicket](ctx, q.models, `SELECT id, title, left(error_message, 500) AS why, finished_at AS at FROM
		(SELECT * FROM tickets WHERE status = 'failed' AND workspace_id = $1 ORDER BY updated DESC LIMIT 10) t WHERE finished_at >= $2`, by.Workspace, p.Since)
	if d.FailedTickets = append([]FailedTicket{}, failed...); err != nil {
		return d, err
	}
	ended := func(s change.Status) ([]change.Summary, error) {
		found, err := projections.All[change.Summary](ctx, q.models, `SELECT `+summary+` FROM changes`+within+` AND status = $3`+newest, by.Workspace, p.Since, s)
		return append([]change.Summary{}, found...), err
	}
	if d.LandedChanges, err = ended(change.HasLanded); err != nil {
		return d, err
	}
	d.AbandonedChanges, err = ended(change.WasAbandoned)
	return d, err
}
