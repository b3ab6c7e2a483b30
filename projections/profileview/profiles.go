// Package profileview is the read model of runtime profiles.
package profileview

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/profile"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Projection fills the read model.
var Projection = projections.New("profiles", projections.Version(1),
	projections.On(save),
	projections.On(func(b *pgx.Batch, m es.Meta, e profile.Changed) { save(b, m, profile.Created(e)) }),
)

func save(b *pgx.Batch, m es.Meta, e profile.Created) {
	b.Queue(`INSERT INTO runtime_profiles VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
		ON CONFLICT (workspace_id, id) DO UPDATE SET name = $3, family = $4, command = $5, fixed_args = $6, description = $7,
			read_paths = $8, write_paths = $9, env_names = $10`,
		m.Workspace, e.ID, e.Name, e.Family, e.Command, e.FixedArgs, e.Description, e.ReadPaths, e.WritePaths, e.EnvNames)
}

// Queries read the model.
type Queries struct{ models *projections.Models }

// New wires the queries.
func New(m *projections.Models) *Queries { return &Queries{m} }

// Item is a profile in a list.
type Item struct {
	profile.Profile
	SortKey string `json:"-"`
}

// Profiles lists whole profiles by name, for the operator.
func (q *Queries) Profiles(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Item], error) {
	return q.list(ctx, by, w, `, read_paths, write_paths, env_names`)
}

// List is the result of list_runtime_profiles.
type List struct {
	Profiles []Item `json:"runtime_profiles"`
	projections.Page
}

// Recipes answers list_runtime_profiles, which leaves out each profile's Access.
func (q *Queries) Recipes(ctx context.Context, by es.Caller, w projections.Window) (List, error) {
	page, err := q.list(ctx, by, w, ``)
	return List{page.Items, page.Page}, err
}

func (q *Queries) list(ctx context.Context, by es.Caller, w projections.Window, further string) (projections.Items[Item], error) {
	set := projections.Keyset[Item, string]{Paging: w.Paging, Limit: w.Limit, Key: func(i Item) string { return i.SortKey }}
	return projections.List(ctx, q.models, set, `SELECT id, name, family, command, fixed_args, description, sort_key`+further+`
		FROM runtime_profiles WHERE workspace_id = $3 AND sort_key > $1 ORDER BY sort_key LIMIT $2`, by.Workspace)
}

// Named finds a profile by id or name.
func (q *Queries) Named(ctx context.Context, by es.Caller, name string) (id.RuntimeProfile, error) {
	return projections.Named[id.RuntimeProfile](ctx, q.models, "runtime profile", name,
		`SELECT id FROM runtime_profiles WHERE workspace_id = $2 AND (id = $1 OR lower(name) = lower($1))`, by.Workspace)
}
