package governance

import (
	"context"
	"fmt"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/credential"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/heartbeat"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Seen is the result of agent_heartbeat.
type Seen struct {
	AgentID id.Agent  `json:"agent_id"`
	Status  string    `json:"reported_status"`
	At      time.Time `json:"last_heartbeat_at"`
}

// Heartbeat stamps the time, and appends an event only if the report has changed.
func (h *Handlers) Heartbeat(ctx context.Context, by es.Caller, c heartbeat.Beat) (Seen, error) {
	if by.Run != "" && c.Run != "" && c.Run != by.Run {
		return Seen{}, credential.ErrScope.Withf("run_id is %.80q, but your run is %s", c.Run, by.Run)
	}
	if _, err := h.reports.Change(ctx, by, c.AgentID, c.Decide); err != nil {
		return Seen{}, err
	}
	now := h.kernel.Now()
	_, err := h.kernel.DB.Exec(ctx, `INSERT INTO wardroom.last_seen AS s VALUES ($1, $2, $3)
		ON CONFLICT (workspace_id, agent_id) DO UPDATE SET at = greatest(s.at, $3)`, by.Workspace, c.AgentID, now)
	if err != nil {
		return Seen{}, fmt.Errorf("stamp the heartbeat: %w", err)
	}
	return Seen{c.AgentID, c.Status, now}, nil
}
