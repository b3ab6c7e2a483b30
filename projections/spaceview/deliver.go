package spaceview

import (
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/ask"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/inbox"
	"github.com/wardroom-mcp/wardroom/domain/message"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/domain/wake"
	"github.com/wardroom-mcp/wardroom/projections"
)

// inboxes are the handlers that fill the inboxes, besides deliver.
var inboxes = []projections.Handler{
	projections.On(func(b *pgx.Batch, m es.Meta, e roster.AgentHired) { name(b, m, e.AgentID, e.Name) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e roster.AgentProfileChanged) { name(b, m, e.AgentID, e.Name) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e roster.AgentRemoved) { name(b, m, e.AgentID, "") }),
	projections.On(func(b *pgx.Batch, m es.Meta, e inbox.Acknowledged) {
		b.Queue(`UPDATE inbox_agents SET read_through = greatest(read_through,
			(SELECT position FROM inbox_items WHERE id = $3 AND agent_id = $2 AND workspace_id = $1))
			WHERE agent_id = $2 AND workspace_id = $1`, m.Workspace, m.AggregateID(), e.Through)
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Assigned) {
		tell(b, m, e.Agent, "assignment")
		handOver(b, m, e.Agent)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.ClaimLapsed) {
		hold(b, m, "")
		tell(b, m, e.Agent, "claim_lapsed")
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ ticket.ClaimReleased) { hold(b, m, "") }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ ticket.Unassigned) { handOver(b, m, "") }),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Imported) { hold(b, m, e.Agent) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e wake.Requested) {
		if e.Reason == wake.Assignment && m.Kind() == ticket.Events.Kind() {
			tell(b, m, e.Agent, "assignment") // to a team's leader
		}
	}),
}

func name(b *pgx.Batch, m es.Meta, agent id.Agent, name string) {
	b.Queue(`INSERT INTO inbox_agents VALUES ($1, $2, $3) ON CONFLICT (agent_id, workspace_id) DO UPDATE SET name = $3`,
		m.Workspace, agent, strings.ToLower(name))
}

// hold makes an agent the only follower of the event's ticket.
func hold(b *pgx.Batch, m es.Meta, agent id.Agent) {
	b.Queue(`WITH others AS (DELETE FROM inbox_followers WHERE subject_id = $2 AND workspace_id = $1 AND agent_id <> $3)
		INSERT INTO inbox_followers SELECT $1, $2, $3 WHERE $3 <> '' ON CONFLICT DO NOTHING`, m.Workspace, m.AggregateID(), agent)
}

// handOver is hold, and tells the agent that had the ticket, unless it made the change.
func handOver(b *pgx.Batch, m es.Meta, to id.Agent) {
	b.Queue(`INSERT INTO inbox_items SELECT $1, agent_id, $2, $3, 'reassigned_away', $4, $5, NULL, subject_id
		FROM inbox_followers WHERE subject_id = $6 AND workspace_id = $1 AND agent_id <> $7 AND agent_id <> $8`,
		m.Workspace, m.Position, id.Derive[inbox.Item](m.ID), message.SenderOf(m.Actor).SenderID, m.At, m.AggregateID(), to, m.Actor.Agent)
	hold(b, m, to)
}

// tell gives an agent news of the event's ticket, unless it made the change or already has the ticket.
func tell(b *pgx.Batch, m es.Meta, agent id.Agent, kind string) {
	if agent == "" || agent == m.Actor.Agent {
		return
	}
	b.Queue(`INSERT INTO inbox_items SELECT $1, $2, $3, $4, $5, $6, $7, NULL, $8
		WHERE NOT EXISTS (SELECT FROM inbox_followers WHERE subject_id = $8 AND workspace_id = $1 AND agent_id = $2)`,
		m.Workspace, agent, m.Position, id.Derive[inbox.Item](m.ID), kind, message.SenderOf(m.Actor).SenderID, m.At, m.AggregateID())
}

// deliver gives a message to its space's participants and followers, to the
// agent of the ticket that it comments on, and to those whom it mentions.
func deliver(b *pgx.Batch, m es.Meta, n message.Message) {
	kind, mention, about := "message", "mention", (*string)(nil)
	switch m.Kind() {
	case ask.Events.Kind():
		kind, mention = "ask", "ask"
	case ticket.Events.Kind():
		about = new(m.AggregateID())
	}
	// An agent that is named twice keeps its first item.
	give := func(kind, readers string, more ...any) {
		b.Queue(`INSERT INTO inbox_items SELECT $1, agent_id, $2, $3, $4, $5, $6, $7, $8 FROM spaces s, `+readers+` AS readers (agent_id)
			WHERE s.id = $9 AND s.workspace_id = $1 AND agent_id <> $5 AND (origin <> $10 OR agent_id = ANY (participants)) ON CONFLICT DO NOTHING`,
			append([]any{m.Workspace, m.Position, id.Derive[inbox.Item](m.ID), kind, n.SenderID, m.At, n.ID, about, n.Space, space.AgentDM}, more...)...)
	}
	if signs, names := roster.Mentionable(n.Content); len(signs) > 0 {
		give(mention, `(SELECT DISTINCT ON (sign) agent_id FROM unnest($11::int[], $12::text[]) AS said (sign, name)
			JOIN inbox_agents a ON a.name = said.name COLLATE "C" AND workspace_id = $1 ORDER BY sign, length(a.name) DESC)`, signs, names)
	}
	give(kind, `unnest(participants || ARRAY(SELECT agent_id FROM inbox_followers
		WHERE subject_id IN ($9, $8) AND workspace_id = $1 AND agent_id <> ALL (participants)) COLLATE "default")`)
	if n.SenderType == "agent" && n.Sender != message.Server {
		b.Queue(`INSERT INTO inbox_followers VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, m.Workspace, n.Space, n.SenderID)
	}
}
