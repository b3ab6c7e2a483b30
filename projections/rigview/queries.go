package rigview

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/rig"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/spaceview"
)

// Queries read the model.
type Queries struct{ models *projections.Models }

// New wires the queries.
func New(m *projections.Models) *Queries { return &Queries{m} }

// Rig is an item of a list.
type Rig struct {
	ID           rig.ID       `json:"id"`
	Surface      rig.Surface  `json:"surface"`
	Engine       rig.Engine   `json:"engine,omitempty"`
	Backend      string       `json:"backend"`
	Accelerated  bool         `json:"accelerated"`
	Status       rig.Status   `json:"status"`
	Detail       string       `json:"detail,omitempty"`
	Display      string       `json:"display,omitempty"`
	SpaceID      id.Space     `json:"space_id,omitempty"`
	ControlledBy string       `json:"controlled_by,omitempty"`
	CreatedAt    time.Time    `json:"created_at"`
	WorkspaceID  id.Workspace `json:"-"`
	Owner        string       `json:"-"`
	NodeID       string       `json:"-"`
	Position     int64        `json:"-"`
}

// Filter is the input of a list of rigs.
type Filter struct {
	IncludeClosed bool `json:"include_closed,omitempty" default:"false"`
	projections.Window
}

// Items lists the rigs that the caller can reach, newest first.
func (q *Queries) Items(ctx context.Context, by es.Caller, f Filter) (projections.Items[Rig], error) {
	set := projections.Keyset[Rig, int64]{Paging: f.Paging, Limit: f.Limit, Start: math.MaxInt64, Key: func(r Rig) int64 { return r.Position }}
	unfinished := `AND status NOT IN ('closed', 'failed')`
	if f.IncludeClosed {
		unfinished = ""
	}
	return projections.List(ctx, q.models, set, `SELECT * FROM rigs WHERE workspace_id = $3 AND position < $1 `+unfinished+`
		AND (NOT $4 OR $5 IN ('', space_id) AND owner IN ('', $6)) AND `+spaceview.Readable("$3", "rigs.space_id", "$7", "$8")+`
		ORDER BY position DESC LIMIT $2`,
		by.Workspace, by.Role.Bound(), by.Space, by.Principal(), space.Oversees(by.Actor), by.Agent)
}

// List is the result of rig_list.
type List struct {
	Rigs []Rig `json:"rigs"`
	projections.Page
}

// List is Items under the tool's key.
func (q *Queries) List(ctx context.Context, by es.Caller, f Filter) (List, error) {
	items, err := q.Items(ctx, by, f)
	return List{items.Items, items.Page}, err
}

// Unfinished returns the open rigs of a node, in every workspace.
func (q *Queries) Unfinished(ctx context.Context, node string) (map[rig.ID]id.Workspace, error) {
	rows, err := projections.All[Rig](ctx, q.models, `SELECT * FROM rigs WHERE node_id = $1 AND status NOT IN ('closed', 'failed')`, node)
	found := map[rig.ID]id.Workspace{}
	for _, r := range rows {
		found[r.ID] = r.WorkspaceID
	}
	return found, err
}

// Action is an entry of a rig's log.
type Action struct {
	Sequence   int64           `json:"sequence"`
	At         time.Time       `json:"at"`
	Actor      string          `json:"actor"`
	Verb       string          `json:"verb"`
	Arguments  json.RawMessage `json:"arguments"`
	Outcome    string          `json:"outcome"`
	DurationMS int64           `json:"duration_ms"`
}

// Log is the input of rig.log.
type Log struct {
	ID rig.ID `json:"id"`
	projections.Window
}

// Actions lists what was done on a rig, in order.
func (q *Queries) Actions(ctx context.Context, by es.Caller, l Log) (projections.Items[Action], error) {
	_, err := projections.One[Rig](ctx, q.models, es.NotFound("rig", l.ID), `SELECT * FROM rigs WHERE workspace_id = $1 AND id = $2`, by.Workspace, l.ID)
	if err != nil {
		return projections.Items[Action]{}, err
	}
	set := projections.Keyset[Action, int64]{Paging: l.Paging, Limit: l.Limit, Key: func(a Action) int64 { return a.Sequence }}
	return projections.List(ctx, q.models, set, `SELECT sequence, at, actor, verb, arguments, outcome, duration_ms FROM rig_actions
		WHERE workspace_id = $3 AND rig_id = $4 AND sequence > $1 ORDER BY sequence LIMIT $2`, by.Workspace, l.ID)
}
