package app

import (
	"github.com/wardroom-mcp/wardroom/mcpapi/operator"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/activityview"
)

func wireAnalytics(w *wiring) {
	w.models.Add(activityview.Projection)
	w.methods.Add("audit", operator.Analysts(projections.Analysts{Models: w.models, Supervised: w.config.DatabaseURL == ""})...)
}
