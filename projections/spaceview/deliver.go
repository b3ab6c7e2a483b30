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
		b.Queue(`UPDATE inbox_agents SET read_through = greatest(read_through, (SELECT position FROM inbox_items WHERE id = $3 AND workspace_id = $1 LIMIT 1))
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
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.BlockerEnded) {
		kind := "unblocked"
		if e.Failed {
			kind = "blocker_failed"
		}
		queueItem(b, m, kind, e.Agent, `SELECT agent`)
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

// In the statements below, OFFSET 0 makes Postgres look each row up by its key, where it might join and scan.

// hold makes an agent the only follower of the event's ticket.
func hold(b *pgx.Batch, m es.Meta, agent id.Agent) {
	projections.QueueRow(b, projections.InTurn(m.AggregateID()), `WITH held (workspace, ticket, agent) AS (SELECT * FROM unnest($1::text[], $2::text[], $3::text[])),
		others AS (DELETE FROM inbox_followers WHERE ctid = ANY (ARRAY(SELECT found FROM held,
			LATERAL (SELECT ctid AS found FROM inbox_followers WHERE subject_id = ticket AND workspace_id = workspace AND agent_id <> agent OFFSET 0) AS f)))
		INSERT INTO inbox_followers SELECT * FROM held WHERE agent <> '' ON CONFLICT DO NOTHING`, m.Workspace, m.AggregateID(), agent)
}

// queueItem queues a statement that gives agents an item about the event's ticket.
func queueItem(b *pgx.Batch, m es.Meta, kind string, agent id.Agent, readers string) {
	projections.QueueRow(b, projections.InTurn(m.AggregateID()), `INSERT INTO inbox_items SELECT workspace, reader, position, item, kind, sender, at, NULL, ticket
		FROM unnest($1::text[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::timestamptz[], $7::text[], $8::text[], $9::text[])
			AS news (workspace, position, item, kind, sender, at, ticket, agent, actor), LATERAL (`+readers+`) AS readers (reader)`,
		m.Workspace, m.Position, id.Derive[inbox.Item](m.ID), kind, message.SenderOf(m.Actor).SenderID, m.At, m.AggregateID(), agent, m.Actor.Agent)
}

const ticketFollowers = `SELECT agent_id FROM inbox_followers WHERE subject_id = ticket AND workspace_id = workspace`

// handOver is hold, and tells the agent that had the ticket, unless it made the change.
func handOver(b *pgx.Batch, m es.Meta, to id.Agent) {
	queueItem(b, m, "reassigned_away", to, ticketFollowers+` AND agent_id NOT IN (agent, actor) OFFSET 0`)
	hold(b, m, to)
}

// tell gives an agent news of the event's ticket, unless it made the change or already has the ticket.
func tell(b *pgx.Batch, m es.Meta, agent id.Agent, kind string) {
	if agent != "" && agent != m.Actor.Agent {
		queueItem(b, m, kind, agent, `SELECT agent WHERE NOT EXISTS (`+ticketFollowers+` AND agent_id = agent OFFSET 0)`)
	}
}

// said is a batch's messages with their spaces.
const said = `unnest($1::text[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::timestamptz[], $7::text[], $8::text[], $9::text[], $10::json[], $11::json[])
		AS said (workspace, position, item, kind, sender, at, message, ticket, space, signs, names),
	LATERAL (SELECT origin <> '` + string(space.AgentDM) + `' AS open, participants FROM spaces WHERE id = space AND workspace_id = workspace OFFSET 0) AS s`

// An agent that is named twice keeps its first item.
const toMentioned = `INSERT INTO inbox_items SELECT workspace, reader, position, item, kind, sender, at, message, ticket FROM ` + said + `,
		LATERAL (SELECT DISTINCT ON (sign) agent_id
			FROM ROWS FROM (json_array_elements_text(signs), json_array_elements_text(names)) AS mentions (sign, named),
				LATERAL (SELECT agent_id FROM inbox_agents WHERE name = named AND workspace_id = workspace OFFSET 0) AS a ORDER BY sign, length(named) DESC) AS readers (reader)
	WHERE reader <> sender AND (open OR reader = ANY (participants)) ON CONFLICT DO NOTHING`

// A message that is for more than three goes to an audience. That keeps the sender, so that it is the same whoever of them writes.
const toFollowers = `WITH sent AS MATERIALIZED (
		SELECT said.*, readers, CASE WHEN cardinality(readers) > 3 THEN left(encode(sha256(convert_to(readers::text, 'UTF8')), 'base64'), 22) END AS audience
		FROM ` + said + `, LATERAL (SELECT participants || ARRAY(SELECT agent_id FROM inbox_followers
			WHERE open AND subject_id IN (space, ticket) AND workspace_id = workspace AND since < position AND agent_id <> ALL (participants) ORDER BY 1) COLLATE "default"
			OFFSET 0) AS r (readers)),
	audiences AS (
		INSERT INTO inbox_audiences SELECT DISTINCT ON (audience, workspace) workspace, audience, readers, position
		FROM sent WHERE audience IS NOT NULL ORDER BY audience, workspace, position DESC
		ON CONFLICT (id, workspace_id) DO UPDATE SET latest = greatest(inbox_audiences.latest, excluded.latest))
	INSERT INTO inbox_items SELECT workspace, recipient, position, item, kind, sender, at, message, ticket
	FROM sent, unnest(CASE WHEN audience IS NULL THEN array_remove(readers, sender) ELSE ARRAY[audience] END) AS recipient ON CONFLICT DO NOTHING`

// deliver gives a message to its space's participants and followers, to the
// agent of the ticket that it comments on, and to those whom it mentions.
func deliver(b *pgx.Batch, m es.Meta, n message.Message) {
	kind, mention, about := "message", "mention", (*string)(nil)
	first := projections.Order{As: []string{string(n.Space)}}
	then := projections.Order{After: first.As}
	switch m.Kind() {
	case ask.Events.Kind():
		kind, mention = "ask", "ask"
	case ticket.Events.Kind():
		about = new(m.AggregateID())
		then = projections.Order{After: []string{string(n.Space), *about}, As: []string{*about}}
	}
	if n.SenderType == "agent" && n.Sender != message.Server {
		projections.QueueRow(b, first, `INSERT INTO inbox_followers SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[]) ON CONFLICT DO NOTHING`,
			m.Workspace, n.Space, n.SenderID, m.Position)
	}
	item := id.Derive[inbox.Item](m.ID)
	if signs, names := roster.Mentionable(n.Content); len(signs) > 0 {
		projections.QueueRow(b, first, toMentioned, m.Workspace, m.Position, item, mention, n.SenderID, m.At, n.ID, about, n.Space, signs, names)
	}
	projections.QueueRow(b, then, toFollowers, m.Workspace, m.Position, item, kind, n.SenderID, m.At, n.ID, about, n.Space, nil, nil)
}
