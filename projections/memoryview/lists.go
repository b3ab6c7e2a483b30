package memoryview

import (
	"context"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/memory"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Rule is a policy as a search or a prompt shows it.
type Rule struct {
	ID memory.PolicyID `json:"id"`
	memory.Place
	Rule string `json:"rule"`
}

// Policy is an item of list_policies.
type Policy struct {
	Rule
	RequiredRole    string `json:"required_role"`
	SourceFactCount int    `json:"source_fact_count"`
	Active          bool   `json:"active"`
	SortKey         string `json:"-"`
}

// PolicyFilter is the input of list_policies.
type PolicyFilter struct {
	Where
	projections.Window
}

// PolicyList is its result.
type PolicyList struct {
	Policies []Policy `json:"policies"`
	projections.Page
}

// Policies lists the active policies, oldest first after those of the repo.
func (q *Queries) Policies(ctx context.Context, by es.Caller, f PolicyFilter) (PolicyList, error) {
	s, err := q.sight(ctx, by, f.Where)
	if err != nil {
		return PolicyList{}, err
	}
	page, err := q.policies(ctx, s, f.Window)
	return PolicyList{page.Items, page.Page}, err
}

func (q *Queries) policies(ctx context.Context, s sight, w projections.Window) (projections.Items[Policy], error) {
	set := projections.Keyset[Policy, string]{Paging: w.Paging, Limit: w.Limit, Key: func(p Policy) string { return p.SortKey }}
	return projections.List(ctx, q.models, set, `SELECT * FROM (
			SELECT id, domain, domain_name, repo, rule, required_role, coalesce(cardinality(source_fact_ids), 0) AS source_fact_count, active,
				(repo IS DISTINCT FROM $6)::int::text || lpad(created::text, 19, '0') AS sort_key
			FROM memory_policies WHERE workspace_id = $3 AND active AND domain_name <> ALL ($4) AND ($5::text IS NULL OR $5 IN (domain, domain_name))
		) AS p WHERE sort_key > $1 ORDER BY sort_key LIMIT $2`, s.workspace, s.hidden, s.only, s.repo)
}

// DomainFilter is the input of list_memory_domains.
type DomainFilter struct {
	Repo string `json:"repo,omitempty" max:"400" jsonschema:"Id or owner/name. Leaves out other repos' domains."`
	projections.Window
}

// Domain is an item of list_memory_domains.
type Domain struct {
	Slug        string  `json:"slug"`
	Name        string  `json:"name"`
	Repo        *string `json:"repo"`
	Label       string  `json:"label"`
	Description string  `json:"description"`
	FactCount   int     `json:"fact_count"`
	PolicyCount int     `json:"policy_count"`
	SortKey     string  `json:"-"`
}

// DomainList is the result of list_memory_domains.
type DomainList struct {
	Domains []Domain `json:"domains"`
	projections.Page
}

// Domains lists the domains that the caller may read.
func (q *Queries) Domains(ctx context.Context, by es.Caller, f DomainFilter) (DomainList, error) {
	s, err := q.sight(ctx, by, Where{Repo: f.Repo})
	if err != nil {
		return DomainList{}, err
	}
	set := projections.Keyset[Domain, string]{Paging: f.Paging, Limit: f.Limit, Key: func(d Domain) string { return d.SortKey }}
	page, err := projections.List(ctx, q.models, set, `SELECT d.*,
			(SELECT count(*) FROM memory_facts WHERE domain = slug AND workspace_id = $3 AND superseded_by = '') AS fact_count,
			(SELECT count(*) FROM memory_policies WHERE domain = slug AND workspace_id = $3 AND active) AS policy_count
		FROM (
			SELECT slug, name, repo, label, description, (repo IS DISTINCT FROM $5)::int::text || slug AS sort_key FROM memory_domains
			WHERE workspace_id = $3 AND name <> ALL ($4) AND ($5 = '' OR repo IS NULL OR repo = $5)
		) AS d WHERE sort_key > $1 ORDER BY sort_key LIMIT $2`, by.Workspace, s.hidden, s.repo)
	return DomainList{page.Items, page.Page}, err
}

// ConflictFilter is the input of list_memory_conflicts.
type ConflictFilter struct {
	UnresolvedOnly bool `json:"unresolved_only,omitempty" default:"false"`
	projections.Window
}

// Conflict is an item of list_memory_conflicts. It quotes the start of each
// fact, since no tool reads a fact by id.
type Conflict struct {
	ID          memory.ConflictID `json:"id"`
	FactA       memory.FactID     `json:"fact_a"`
	FactB       memory.FactID     `json:"fact_b"`
	Type        string            `json:"type"`
	Resolution  *string           `json:"resolution"`
	WinningFact *string           `json:"winning_fact"`
	ContentA    string            `json:"content_a"`
	ContentB    string            `json:"content_b"`
	SortKey     string            `json:"-"`
}

// ConflictList is the result of list_memory_conflicts.
type ConflictList struct {
	Conflicts []Conflict `json:"conflicts"`
	projections.Page
}

// Conflicts lists conflicts, newest first.
func (q *Queries) Conflicts(ctx context.Context, by es.Caller, f ConflictFilter) (ConflictList, error) {
	s, err := q.sight(ctx, by, Where{})
	if err != nil {
		return ConflictList{}, err
	}
	set := projections.Keyset[Conflict, string]{Paging: f.Paging, Limit: f.Limit, Start: "~", Key: func(c Conflict) string { return c.SortKey }}
	page, err := projections.List(ctx, q.models, set, `
		SELECT c.id, fact_a, fact_b, type, resolution, winning_fact, left(a.content, 300) AS content_a, left(b.content, 300) AS content_b, sort_key
		FROM memory_conflicts c
		JOIN memory_facts a ON a.id = fact_a AND a.workspace_id || '' = $3 AND a.domain_name <> ALL ($4)
		JOIN memory_facts b ON b.id = fact_b AND b.workspace_id || '' = $3 AND b.domain_name <> ALL ($4)
		WHERE c.workspace_id = $3 AND sort_key < $1 AND (resolution IS NULL OR NOT $5) ORDER BY sort_key DESC LIMIT $2`,
		by.Workspace, s.hidden, f.UnresolvedOnly)
	return ConflictList{page.Items, page.Page}, err
}

// Grant is a grant that the operator has set.
type Grant struct {
	DomainName string `json:"domain_name"`
	Role       string `json:"role"`
	Access     string `json:"access"`
}

// Grants lists them.
func (q *Queries) Grants(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Grant], error) {
	set := projections.Keyset[Grant, string]{Paging: w.Paging, Limit: w.Limit, Key: func(g Grant) string { return g.DomainName + " " + g.Role }}
	return projections.List(ctx, q.models, set, `SELECT domain_name, role, access FROM memory_grants
		WHERE workspace_id = $3 AND domain_name || ' ' || role > $1 ORDER BY domain_name, role LIMIT $2`, by.Workspace)
}

// Belief is what the last harmonisation found several facts to say.
type Belief struct {
	Topic      string          `json:"topic"`
	Content    string          `json:"content"`
	Confidence float64         `json:"confidence"`
	FactIDs    []memory.FactID `json:"fact_ids"`
	AgentIDs   []id.Agent      `json:"agent_ids"`
	Number     int64           `json:"-"`
}

// Beliefs lists them.
func (q *Queries) Beliefs(ctx context.Context, by es.Caller, w projections.Window) (projections.Items[Belief], error) {
	set := projections.Keyset[Belief, int64]{Paging: w.Paging, Limit: w.Limit, Key: func(b Belief) int64 { return b.Number }}
	return projections.List(ctx, q.models, set, `SELECT topic, content, b.confidence, fact_ids, agent_ids, number
		FROM memory_beliefs b JOIN memory_facts f ON f.id = fact_ids[1] AND f.workspace_id = $3
		WHERE b.workspace_id = $3 AND number > $1 ORDER BY number LIMIT $2`, by.Workspace)
}
