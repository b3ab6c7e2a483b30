package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func (c client) relate(a, relation, b string) reply {
	return c.try("ticket_relation", `{"ticket_id": $1, "relation": $2, "related_ticket_id": $3}`, a, relation, b)
}

func TestRelationsAreSeenFromBothSides(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	a, b, c, d := w.ticket("a"), w.ticket("b"), w.ticket("c"), w.ticket("d")
	for _, link := range [][3]string{
		{a, "related_to", b}, {b, "related_to", a}, {b, "blocking", a}, {d, "sub_issue_of", a}, {a, "sub_issue_of", b}, {c, "parent_of", a},
	} {
		require.Empty(t, w.relate(link[0], link[1], link[2]).Code)
	}
	list := func(of string) [][]string {
		return w.pages("list_ticket_relations", fill(`{"ticket_id": $1, "limit": 3}`, of), "relations.#.[relation,title]|@flatten")
	}
	require.Equal(t, [][]string{{"sub_issue_of", "c", "parent_of", "d", "related_to", "b"}, {"blocked_by", "b"}}, list(a))
	require.Equal(t, [][]string{{"related_to", "a", "blocking", "a"}}, list(b))

	const remove = `{"ticket_id": $1, "relation": $2, "related_ticket_id": $3, "action": "remove"}`
	w.call("ticket_relation", remove, a, "sub_issue_of", b)
	require.Equal(t, c, w.getTicket(a).S("parent_ticket_id"), "b was not the parent")
	require.True(t, w.call("ticket_relation", remove, b, "related_to", a).Get("removed").Bool())
	w.call("ticket_relation", remove, a, "blocked_by", b)
	require.Equal(t, [][]string{{}}, list(b))
	require.Equal(t, "invalid_argument", w.relate(a, "blocking", a).Code)
}

func TestRacingRelationsOnTwoNodesMakeNoLoop(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	callers := []client{w.client, w.on(w.node.join(t))}
	for round := range 20 {
		relation := []string{"blocking", "sub_issue_of"}[round%2]
		ring := make([]string, 2+round/4)
		for i := range ring {
			ring[i] = w.ticket("x")
		}
		var refusals []string
		for _, r := range race(len(ring), func(i int) reply { return callers[i%2].relate(ring[i], relation, ring[(i+1)%len(ring)]) }) {
			if r.Code != "" {
				refusals = append(refusals, r.Code)
			}
		}
		require.Equal(t, []string{"relation_loop"}, refusals)
		sides := 0
		for _, id := range ring {
			sides += len(w.call("list_ticket_relations", `{"ticket_id": $1}`, id).Strings("relations"))
		}
		require.Equal(t, 2*(len(ring)-1), sides)
	}
}

func TestDelegationIsGuardedEvenWithoutAParentArgument(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	hire := func(name string) string { return w.rpc("agent.create", `{"name": $1}`, name).S("id") }
	cy, di, ed := hire("cy"), hire("di"), hire("ed")
	// within returns the holder of a ticket, working in the ticket's space.
	within := func(ticket string) client {
		space := w.call("comment_on_ticket", `{"ticket_id": $1, "content": "start"}`, ticket).S("space_id")
		return w.as(w.getTicket(ticket).S("assignee"), space)
	}
	const to = `{"title": "Part", "assigned_agent_id": $1, "pipeline_run_id": "run", "pipeline_step_id": "step"}`
	first := w.as(w.Ada, "").call("delegate_ticket", to, w.Bo).S("ticket_id")
	second := within(first).call("delegate_ticket", to, cy).S("ticket_id")
	third := within(second).call("delegate_ticket", to, di).S("ticket_id")
	require.Equal(t, []string{second, first, "3", cy, di, "run", "step"}, w.getTicket(third).Strings(
		"[parent_ticket_id,delegation_root_ticket_id,delegation_depth,delegated_by_agent_id,assignee,pipeline_run_id,pipeline_step_id]"))
	require.Equal(t, "relation_loop", w.relate(first, "sub_issue_of", third).Code)

	w.rpc("autonomy.set", `{"agent_id": "ed", "space_id": "room", "level": "actFreely"}`)
	asCy, asDi, asAda := within(second), within(third), w.as(w.Ada, w.Space)
	before := w.node.head(t)
	asDi.refused("delegation_too_deep", "delegate_ticket", to, ed)
	require.Contains(t, asCy.refused("delegation_cycle", "delegate_ticket", to, w.Ada), "ada -> bo -> cy -> ada")
	asAda.refused("delegation_cycle", "delegate_ticket", to, w.Ada)
	asAda.refused("delegation_autonomy", "delegate_ticket", to, ed)
	asCy.refused("invalid_argument", "delegate_ticket", `{"title": " ", "assigned_agent_id": $1}`, ed)
	require.Equal(t, before, w.node.head(t))

	require.Equal(t, w.Space, w.getTicket(asAda.call("delegate_ticket", to, w.Bo).S("ticket_id")).S("space_id"))
}

func TestDelegationOutsideATicketsSpaceKeepsItsDepth(t *testing.T) {
	t.Parallel()
	n := start(t)
	for name, place := range map[string]func(*world) string{
		"no space":       func(*world) string { return "" },
		"a shared space": func(w *world) string { return w.Space },
		"the root's space": func(w *world) string {
			return w.call("comment_on_ticket", `{"ticket_id": $1, "content": "start"}`, w.ticket("Whole")).S("space_id")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := n.world(t)
			hire := func(name string) string { return w.rpc("agent.create", `{"name": $1}`, name).S("id") }
			space, cy, di, ed := place(w), hire("cy"), hire("di"), hire("ed")
			const to = `{"title": "Part", "assigned_agent_id": $1}`
			first := w.as(w.Ada, space).call("delegate_ticket", to, w.Bo).S("ticket_id")
			require.Equal(t, first, w.as(w.Bo, space).call("delegate_ticket", to, cy).S("parent_ticket_id"))
			w.as(cy, space).refused("delegation_cycle", "delegate_ticket", to, w.Ada)
			third := w.as(cy, space).call("delegate_ticket", to, di).S("ticket_id")
			w.as(di, space).refused("delegation_too_deep", "delegate_ticket", to, ed)

			w.call("close_ticket", `{"ticket_id": $1}`, third)
			require.Equal(t, "1", w.as(di, space).call("delegate_ticket", to, ed).S("delegation_depth"), "finished work still counted")
		})
	}
}

func TestATicketIsNeverTiedToADirectMessageSpace(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	private := w.directMessages(w.Ada, w.Bo)
	w.as(w.Ada, "").refused("space_private", "delegate_ticket", `{"title": "x", "assigned_agent_id": $1, "space_id": $2}`, w.Bo, private)
	id := w.as(w.Ada, private).call("delegate_ticket", `{"title": "x", "assigned_agent_id": $1}`, w.Bo).S("ticket_id")
	require.False(t, w.getTicket(id).Get("space_id").Exists())
}
