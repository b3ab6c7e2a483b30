package governanceview

import (
	"context"
	"fmt"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/heartbeat"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/projections"
)

// The report's own time counts too, in case the stamp that follows it was lost.
const (
	seen = `a.id AS agent_id, a.name, a.sort_key, greatest(s.at, r.changed_at) AS last_heartbeat_at`

	everyAgent = ` FROM agents a
		LEFT JOIN agent_reports r ON r.workspace_id = $3 AND r.agent_id = a.id
		LEFT JOIN wardroom.last_seen s ON s.workspace_id = $3 AND s.agent_id = a.id
		WHERE a.workspace_id = $3 AND a.sort_key > $1 ORDER BY a.sort_key LIMIT $2`
)

// Liveness is what the lists of health and presence have in common.
type Liveness struct {
	AgentID         id.Agent         `json:"agent_id"`
	Name            string           `json:"name"`
	Health          heartbeat.Health `json:"health"`
	LastHeartbeatAt *time.Time       `json:"last_heartbeat_at"`
	SortKey         string           `json:"-"`
}

func (l *Liveness) grade(now time.Time) (kept bool) {
	if l.Health, kept = heartbeat.HealthAt(now, l.LastHeartbeatAt); !kept {
		l.LastHeartbeatAt = nil
	}
	return kept
}

// Runtime is an item of list_runtime_health.
type Runtime struct {
	Liveness
	ReportedStatus string  `json:"reported_status"`
	CurrentRunID   *id.Run `json:"current_run_id"`
	Note           *string `json:"note"`
}

// RuntimeList is the result of list_runtime_health.
type RuntimeList struct {
	Runtimes []Runtime `json:"runtimes"`
	projections.Page
}

// Health answers list_runtime_health.
func (q *Queries) Health(ctx context.Context, by es.Caller, w Window) (RuntimeList, error) {
	set := projections.Keyset[Runtime, string]{Paging: w.Paging, Limit: w.Limit, Key: func(r Runtime) string { return r.SortKey }}
	set.Finish = func(r *Runtime) {
		if !r.grade(q.now()) {
			r.CurrentRunID, r.Note = nil, nil
		}
		if r.Health == heartbeat.Offline || r.Health == heartbeat.AboutToGC {
			r.ReportedStatus = string(heartbeat.Offline)
		}
	}
	page, err := projections.List(ctx, q.models, set,
		`SELECT `+seen+`, coalesce(r.status, '') AS reported_status, r.run_id AS current_run_id, r.note`+everyAgent, by.Workspace)
	return RuntimeList{page.Items, page.Page}, err
}

// Presence is an item of list_agent_presence.
type Presence struct {
	Liveness
	Lifecycle    roster.Lifecycle `json:"lifecycle_status"`
	Availability string           `json:"availability"`
	Running      int              `json:"running_count"`
	Queued       int              `json:"queued_count"`
	Capacity     int              `json:"capacity"`
	Workload     string           `json:"workload"`
	Summary      string           `json:"summary"`
}

func (p *Presence) describe() {
	if p.Availability = p.Health.Availability(); p.Lifecycle == roster.Archived {
		p.Availability = string(roster.Archived)
	}
	switch {
	case p.Running > 0:
		p.Workload = "working"
	case p.Queued > 0:
		p.Workload = "queued"
	default:
		p.Workload = "idle"
	}
	load := fmt.Sprint(p.Running)
	if p.Capacity > 0 {
		load += fmt.Sprintf("/%d", p.Capacity)
	}
	p.Summary = fmt.Sprintf("%s + %s (%s)", p.Availability, p.Workload, load)
}

// PresenceList is the result of list_agent_presence.
type PresenceList struct {
	Presence []Presence `json:"presence"`
	projections.Page
}

// Presence answers list_agent_presence.
func (q *Queries) Presence(ctx context.Context, by es.Caller, w Window) (_ PresenceList, err error) {
	var running map[id.Agent]int
	if q.runs != nil {
		if running, err = q.runs(ctx, by); err != nil {
			return PresenceList{}, err
		}
	}
	set := projections.Keyset[Presence, string]{Paging: w.Paging, Limit: w.Limit, Key: func(p Presence) string { return p.SortKey }}
	set.Finish = func(p *Presence) {
		p.grade(q.now())
		p.Running = running[p.AgentID]
		p.describe()
	}
	page, err := projections.List(ctx, q.models, set, `SELECT `+seen+`, a.lifecycle_status AS lifecycle,
		(a.profile->>'max_concurrent_tasks')::integer AS capacity,
		(SELECT count(*) FROM tickets t WHERE t.assignee = a.id AND t.assignee <> '' AND t.status IN ('open', 'backlog') AND t.workspace_id = $3) AS queued`+
		everyAgent, by.Workspace)
	return PresenceList{page.Items, page.Page}, err
}
