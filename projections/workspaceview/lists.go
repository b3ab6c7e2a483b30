package workspaceview

import (
	"cmp"
	"context"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Queries read the model.
type Queries struct {
	models *projections.Models
	// copyOf returns a space's working copy of a repo, or "".
	copyOf func(id.Workspace, id.Space, id.Repo) string
}

// New wires the queries.
func New(m *projections.Models, copyOf func(id.Workspace, id.Space, id.Repo) string) *Queries {
	return &Queries{m, copyOf}
}

// sorted is the key by which each of these lists is paged.
type sorted struct {
	SortKey string `json:"-"`
}

func (s sorted) key() string { return s.SortKey }

// list pages a query that ends in a WHERE clause, with the caller's workspace as $3.
func list[T interface{ key() string }](ctx context.Context, q *Queries, by es.Caller, w projections.Window, sql string, args ...any) (projections.Items[T], error) {
	set := projections.Keyset[T, string]{Paging: w.Paging, Limit: w.Limit, Key: T.key}
	return projections.List(ctx, q.models, set, sql+` AND sort_key > $1 ORDER BY sort_key LIMIT $2`, append([]any{by.Workspace}, args...)...)
}

// Workspace is an item of list_workspaces.
type Workspace struct {
	ID        id.Workspace `json:"id"`
	Name      string       `json:"name"`
	CreatedAt time.Time    `json:"created_at"`
	sorted
}

// Workspaces lists those that the caller can reach.
func (q *Queries) Workspaces(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Workspace], error) {
	return list[Workspace](ctx, q, by, w, `SELECT id, name, created_at, sort_key FROM workspaces WHERE NOT deleted AND $3 IN ('', id)
		AND ($4::text[] IS NULL OR id = ANY($4))`, by.Within)
}

// WorkspaceList is the result of list_workspaces.
type WorkspaceList struct {
	Workspaces []Workspace `json:"workspaces"`
	projections.Page
}

// ListWorkspaces answers list_workspaces.
func (q *Queries) ListWorkspaces(ctx context.Context, by es.Caller, p projections.Paging) (WorkspaceList, error) {
	page, err := q.Workspaces(ctx, by, projections.Window{Limit: 500, Paging: p})
	return WorkspaceList{page.Items, page.Page}, err
}

// Agent is an item of list_agents.
type Agent struct {
	ID        id.Agent         `json:"id"`
	Name      string           `json:"name"`
	Title     string           `json:"title"`
	Role      *roster.Role     `json:"role"`
	Lifecycle roster.Lifecycle `json:"lifecycle_status"`
	ReportsTo *id.Agent        `json:"reports_to"`
	Skills    []string         `json:"skills"`
	TeamIDs   []string         `json:"team_ids"`
	Persona   *string          `json:"persona"`
	Path      string           `json:"agent_md_path"`
	sorted
}

// Agents lists a workspace's agents by name: for an agent, those that are offered to it (roster.Agent.OfferedTo).
func (q *Queries) Agents(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Agent], error) {
	return list[Agent](ctx, q, by, w, `
		SELECT id, name, lifecycle_status AS lifecycle, sort_key,
			profile->>'title' AS title, profile->>'role' AS role, profile->>'reports_to' AS reports_to,
			profile->>'persona' AS persona, coalesce(profile->>'agent_md_path', '') AS path,
			coalesce(profile->'skills', '[]') AS skills,
			array(SELECT t.id FROM teams t WHERE t.workspace_id = $3 AND t.charter->'member_ids' ? a.id ORDER BY t.sort_key) AS team_ids
		FROM agents a WHERE workspace_id = $3
			AND (profile->>'visibility' IS DISTINCT FROM 'private' OR $4 IN ('', id, profile->>'reports_to'))`, by.Agent)
}

// AgentList is the result of list_agents.
type AgentList struct {
	Agents []Agent `json:"agents"`
	projections.Page
}

// ListAgents answers list_agents.
func (q *Queries) ListAgents(ctx context.Context, by es.Caller, w projections.Window) (AgentList, error) {
	page, err := q.Agents(ctx, by, w)
	return AgentList{page.Items, page.Page}, err
}

// Team is an item of team.list.
type Team struct {
	ID          id.Team   `json:"id"`
	Name        string    `json:"name"`
	LeaderID    *id.Agent `json:"leader_id"`
	MemberIDs   []string  `json:"member_ids"`
	Description *string   `json:"description"`
	sorted
}

// Teams lists a workspace's teams by name.
func (q *Queries) Teams(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Team], error) {
	return list[Team](ctx, q, by, w, `
		SELECT id, name, sort_key, charter->>'leader_id' AS leader_id, charter->'member_ids' AS member_ids,
			charter->>'description' AS description
		FROM teams WHERE workspace_id = $3`)
}

// Project is an item of project.list.
type Project struct {
	ID          id.Project `json:"id"`
	Name        string     `json:"name"`
	Description string     `json:"description"`
	sorted
}

// Projects lists a workspace's projects by name.
func (q *Queries) Projects(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Project], error) {
	return list[Project](ctx, q, by, w, `SELECT id, name, description, sort_key FROM projects WHERE workspace_id = $3`)
}

// Repo is an item of repo.list.
type Repo struct {
	ID   id.Repo `json:"id"`
	Name string  `json:"name"`
	Path string  `json:"path"`
	// FullName is owner/name, or empty without a remote.
	FullName string `json:"full_name"`
	Forge    string `json:"forge"`
	sorted
}

// Repos lists a workspace's repos by position, then by registration.
func (q *Queries) Repos(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Repo], error) {
	return list[Repo](ctx, q, by, w, `
		SELECT id, name, path, forge, sort_key, coalesce(nullif(owner, '') || '/' || remote_name, '') AS full_name
		FROM repos WHERE workspace_id = $3`)
}

// RepoFilter is the input of list_repos.
type RepoFilter struct {
	SpaceID        id.Space        `json:"space_id,omitempty" jsonschema:"The space whose working copies to show."`
	ConversationID id.Conversation `json:"conversation_id,omitempty"`
	Limit          int             `json:"limit,omitempty" default:"50" clamp:"1,500"`
	projections.Paging
}

// Checkout is an item of list_repos.
type Checkout struct {
	ID        id.Repo `json:"id"`
	FullName  string  `json:"full_name"`
	LocalPath *string `json:"local_path"`
	Isolated  *bool   `json:"is_isolated_copy,omitempty"`
	Branch    string  `json:"branch,omitempty"`
}

// RepoList is the result of list_repos.
type RepoList struct {
	Repos []Checkout `json:"repos"`
	projections.Page
	Note string `json:"note,omitempty"`
}

// ListRepos answers list_repos. An agent is never told where a registered checkout is.
func (q *Queries) ListRepos(ctx context.Context, by es.Caller, f RepoFilter) (RepoList, error) {
	page, err := q.Repos(ctx, by, projections.Window{Limit: f.Limit, Paging: f.Paging})
	result := RepoList{Repos: []Checkout{}, Page: page.Page}
	asAgent := by.Agent != "" || f.SpaceID != "" || f.ConversationID != ""
	if asAgent {
		result.Note = "Work only in local_path, your space's own copy. It is null until the space has one."
	}
	for _, r := range page.Items {
		item := Checkout{ID: r.ID, FullName: cmp.Or(r.FullName, r.Path), LocalPath: &r.Path}
		if asAgent {
			item = Checkout{ID: r.ID, FullName: cmp.Or(r.FullName, r.Name), Isolated: new(false)}
			if in := cmp.Or(f.SpaceID, by.Governed); in != "" {
				item.LocalPath = es.OrNull(q.copyOf(by.Workspace, in, r.ID))
				if *item.Isolated = item.LocalPath != nil; *item.Isolated {
					item.Branch = branchOf(*item.LocalPath)
				}
			}
		}
		result.Repos = append(result.Repos, item)
	}
	return result, err
}
