package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/cmd/internal/console/crawl"
	"github.com/wardroom-mcp/wardroom/cmd/internal/demo"
)

// consolePages times each page over a large workspace, and over a tenth of it.
func consolePages(ctx context.Context, large, small *rig) error {
	size := large.options.tickets
	few, err := fillConsole(ctx, small, size/10)
	if err != nil {
		return err
	}
	many, err := fillConsole(ctx, large, size)
	if err != nil {
		return err
	}
	table := [][]string{{"CONSOLE PAGE", fmt.Sprintf("MS WITH %d TICKETS", size/10), fmt.Sprintf("MS WITH %d", size), "RATIO"}}
	for _, kind := range slices.Sorted(maps.Keys(many.pages)) {
		if few.pages[kind] == nil {
			continue // a later page of a list that only the large one has
		}
		var took [2][]time.Duration
		for range 5 * large.options.rounds {
			for i, c := range []filledConsole{few, many} {
				started := time.Now()
				if _, err := c.Page(ctx, c.pages[kind][0]); err != nil {
					return err
				}
				took[i] = append(took[i], time.Since(started))
			}
		}
		less, more := median(took[0]), median(took[1])
		table = append(table, []string{kind, fmt.Sprintf("%.1f", less), fmt.Sprintf("%.1f", more), fmt.Sprintf("%.2f", more/less)})
	}
	large.tables = append(large.tables, table)
	return nil
}

// filtered are pages that no link leads to. Every loaded ticket and message
// has the word login, only some of the demo's have gateway, and none has zebra.
var filtered = []string{
	"tickets?q=login", "tickets?q=gateway", "tickets?q=zebra", "spaces?q=login", "spaces?q=gateway", "spaces?q=zebra",
	"tickets?only=ready", "tickets?only=waiting", "tickets?assignee=-", "tickets?label=loaded", "tickets?status=open",
}

type filledConsole struct {
	*crawl.Visitor
	pages map[string][]string
}

// fillConsole plays the demo and then buries it under tickets, so that its records are the oldest.
func fillConsole(ctx context.Context, r *rig, tickets int) (c filledConsole, err error) {
	folder := r.data + "-repo"
	r.closers = append(r.closers, func() error { return os.RemoveAll(folder) })
	steps, noScript := demo.Script()
	repo, noRepo := demo.Repo(ctx, folder)
	if err := errors.Join(noScript, noRepo); err != nil {
		return c, err
	}
	if err := r.server.Call(ctx, "workspace.upsert", map[string]string{"id": "demo", "name": "demo"}, nil); err != nil {
		return c, err
	}
	if err := demo.Play(ctx, r.server.Client, "demo", repo, steps); err != nil {
		return c, err
	}
	if err := deliverDemo(ctx, r); err != nil {
		return c, err
	}
	begun := time.Now().UTC()
	// The timeline reads a second past its "until", and the load is stamped within one.
	time.Sleep(time.Second)
	if err := r.load(ctx, manyChanges(tickets/10)+manyTickets(tickets)); err != nil {
		return c, err
	}
	fmt.Fprintf(os.Stderr, "scale: loaded %d tickets in %s\n", tickets, time.Since(begun).Round(time.Second))
	if c.Visitor, err = crawl.SignIn(ctx, r.server.URL, r.server.Token); err != nil {
		return c, err
	}
	c.pages, err = c.Walk(ctx, "demo", 1, "audit?type=TicketCommentsSynced", "audit?until="+begun.Format(time.RFC3339), "memory?q=gateway", "inbox?days=30")
	if err != nil {
		return c, err
	}
	for _, page := range filtered {
		c.pages[page] = []string{"/w/demo/" + page}
	}
	return c, nil
}

// deliverDemo gives the pages of changes some real ones.
func deliverDemo(ctx context.Context, r *rig) error {
	steps, err := demo.Delivery()
	if err != nil {
		return err
	}
	if err := demo.Play(ctx, r.server.Client, "demo", "", steps); err != nil {
		return err
	}
	in := map[string]string{"workspace_id": "demo"}
	for status := (struct{ Idle bool }{}); !status.Idle; time.Sleep(100 * time.Millisecond) {
		if err := r.server.Call(ctx, "work.status", in, &status); err != nil {
			return err
		}
	}
	return r.server.Call(ctx, "work.stop", in, nil)
}

// manyChanges is SQL that opens and lands changes. All end now, so the first page has to count every one.
func manyChanges(changes int) string {
	return fmt.Sprintf(`
		WITH known AS MATERIALIZED (SELECT
			(SELECT max(position) FROM wardroom.events) AS head,
			(SELECT data FROM wardroom.events WHERE type = 'ChangeOpened' ORDER BY position LIMIT 1) AS opened)
		INSERT INTO wardroom.events
		SELECT head + n + 1, n %% 4 + 1, now(), 1, 480, 'evt_' || x,
			(ARRAY['ChangeOpened', 'ChangeLanded', 'ChangeProved', 'ChangeSettled'])[n %% 4 + 1], 'demo', 'demo/change/chg_' || lpad((n / 4)::text, 12, '0'), %s,
			CASE n %% 4 WHEN 0 THEN opened WHEN 1 THEN json_build_object('commit', md5(n::text)) ELSE '{}' END
		FROM known, generate_series(0, %d) n, left(md5('change' || n), 26) x;`, loadedMeta, 4*changes-1)
}

// manyTickets is SQL that writes ten events for each ticket, a microsecond apart: it is made, assigned, put in a
// project, moved to one of eight statuses and edited, and five messages are posted.
// The next start rebuilds the read models.
func manyTickets(tickets int) string {
	return fmt.Sprintf(`
		WITH known AS MATERIALIZED (SELECT
			(SELECT max(position) FROM wardroom.events) AS head,
			(SELECT array_agg(id ORDER BY name) FROM rm_workspaces.agents WHERE workspace_id = 'demo') AS agents,
			(SELECT array_agg(id ORDER BY name) FROM rm_workspaces.projects) AS projects,
			(SELECT data FROM wardroom.events WHERE type = 'MessagePosted' ORDER BY position LIMIT 1) AS said)
		INSERT INTO wardroom.events
		SELECT head + n + 1, CASE WHEN step < 5 THEN step + 1 ELSE 1 END, now() + n * interval '1 microsecond', 1, 480, 'evt_' || x,
			coalesce((ARRAY['TicketCreated', 'TicketAssigned', 'TicketProjectChanged', 'TicketStatusChanged', 'TicketDetailsUpdated'])[step + 1], 'MessagePosted'),
			'demo', CASE WHEN step < 5 THEN 'demo/ticket/tkt_' || lpad(ticket::text, 12, '0') ELSE 'demo/message/msg_' || x END,
			%s,
			CASE step
				WHEN 0 THEN json_build_object('title', 'Ticket ' || ticket, 'description', '%s')
				WHEN 1 THEN json_build_object('agent_id', agents[1 + ticket %% cardinality(agents)])
				WHEN 2 THEN json_build_object('project_id', projects[1 + ticket %% cardinality(projects)])
				WHEN 3 THEN json_build_object('from', 'open', 'to',
					(ARRAY['backlog', 'open', 'inProgress', 'blocked', 'inReview', 'done', 'failed', 'cancelled'])[1 + ticket %% 8])
				WHEN 4 THEN json_build_object('priority', 'high', 'labels', json_build_array('loaded'))
				ELSE (said::jsonb || jsonb_build_object('message_id', 'msg_' || x, 'content', (said->>'content') || ' Login ' || n))::json
			END
		FROM known, generate_series(0, %d) n, LATERAL (SELECT n / 10 AS ticket, n %% 10 AS step, left(md5(n::text), 26) AS x) parts;
		UPDATE wardroom.checkpoints SET position = (SELECT max(position) FROM wardroom.events) WHERE name <> 'sealer';
		UPDATE wardroom.projections SET version = 0`,
		loadedMeta, description, 10*tickets-1)
}
