package memoryview

import (
	"context"
	"math"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/memory"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Record is a fact as the operator sees it.
type Record struct {
	ID           memory.FactID `json:"id"`
	Domain       memory.Domain `json:"domain"`
	Topic        string        `json:"topic"`
	Content      string        `json:"content"`
	Confidence   float64       `json:"confidence"`
	Mentions     int           `json:"mentions"`
	SupersededBy memory.FactID `json:"superseded_by,omitempty"`
	MemoryType   string        `json:"memory_type"`
	Veracity     string        `json:"veracity"`
	AgentID      id.Agent      `json:"agent_id,omitempty"`
	AgentRole    string        `json:"agent_role"`
	CreatedAt    time.Time     `json:"created_at"`
	Created      int64         `json:"-"`
}

const recordColumns = `id, domain, topic, content, confidence, mentions, superseded_by, memory_type, veracity, agent_id, agent_role, created_at, created`

// Record returns one fact.
func (q *Queries) Record(ctx context.Context, by es.Caller, key memory.FactID) (Record, error) {
	return projections.One[Record](ctx, q.models, es.NotFound("fact", key),
		`SELECT `+recordColumns+` FROM memory_facts WHERE workspace_id || '' = $1 AND id = $2`, by.Workspace, key)
}

// RecordFilter is the input of fact.list.
type RecordFilter struct {
	Domain            string `json:"domain,omitempty" max:"400"`
	IncludeSuperseded bool   `json:"include_superseded,omitempty"`
	projections.Window
}

// Records lists facts, newest first.
func (q *Queries) Records(ctx context.Context, by es.Caller, f RecordFilter) (projections.Items[Record], error) {
	set := projections.Keyset[Record, int64]{Paging: f.Paging, Limit: f.Limit, Start: math.MaxInt64, Key: func(r Record) int64 { return r.Created }}
	return projections.List(ctx, q.models, set, `SELECT `+recordColumns+` FROM memory_facts
		WHERE workspace_id = $3 AND created < $1 AND ($6 OR $4 IN (domain, domain_name)) AND ($5 OR superseded_by = '')
		ORDER BY created DESC LIMIT $2`, by.Workspace, memory.Filter(f.Domain), f.IncludeSuperseded, f.Domain == "")
}

// Change is one thing that happened to a fact.
type Change struct {
	At     time.Time     `json:"at"`
	Change string        `json:"change"`
	FactID memory.FactID `json:"fact_id"`
	// OtherFactID is the successor that the fact gained or lost.
	OtherFactID memory.FactID `json:"other_fact_id,omitempty"`
	Content     string        `json:"content"`
	Cause       string        `json:"cause,omitempty"`
	Reason      string        `json:"reason,omitempty"`
	Confidence  *float64      `json:"confidence,omitempty"`
	Actor       es.Actor      `json:"actor"`
	Position    int64         `json:"position"`
}

// ChainFilter is the input of fact.history.
type ChainFilter struct {
	ID memory.FactID `json:"id"`
	projections.Window
}

// Chain lists what happened to a fact, and to every fact that a supersession
// has ever joined to it, oldest first.
func (q *Queries) Chain(ctx context.Context, by es.Caller, f ChainFilter) (projections.Items[Change], error) {
	if _, _, err := q.FindFact(ctx, by, f.ID); err != nil {
		return projections.Items[Change]{}, err
	}
	set := projections.Keyset[Change, int64]{Paging: f.Paging, Limit: f.Limit, Key: func(c Change) int64 { return c.Position }}
	return projections.List(ctx, q.models, set, `WITH RECURSIVE chain (id) AS (
			SELECT $4::text COLLATE "C"
			UNION
			SELECT CASE WHEN fact_id = chain.id THEN other_fact_id ELSE fact_id END FROM chain
			JOIN memory_changes ON workspace_id = $3 AND other_fact_id <> '' AND (fact_id = chain.id OR other_fact_id = chain.id)
		)
		SELECT at, change, fact_id, other_fact_id, content, cause, reason, c.confidence, actor, position FROM chain
		JOIN memory_changes c ON c.fact_id = chain.id AND c.workspace_id = $3
		JOIN memory_facts f ON f.id = chain.id AND f.workspace_id || '' = $3
		WHERE position > $1 ORDER BY position LIMIT $2`, by.Workspace, f.ID)
}
