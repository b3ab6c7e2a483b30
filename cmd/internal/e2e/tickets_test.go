package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/projections"
)

var _ = addSamples(map[string]sample{
	"create_ticket": {keys: "ticket_id key title status priority provider assignee labels", args: func(w *world) string {
		return fill(`{"title": "Fix login", "priority": 2, "labels": ["bug"], "assignee": $1}`, w.Ada)
	}},
	"get_ticket": {keys: "ticket_id key title status priority provider description collaborators", args: onTicket(`{}`)},
	"list_tickets": {keys: "tickets count", filters: []string{"assignee"}, args: func(w *world) string {
		w.call("create_ticket", `{"title": "Fix login", "assignee": $1}`, w.Ada)
		return fill(`{"status": "open", "assignee": $1}`, w.Ada)
	}},
	"update_ticket":           {keys: "ticket_id status", args: onTicket(`{"status": "inProgress", "add_labels": ["bug"]}`)},
	"assign_ticket":           {keys: "ticket_id status", args: onTicket(`{"agent_id": $1, "team_id": $2}`)},
	"reassign_ticket":         {keys: "ticket_id status", args: onTicket(`{"agent_id": $1}`)},
	"add_ticket_collaborator": {keys: "ticket_id status", args: onTicket(`{"agent_id": $1, "role": "reviewer"}`)},
	"comment_on_ticket":       {keys: "ticket_id space_id status", args: onTicket(`{"content": "@ada look", "author_id": $1}`)},
	"close_ticket":            {keys: "ticket_id status", args: onTicket(`{"output": {"ok": true}}`)},
	"fail_ticket":             {keys: "ticket_id status", args: onTicket(`{"error_message": "No luck"}`)},
	"ticket_pr_link":          {keys: "ticket_id pr_external_id status", args: onTicket(`{"pr_external_id": "PR_1"}`)},
	"delegate_ticket": {keys: "ticket_id status", args: func(w *world) string {
		return fill(`{"title": "Part", "assigned_agent_id": $1, "delegated_by_agent_id": $2, "parent_ticket_id": $3, "space_id": $4}`,
			w.Bo, w.Ada, w.ticket("Whole"), w.Space)
	}},
	"ticket_relation": {keys: "ticket_id relation related_ticket_id", args: func(w *world) string {
		return fill(`{"ticket_id": $1, "relation": "blocking", "related_ticket_id": $2}`, w.ticket("A"), w.ticket("B"))
	}},
	"list_ticket_relations": {keys: "ticket_id relations", args: func(w *world) string {
		a := w.ticket("A")
		require.Empty(w.t, w.relate(a, "blocking", w.ticket("B")).Code)
		return fill(`{"ticket_id": $1}`, a)
	}},
})

// onTicket is a sample about a new ticket, in which $1 is Bo and $2 the team.
func onTicket(arguments string) func(*world) string {
	return func(w *world) string { return set(fill(arguments, w.Bo, w.Team), "ticket_id", w.ticket("Fix login")) }
}

// ticket creates a ticket and returns its id.
func (c client) ticket(title string) string {
	c.t.Helper()
	return c.call("create_ticket", `{"title": $1}`, title).S("ticket_id")
}

func (c client) getTicket(ticket string) reply {
	c.t.Helper()
	return c.call("get_ticket", `{"ticket_id": $1}`, ticket)
}

// pages returns the strings at a path, from every page of a list.
func (c client) pages(tool, arguments, path string) (all [][]string) {
	c.t.Helper()
	for page := c.call(tool, arguments); ; page = c.call(tool, set(arguments, "cursor", page.S("next_cursor"))) {
		if all = append(all, page.Strings(path)); !page.Get("has_more").Bool() {
			return all
		}
	}
}

func TestATicketFromStartToFinishAndBack(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	created := w.as(w.Ada, "").call("create_ticket", `{"title": " Fix <login> ", "description": "Steps", "priority": "high"}`)
	id := created.S("ticket_id")
	require.JSONEq(t, fill(`{"ticket_id": $1, "key": $1, "title": "Fix <login>", "status": "open", "priority": "high", "provider": "local"}`, id), created.Raw)

	refusal := w.refused("illegal_transition", "update_ticket", `{"ticket_id": $1, "status": "done", "title": "Lost"}`, id)
	require.Contains(t, refusal, "is open")
	require.Contains(t, refusal, "inProgress, blocked, cancelled")
	w.call("update_ticket", `{"ticket_id": $1, "status": "WIP", "priority": 0, "description": null, "labels": ["a", "b"], "remove_labels": ["a"]}`, id)
	for _, edit := range []string{`{"pr_external_id": "PR_1"}`, `{"pr_external_id": "PR_2"}`, `{"pr_external_id": "PR_1", "action": "unlink"}`} {
		w.call("ticket_pr_link", set(edit, "ticket_id", id))
	}
	// jsonb could not hold this number.
	const output = `{"z":1e999999,"a":"<b>"}`
	require.False(t, w.call("close_ticket", `{"ticket_id": $1, "output": `+output+`}`, id).Get("warnings").Exists())
	done := w.getTicket(id)
	require.JSONEq(t, fill(`["Fix <login>", "Steps", "done", "none", ["b"], ["PR_2"], [], $1]`, w.Ada),
		done.Get("[title,description,status,priority,labels,linked_pr_ids,collaborators,created_by]").Raw)
	require.Contains(t, done.Text, output)
	require.True(t, done.Get("started_at").Time().Before(done.Get("finished_at").Time()))

	before := w.node.head(t)
	w.call("update_ticket", done.Get("{ticket_id,title,description,status,priority,labels}").Raw)
	require.Contains(t, w.call("close_ticket", `{"ticket_id": $1, "output": {"late": 1}}`, id).S("warnings.0"), "not stored")
	w.refused("ticket_finished", "fail_ticket", `{"ticket_id": $1, "error_message": "late"}`, id)
	w.refused("ticket_finished", "assign_ticket", `{"ticket_id": $1, "team_id": $2}`, id, w.Team)
	w.refused("not_found", "close_ticket", `{"ticket_id": "tkt_none"}`)
	require.Equal(t, before, w.node.head(t))

	project := w.rpc("project.create", `{"name": "Launch"}`).S("id")
	w.rpc("ticket.update", `{"id": $1, "status": "backlog", "project_id": "launch", "description": "", "labels": []}`, id)
	require.JSONEq(t, fill(`{"status": "backlog", "description": "", "project_id": $1}`, project),
		w.rpc("ticket.show", `{"id": $1}`, id).Get("{status,description,project_id,labels,output,finished_at}").Raw)
	require.Equal(t, "not_found", w.tryRPC("ticket.update", `{"id": $1, "project_id": "none"}`, id).Code)
	w.call("fail_ticket", `{"ticket_id": $1, "error_message": "No luck"}`, id)
	require.Equal(t, "No luck", w.getTicket(id).S("error_message"))
}

func TestBadTicketArgumentsAreRefusedByName(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	for _, priority := range []string{`5`, `"soon"`, `1.5`} {
		require.Contains(t, w.refused("invalid_argument", "create_ticket", `{"title": "x", "priority": `+priority+`}`), "priority")
	}
	require.Equal(t, "medium", w.call("create_ticket", `{"title": "x", "priority": "3"}`).S("priority"))
	require.Contains(t, w.refused("invalid_argument", "list_tickets", `{"status": "later"}`), "inReview")
	require.Contains(t, w.call("create_ticket", `{"title": "x", "team_id": $1}`, w.Team).S("warnings.0"), "assign_ticket")
}

func TestTheLargestTicketFitsInAResult(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	quotes := func(n int) string { return strings.Repeat(`"`, n) }
	id := w.call("create_ticket", `{"title": $1, "description": $2}`, strings.Repeat("\x01", 500), quotes(16<<10)).S("ticket_id")
	for tool, arguments := range map[string]string{"update_ticket": `{"ticket_id": $1, "add_labels": [$2]}`, "ticket_pr_link": `{"ticket_id": $1, "pr_external_id": $2}`} {
		var last reply
		for i := 0; last.Code == "" && i < 100; i++ {
			last = w.try(tool, arguments, id, fmt.Sprint(i, quotes(60)))
		}
		require.Equal(t, "too_large", last.Code, last.Text)
	}
	w.call("fail_ticket", `{"ticket_id": $1, "error_message": $2}`, id, quotes(8<<10))
	require.Less(t, len(w.getTicket(id).Text), projections.Budget-3*1536, "collaborators and their roles take the rest")
}

func TestTicketsAreListedByLastUpdateInPages(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	a, b := w.ticket("a"), w.ticket("b")
	w.call("create_ticket", `{"title": "c", "assignee": $1}`, w.Bo)
	w.ticket("d")
	w.call("update_ticket", `{"ticket_id": $1, "status": "blocked"}`, a)
	w.call("assign_ticket", `{"ticket_id": $1, "agent_id": $2}`, b, w.Bo)
	w.call("close_ticket", `{"ticket_id": $1}`, b)
	for filter, want := range map[string][][]string{
		`{"limit": 3, "status": "", "assignee": null}`:   {{"b", "a", "d"}, {"c"}},
		`{"limit": 1, "status": "todo"}`:                 {{"d"}, {"c"}},
		fill(`{"assignee": $1}`, w.Bo):                   {{"b", "c"}},
		fill(`{"assignee": $1, "status": "done"}`, w.Bo): {{"b"}},
		`{"status": "failed"}`:                           {{}},
	} {
		require.Equal(t, want, w.pages("list_tickets", filter, "tickets.#.title"), filter)
	}
}

func TestAssigningATeamWakesItsLeaderAndAssignsNobodyElse(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	bo, id, before := w.as(w.Bo, ""), w.ticket("x"), w.node.head(t)
	bo.refused("invalid_argument", "assign_ticket", `{"ticket_id": $1}`, id)
	for range 2 {
		bo.call("assign_ticket", `{"ticket_id": $1, "team_id": $2}`, id, w.Team)
	}
	got := w.getTicket(id)
	require.False(t, got.Get("assignee").Exists())
	require.Equal(t, []string{w.Ada}, w.rpc("space.show", `{"id": $1}`, got.S("space_id")).Strings("participant_ids"))

	w.call("assign_ticket", `{"ticket_id": $1, "agent_id": $2}`, id, w.Ada)
	w.call("reassign_ticket", `{"ticket_id": $1, "agent_id": $2}`, id, w.Bo)
	require.Equal(t, []string{w.Bo, w.Team, "open"}, w.getTicket(id).Strings("[assignee,team_id,status]"))
	require.Equal(t, []string{w.Ada + " assignment " + got.S("space_id")}, w.wakes(before))

	w.rpc("ticket.update", `{"id": $1, "unassign": true}`, id)
	require.Empty(t, w.getTicket(id).Strings("[assignee,team_id]"))
	w.rpc("agent.update", `{"id": "ada", "lifecycle_status": "paused"}`)
	for _, tool := range []string{"assign_ticket", "reassign_ticket", "add_ticket_collaborator"} {
		w.refused("agent_inactive", tool, `{"ticket_id": $1, "agent_id": $2}`, id, w.Ada)
	}
	require.Contains(t, w.call("assign_ticket", `{"ticket_id": $1, "team_id": $2}`, id, w.Team).S("warnings.0"), "nobody was woken")
	require.Len(t, w.wakes(before), 1)
}

func TestRacingFirstCommentsShareOneSpace(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	ada, id := w.as(w.Ada, ""), w.ticket("Fix\nlogin")
	callers, before := []client{ada, ada.on(w.node.join(t))}, w.node.head(t)
	ada.refused("invalid_argument", "comment_on_ticket", `{"ticket_id": $1, "content": " "}`, id)
	require.Equal(t, before, w.node.head(t), "a refused comment made a space")

	replies := race(6, func(i int) reply {
		return callers[i%2].try("comment_on_ticket", `{"ticket_id": $1, "content": "@bob and @ada, not me@bo"}`, id)
	})
	space := w.getTicket(id).S("space_id")
	for _, r := range replies {
		require.Equal(t, space, r.S("space_id"), r.Text)
	}
	require.Empty(t, w.wakes(before))
	messages := w.call("get_messages", `{"space_id": $1}`, space)
	require.EqualValues(t, 6, messages.Get("count").Int())
	require.Equal(t, []string{w.Ada, "agent", "text", id}, messages.Strings("messages.0.[sender_id,sender_type,message_type,metadata.ticket_id]"))

	ada.call("add_ticket_collaborator", `{"ticket_id": $1, "agent_id": $2, "role": "reviewer"}`, id, w.Bo)
	for _, agent := range []string{w.Ada, w.Bo} {
		ada.call("add_ticket_collaborator", `{"ticket_id": $1, "agent_id": $2, "role": "assignee"}`, id, agent)
	}
	require.JSONEq(t, fill(`{"collaborators": [$1, $2]}`, w.Bo, w.Ada), w.getTicket(id).Get("{collaborators,assignee}").Raw)
	require.JSONEq(t, fill(`{$1: "reviewer", $2: "assignee"}`, w.Bo, w.Ada), w.getTicket(id).Get("collaborator_roles").Raw)
	require.JSONEq(t, fill(`["Fix login", [$1, $2]]`, w.Bo, w.Ada), w.rpc("space.show", `{"id": $1}`, space).Get("[name,participant_ids]").Raw)

	w.rpc("space.update", `{"id": $1, "archived": true}`, space)
	ada.refused("space_archived", "comment_on_ticket", `{"ticket_id": $1, "content": "late"}`, id)
}

func TestMentionsWakeUnderThePairLimit(t *testing.T) {
	t.Parallel()
	clock := newClock()
	w := start(t, clock.use).world(t)
	ada, id := w.as(w.Ada, ""), w.ticket("x")
	callers, before := []client{ada, ada.on(w.node.join(t))}, w.node.head(t)
	mention := func(c client) reply {
		return c.try("comment_on_ticket", `{"ticket_id": $1, "content": "@BO, look"}`, id)
	}
	warned := 0
	for _, r := range race(14, func(i int) reply { return mention(callers[i%2]) }) {
		require.Empty(t, r.Code, r.Text)
		warned += len(r.Strings("warnings"))
	}
	require.Equal(t, 4, warned)
	require.Len(t, w.wakes(before), 10)

	require.Equal(t, []string{w.Bo}, mention(w.client).Strings("woken_agent_ids"), "another sender has its own allowance")
	clock.advance(time.Minute)
	require.Equal(t, []string{w.Bo}, mention(ada).Strings("woken_agent_ids"))
}

func TestPlanModeTouchesOnlyTheCallersTickets(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	planning := w.rpc("space.create", `{"name": "planning"}`).S("id")
	assigned := w.call("create_ticket", `{"title": "mine", "assignee": $1}`, w.Ada).S("ticket_id")
	tied := w.call("delegate_ticket", `{"title": "here", "assigned_agent_id": $1, "space_id": $2}`, w.Bo, planning).S("ticket_id")
	other := w.ticket("theirs")
	w.rpc("space.update", `{"id": "planning", "mode": "plan"}`)
	planner := w.as(w.Ada, planning)
	for tool, arguments := range map[string]string{
		"update_ticket": `{"title": "new"}`, "comment_on_ticket": `{"content": "hm"}`, "close_ticket": `{}`, "fail_ticket": `{"error_message": "no"}`,
	} {
		planner.refused("ticket_out_of_scope", tool, set(arguments, "ticket_id", other))
	}
	planner.call("close_ticket", `{"ticket_id": $1}`, assigned)
	planner.call("close_ticket", `{"ticket_id": $1}`, tied)
}

func TestRacingLabelEditsOnTwoNodesLoseNone(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	callers := []client{w.client, w.on(w.node.join(t))}
	var old, added []string
	for i := range 24 {
		old, added = append(old, fmt.Sprint("old", i)), append(added, fmt.Sprint("new", i))
	}
	id := w.call("create_ticket", `{"title": "x", "labels": $1}`, old).S("ticket_id")
	for _, r := range race(len(old), func(i int) reply {
		return callers[i%2].try("update_ticket", `{"ticket_id": $1, "remove_labels": [$2], "add_labels": [$3]}`, id, old[i], added[i])
	}) {
		require.Empty(t, r.Code, r.Text)
	}
	require.ElementsMatch(t, added, w.getTicket(id).Strings("labels"))
}
