package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/domain/relation"
)

const mixedAgents = 50

// team is the agents of one server, and the space in which they talk.
type team struct {
	*rig
	tokens  []string
	space   string
	tickets int

	mu     sync.Mutex
	byTool map[string][]time.Duration
}

// mixed has fifty agents work, over a long history and over a tenth of it, also from the first moment after a restart.
func mixed(ctx context.Context, large *rig) ([]comparison, error) {
	small, err := large.sibling(ctx)
	if err != nil {
		return nil, err
	}
	teams := []*team{{rig: small, tickets: large.options.tickets / 10}, {rig: large, tickets: large.options.tickets}}
	for _, t := range teams {
		if err := t.prepare(ctx); err != nil {
			return nil, err
		}
	}
	table := [][]string{{"50 AGENTS", "EVENTS", "CALLS PER SEC", "P50 MS", "P99 MS", "P99 RATIO (RANGE)"}}
	for _, restart := range []bool{false, true} {
		name, rounds := map[bool]string{false: "at work", true: "after a restart"}[restart], [2][]round{}
		for n := range large.options.rounds {
			fmt.Fprintf(os.Stderr, "mixed: %s, round %d\n", name, n+1)
			for i, t := range teams {
				s, err := t.round(ctx, restart)
				if err != nil {
					return nil, err
				}
				rounds[i] = append(rounds[i], round{sample: s})
				rounds[i][n].Ratio = s.P99 / rounds[0][n].P99
			}
		}
		for i, t := range teams {
			m := medians(rounds[i])
			table = append(table, []string{
				name, fmt.Sprint(10 * t.tickets), fmt.Sprintf("%.0f", m.Rate), fmt.Sprintf("%.1f", m.P50), fmt.Sprintf("%.1f", m.P99), ratioAndRange(rounds[i]),
			})
		}
	}
	tools := [][]string{{"TOOL", "P50 MS, SHORT", "P99 MS, SHORT", "P50 MS, LONG", "P99 MS, LONG"}}
	for _, tool := range slices.Sorted(maps.Keys(teams[0].byTool)) {
		cells := []string{tool}
		for _, t := range teams {
			s := summarise(t.byTool[tool], time.Second)
			cells = append(cells, fmt.Sprintf("%.1f", s.P50), fmt.Sprintf("%.1f", s.P99))
		}
		tools = append(tools, cells)
	}
	large.tables = append(large.tables, table, tools)
	return nil, nil
}

func (t *team) prepare(ctx context.Context) error {
	t.byTool = map[string][]time.Duration{}
	defer clear(t.byTool)
	for i := range mixedAgents {
		var made struct{ ID, Token string }
		err := t.server.Call(ctx, "agent.create", map[string]string{"name": fmt.Sprint("agent-", i)}, &made)
		if err == nil {
			err = t.server.Call(ctx, "token.create", map[string]string{"role": "agent", "workspace_id": "default", "agent_id": made.ID}, &made)
		}
		if err != nil {
			return err
		}
		t.tokens = append(t.tokens, made.Token)
	}
	var space struct{ ID string }
	if err := t.server.Call(ctx, "space.create", map[string]string{"name": "team"}, &space); err != nil {
		return err
	}
	t.space = space.ID
	// The first round makes every agent a follower of the space. The last reads the long streams, as a server that had written them would have.
	if _, err := t.round(ctx, false); err != nil {
		return err
	}
	if err := t.load(ctx, history(t.tickets)); err != nil {
		return err
	}
	_, err := t.round(ctx, false)
	return err
}

func (t *team) round(ctx context.Context, restart bool) (sample, error) {
	if restart {
		if err := t.restart(ctx); err != nil {
			return sample{}, err
		}
	}
	s, err := t.drive(ctx, inSession, t.tokens, t.options.duration, t.work)
	if err == nil {
		_, err = t.settle(ctx)
	}
	return s, err
}

// work takes one ticket from its making to its close.
func (t *team) work(c *connection, agent int) (err error) {
	call := func(tool, format string, values ...any) {
		if err == nil {
			began := time.Now()
			err = c.call(tool, fmt.Appendf(nil, format, values...))
			t.mu.Lock()
			defer t.mu.Unlock()
			t.byTool[tool] = append(t.byTool[tool], time.Since(began))
		}
	}
	word := fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, rand.N(t.tickets)))) // one old ticket and its messages have it
	call("create_ticket", `{"title":"Mend it","description":"%s"}`, description)
	call("claim_ticket", `{"wait_seconds":5}`)
	ticket := gjson.GetBytes(c.reply.Bytes(), "result.structuredContent.ticket.ticket_id").Str
	call("reserve_files", `{"patterns":["src/%d/"]}`, agent)
	call("list_tickets", `{"query":"%s"}`, word)
	call("search_messages", `{"query":"%s"}`, word)
	call("send_message", `{"space_id":"%s","content":"I have begun."}`, t.space)
	call("get_inbox", `{"limit":10}`)
	call("release_files", `{}`)
	call("close_ticket", `{"ticket_id":"%s"}`, ticket)
	return err
}

// history is SQL that writes ten events for each of some finished tickets: it is made, linked to the one before, assigned
// and done, files are reserved and released, and four messages are posted.
func history(tickets int) string {
	return fmt.Sprintf(`
		WITH known AS MATERIALIZED (SELECT
			(SELECT max(position) FROM wardroom.events) AS head,
			(SELECT array_agg(id ORDER BY name) FROM rm_workspaces.agents) AS agents,
			(SELECT max(revision) FROM wardroom.events WHERE stream = 'default/file_reservations/all') AS reserved,
			(SELECT data::jsonb FROM wardroom.events WHERE type = 'MessagePosted' LIMIT 1) AS said)
		INSERT INTO wardroom.events
		SELECT head + n + 1, CASE WHEN step < 3 THEN step + 1 WHEN step = 3 THEN number + 1 WHEN step < 6 THEN reserved + 2 * number + step - 3 ELSE 1 END,
			now(), 1, 480, 'evt_' || x,
			coalesce((ARRAY['TicketCreated', 'TicketAssigned', 'TicketStatusChanged', 'TicketRelationAdded', 'FilesReserved', 'FilesReleased'])[step + 1], 'MessagePosted'),
			'default', 'default/' || CASE WHEN step < 3 THEN 'ticket/' || ticket WHEN step = 3 THEN 'ticket_relations/%s' WHEN step < 6 THEN 'file_reservations/all' ELSE 'message/msg_' || x END,
			%s,
			CASE step
				WHEN 0 THEN json_build_object('title', 'Mend ' || word, 'description', '%s')
				WHEN 1 THEN json_build_object('agent_id', agent)
				WHEN 2 THEN json_build_object('from', 'open', 'to', 'done')
				WHEN 3 THEN json_build_object('ticket_id', ticket, 'relation', 'blocked_by', 'related_ticket_id', 'tkt_' || lpad(abs(number - 1)::text, 12, '0'))
				WHEN 4 THEN json_build_object('patterns', ARRAY[word], 'agent_id', agent, 'exclusive', true, 'expires_at', '2020-01-01T00:00:00Z')
				WHEN 5 THEN json_build_object('agent_id', agent)
				ELSE (said || jsonb_build_object('message_id', 'msg_' || x, 'sender_id', agent, 'content', 'News of ' || word))::json
			END
		FROM known, generate_series(0, %d) n, LATERAL (SELECT n / 10 AS number, n %% 10 AS step, left(md5(n::text), 26) AS x) parts,
			LATERAL (SELECT 'tkt_' || lpad(number::text, 12, '0') AS ticket, left(encode(sha256(number::text::bytea), 'hex'), 8) AS word, agents[1 + number %% cardinality(agents)] AS agent) names;
		UPDATE wardroom.checkpoints SET position = (SELECT max(position) FROM wardroom.events) WHERE name <> 'sealer';
		UPDATE wardroom.projections SET version = 0`,
		relation.Key, loadedMeta, description, 10*tickets-1)
}
