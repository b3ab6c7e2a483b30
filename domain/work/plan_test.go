package work_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/estest"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/domain/work"
)

func TestTicketsGoInOrderToWorkersWithRoom(t *testing.T) {
	p := work.Plan{Workers: []work.Worker{{Agent: "ada", Free: 1}, {Agent: "bo", Free: 3}}, Repos: []id.Repo{"app"}, Room: 3}
	for _, ready := range []work.Ready{
		{Ticket: "any"}, {Ticket: "hers", Assignee: "ada"}, {Ticket: "hers too", Assignee: "ada"}, {Ticket: "a stranger's", Assignee: "cy"},
		{Ticket: "parent", Children: []ticket.Status{ticket.Done}}, {Ticket: "next"}, {Ticket: "past the room"},
	} {
		p.Offer(ready)
	}
	require.Equal(t, []work.Assignment{{Ticket: "any", Agent: "bo", Repo: "app"}, {Ticket: "hers", Agent: "ada", Repo: "app"}, {Ticket: "next", Agent: "bo", Repo: "app"}}, p.Take)
	require.Equal(t, []id.Ticket{"parent"}, p.Close)
	require.Len(t, p.Skipped, 1)
	require.Equal(t, 2, p.Waiting)
	require.True(t, p.Full())
}

func TestAStartWhileWorkRunsKeepsItsBudgetCounting(t *testing.T) {
	running := work.Started{ID: "first", Review: true, MaxAttempts: 3, BudgetCents: 500}
	h := estest.Given(work.Events).When(work.Start{ID: "first", BudgetCents: new(500)}.Decide).Then(t, running)
	running.Label = "ui"
	h = h.When(work.Start{ID: "second", Label: new(" ui ")}.Decide).Then(t, running)
	h.When(work.Stop).Then(t, work.Stopped{}).When(work.Start{ID: "third"}.Decide).Then(t, work.Started{ID: "third", Review: true, MaxAttempts: 3})
}

func TestWorkersDoNotRunFarAheadOfTheQueue(t *testing.T) {
	room := func(last change.Summary) int {
		open := slices.Repeat([]change.Summary{{Status: change.InQueue}}, work.MaxAhead-1)
		room, writing := work.Load(8, append(open, change.Summary{Status: change.Draft, AuthorID: "ada"}, last))
		require.Equal(t, map[id.Agent]int{"ada": 1}, writing)
		return room
	}
	require.Zero(t, room(change.Summary{Status: change.Checking}))
	for _, waitsForPerson := range []change.Summary{{Status: change.Ready}, {Status: change.InQueue, Proposed: true}} {
		require.Equal(t, 7, room(waitsForPerson))
	}
}
