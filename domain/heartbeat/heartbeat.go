// Package heartbeat is what an agent last reported about itself. The log holds
// only changes; when an agent was last seen is kept beside it.
package heartbeat

import (
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Events is the catalog of a Report. Its streams are keyed by agent.
var Events = es.NewCatalog[Report]("heartbeat", Changed{})

// Event is an event of a Report.
type Event = es.Event[Report]

// Report is an agent's own account of itself.
type Report struct {
	Status string `json:"status,omitempty" audit:"keep" enum:"alive,idle,stuck" default:"alive"`
	Run    id.Run `json:"run_id,omitempty"`
	Note   string `json:"note,omitempty" max:"2048"`
}

// Changed holds the whole new report.
type Changed struct{ Report }

func (Changed) EventType() string            { return "AgentReportChanged" }
func (e Changed) Apply(r *Report, _ es.Meta) { *r = e.Report }

// Beat replaces an agent's report.
type Beat struct {
	AgentID id.Agent `json:"agent_id" as:"actor"`
	Report
}

func (c Beat) Decide(r Report) ([]Event, error) {
	if r == c.Report {
		return nil, nil
	}
	return []Event{Changed{c.Report}}, nil
}

// Health follows from the age of the last heartbeat.
type Health string

// The grades of health.
const (
	Online       Health = "online"
	RecentlyLost Health = "recentlyLost"
	Offline      Health = "offline"
	AboutToGC    Health = "aboutToGc"
)

const day = 24 * time.Hour

// HealthAt grades a heartbeat. From an age of seven days it is no longer kept,
// and the agent counts as one that never reported.
func HealthAt(now time.Time, last *time.Time) (health Health, kept bool) {
	if last == nil {
		return Offline, false
	}
	switch age := now.Sub(*last); {
	case age < time.Minute:
		return Online, true
	case age <= 5*time.Minute:
		return RecentlyLost, true
	case age < 6*day:
		return Offline, true
	case age < 7*day:
		return AboutToGC, true
	}
	return Offline, false
}

// Availability is health as somebody who hands out work sees it.
func (h Health) Availability() string {
	switch h {
	case Online:
		return "online"
	case RecentlyLost:
		return "unstable"
	}
	return "offline"
}
