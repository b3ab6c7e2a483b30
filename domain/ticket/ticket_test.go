package ticket

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/estest"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/policy"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/domain/space"
	"github.com/wardroom-mcp/wardroom/domain/wake"
)

var (
	none = estest.Given(Events)
	open = none.And(Created{Title: "Fix login", Labels: []string{"a", "b"}})
	home = Ticket{ID: estest.ID}.Home()
)

func in(s Status) estest.History[Ticket] { return open.And(StatusChanged{Open, s}) }

func TestCreate(t *testing.T) {
	none.When(Create{Title: " Fix ", Priority: 2, Assignee: "ada", Labels: []string{"x", "", " x"}}.Decide).
		Then(t, Created{Title: "Fix", Priority: 2, Labels: []string{"x"}}, Assigned{Agent: "ada"})
	none.When(Create{Title: " \n"}.Decide).ThenError(t, es.ErrInvalid, "title")
	none.When(Create{Title: "x", Description: strings.Repeat(`"`, 20<<10)}.Decide).ThenError(t, es.ErrTooLarge, "description")
}

func TestWorkflow(t *testing.T) {
	legal := map[Status]string{
		Backlog:    "open cancelled",
		Open:       "inProgress blocked cancelled",
		InProgress: "blocked inReview done failed cancelled",
		Blocked:    "inProgress cancelled",
		InReview:   "inProgress done failed cancelled",
	}
	for _, from := range Statuses {
		next := strings.Fields(legal[from])
		for _, to := range Statuses {
			move := Update{Changes: Changes{Status: to}}
			switch {
			case from == to:
				in(from).When(move.Decide).ThenNothing(t)
			case slices.Contains(next, string(to)):
				events, err := move.Decide(in(from).State(t))
				require.NoError(t, err)
				require.Equal(t, to, in(from).And(events...).State(t).Status)
			case len(next) == 0:
				in(from).When(move.Decide).ThenError(t, ErrFinished, "is "+string(from))
			default:
				in(from).When(move.Decide).ThenError(t, ErrMove, "is "+string(from), strings.Join(next, ", "))
			}
		}
	}
}

func TestMovesRecordTheirMilestone(t *testing.T) {
	to := func(s Status) Update { return Update{Changes: Changes{Status: s}} }
	started := open.When(to(InProgress).Decide).Then(t, StatusChanged{Open, InProgress}, Started{})
	started.When(to(Blocked).Decide).Then(t, StatusChanged{InProgress, Blocked})
	started.When(to(Done).Decide).Then(t, StatusChanged{InProgress, Done}, Completed{})
	started.When(to(WasCancelled).Decide).Then(t, StatusChanged{InProgress, WasCancelled}, Cancelled{})
	started.When(to(HasFailed).Decide).Then(t, StatusChanged{InProgress, HasFailed}, Failed{"Marked as failed, with no reason given."})
}

func TestUpdate(t *testing.T) {
	update := func(c Changes) func(Ticket) ([]Event, error) { return Update{Changes: c}.Decide }

	open.When(update(Changes{Title: "Fix login", Description: new(""), Labels: []string{"b", "a"}})).ThenNothing(t)
	open.When(update(Changes{Title: "New", Status: Done})).ThenError(t, ErrMove)
	in(Done).When(update(Changes{Title: "New", Priority: new(Priority(1))})).
		Then(t, DetailsUpdated{Title: new("New"), Priority: new(Priority(1))})
	open.When(update(Changes{RemoveLabels: []string{"a", "b"}, AddLabels: []string{"c", "", "b"}})).
		Then(t, DetailsUpdated{Labels: &[]string{"c", "b"}})
	cleared := open.When(update(Changes{Labels: []string{}})).Then(t, DetailsUpdated{Labels: &[]string{}})
	require.Empty(t, cleared.State(t).Labels)
	open.When(update(Changes{AddLabels: []string{strings.Repeat("x", maxLabels)}})).ThenError(t, es.ErrTooLarge, "labels")
}

func TestOverride(t *testing.T) {
	failed := in(HasFailed).And(Failed{"boom"}, Assigned{"ada", "core"})
	c := Override{Changes: Changes{Status: Open}, Project: new(id.Project("prj")), Unassign: true}
	reopened := failed.When(c.Decide).Then(t, StatusChanged{HasFailed, Open}, ProjectChanged{"prj"}, Unassigned{})
	reopened.When(c.Decide).ThenNothing(t)
	require.Empty(t, reopened.State(t).Outcome)
}

func TestFinish(t *testing.T) {
	output := json.RawMessage(`{"ok":true}`)
	done := open.When(Close{Output: output}.Decide).Then(t, StatusChanged{Open, Done}, Completed{output})
	done.When(Close{}.Decide).ThenNothing(t)
	done.When(Fail{ErrorMessage: "late"}.Decide).ThenError(t, ErrFinished, "is done")

	failed := in(Backlog).When(Fail{ErrorMessage: "boom"}.Decide).Then(t, StatusChanged{Backlog, HasFailed}, Failed{"boom"})
	failed.When(Fail{ErrorMessage: "again"}.Decide).ThenNothing(t)
	failed.When(Close{}.Decide).ThenError(t, ErrFinished, "is failed")
	open.When(Fail{ErrorMessage: " "}.Decide).ThenError(t, es.ErrInvalid, "error_message")
}

func TestAssign(t *testing.T) {
	open.When(Assign{}.Decide).ThenError(t, es.ErrInvalid, "agent_id")
	in(Done).When(Assign{AgentID: "ada"}.Decide).ThenError(t, ErrFinished)
	held := open.When(Assign{AgentID: "ada"}.Decide).Then(t, Assigned{Agent: "ada"})
	held.When(Assign{TeamID: "leaderless"}.Decide).Then(t, Assigned{"ada", "leaderless"})

	toTeam := Assign{TeamID: "core", Leader: "cy"}
	shared := held.When(toTeam.Decide).Then(t, SpaceAttached{home}, Assigned{"ada", "core"}, wake.In[Ticket]{Requested: wake.Requested{
		Agent: "cy", Space: home, Conversation: space.Standing(home), Reason: wake.Assignment, Ticket: estest.ID, Team: "core",
	}})
	shared.When(toTeam.Decide).ThenNothing(t)
	shared.When(Assign{AgentID: "bo", TeamID: "core", Leader: "cy"}.Decide).Then(t, Assigned{"bo", "core"})

	shared.When(Reassign{AgentID: "bo"}.Decide).Then(t, Reassigned{"ada", "bo"}, Assigned{"bo", "core"})
	shared.When(Reassign{AgentID: "ada"}.Decide).ThenNothing(t)
	in(Done).When(Reassign{AgentID: "bo"}.Decide).ThenError(t, ErrFinished)
}

func TestALeaderCannotLiftItsOwnBound(t *testing.T) {
	core := roster.Team{ID: "core"}
	core.Leader, core.Members = "cy", []id.Agent{"ada", "bo", "cy"}
	var state Ticket
	do := func(by id.Agent, decide func(Ticket) ([]Event, error)) (wakes int) {
		events, err := decide(state)
		require.NoError(t, err)
		for _, e := range events {
			e.Apply(&state, es.Meta{Actor: es.Actor{Agent: by}})
			if _, ok := e.(wake.In[Ticket]); ok {
				wakes++
			}
		}
		return wakes
	}
	toCore := func(by id.Agent) int { return do(by, Assign{TeamID: "core", Leader: "cy", By: by}.Decide) }
	settle := func() int { return do("cy", RecordActivity{Outcome: "no_action", Team: core}.Decide) }
	report := Report{MemberReported{Member: "ada"}, core}.Decide
	unassign := func(Ticket) ([]Event, error) { return []Event{Unassigned{}}, nil }
	for name, turn := range map[string]func(member id.Agent) int{
		"assign":   func(m id.Agent) int { return do("cy", Assign{AgentID: m, By: "cy"}.Decide) + do("", report) },
		"reassign": func(m id.Agent) int { return do("cy", Reassign{AgentID: m}.Decide) + do("", report) },
		"settle":   func(id.Agent) int { return settle() + toCore("cy") },
		"unassign": func(id.Agent) int { return do("cy", unassign) + toCore("cy") },
	} {
		state = open.State(t)
		wakes := toCore("")
		for i := range 2 * maxLeaderWakes {
			wakes += turn(core.Members[i%2])
		}
		require.Equal(t, maxLeaderWakes, wakes, name)
		require.Equal(t, []int{1, 0, 1}, []int{toCore(""), toCore(""), do("", report)}, "a person starts it afresh")
		require.Equal(t, []int{0, 0, 1, 1}, []int{settle(), do("", report), toCore(""), do("", report)}, "also after no_action")
	}
	state.Routing.Wakes = maxLeaderWakes
	require.Equal(t, 1, do("cy", Assign{TeamID: "other", Leader: "di", By: "cy"}.Decide))
	require.Zero(t, state.Routing.Wakes)
}

func TestCollaboratorKeepsItsFirstRole(t *testing.T) {
	open.When(AddCollaborator{AgentID: "bo", Role: "reviewer"}.Decide).Then(t, SpaceAttached{home}, CollaboratorAdded{"bo", "reviewer"}).
		When(AddCollaborator{AgentID: "bo", Role: "assignee"}.Decide).ThenNothing(t)
}

func TestListsAreBounded(t *testing.T) {
	full := open
	for i := range 300 {
		name := fmt.Sprintf("%016d", i)
		full = full.And(CollaboratorAdded{Agent: id.Agent(name)}, PRLinked{name})
	}
	full.When(AddCollaborator{AgentID: "bo"}.Decide).ThenError(t, es.ErrTooLarge, "collaborators")
	full.When(LinkPR{PR: "PR_1"}.Decide).ThenError(t, es.ErrTooLarge, "unlink")
}

func TestComment(t *testing.T) {
	open.When(Comment{Content: " "}.Decide).ThenError(t, es.ErrInvalid, "content")
	open.And(SpaceAttached{"spc_1"}).When(Comment{Content: "@bo look", Message: "m", Wake: []id.Agent{"bo"}}.Decide).
		Then(t, Commented{"m", estest.ID, "spc_1", "@bo look"}, wake.In[Ticket]{Requested: wake.Requested{
			Agent: "bo", Space: "spc_1", Conversation: "cnv_1", Reason: wake.UserMessage, Message: "m", Ticket: estest.ID,
		}})
}

func TestAnyTitleCanNameASpace(t *testing.T) {
	for title, name := range map[string]string{"Fix\r\n\tlogin": "Fix login", "\x01": "tkt_1"} {
		estest.Given(space.Events).When(Ticket{ID: "tkt_1", Title: title}.NewHome().Decide).
			Then(t, space.Created{Name: name, Mode: policy.Chat, Origin: space.BySystem, Ticket: "tkt_1"})
	}
}

func TestLinkPR(t *testing.T) {
	link, unlink := LinkPR{PR: "PR_1"}, LinkPR{PR: "PR_1", Action: "unlink"}
	linked := open.When(link.Decide).Then(t, PRLinked{"PR_1"})
	linked.When(link.Decide).ThenNothing(t)
	linked.When(unlink.Decide).Then(t, PRUnlinked{"PR_1"}).When(unlink.Decide).ThenNothing(t)
}

func TestDelegateCopiesTheAncestry(t *testing.T) {
	none.When(Delegate{ID: "new", Title: "x", From: "ada", To: "bo", SpaceID: "spc_1"}.Decide).Then(t, Created{Title: "x"},
		Delegated{Delegation{By: "ada", Root: "new", Depth: 1, Chain: []id.Agent{"ada"}}}, SpaceAttached{"spc_1"}, Assigned{Agent: "bo"})

	parent := Ticket{ID: "parent", Assignee: "bo", Delegation: Delegation{Root: "root", Depth: 1, Chain: []id.Agent{"ada"}}}
	none.When(Delegate{ID: "new", Title: "x", From: "cy", To: "di", Parent: parent}.Decide).Then(t, Created{Title: "x"},
		Delegated{Delegation{By: "cy", Parent: "parent", Root: "root", Depth: 2, Chain: []id.Agent{"ada", "bo", "cy"}}}, Assigned{Agent: "di"})
}

func TestPlanModeAcceptsOnlyTheCallersTicket(t *testing.T) {
	planner := es.Caller{Actor: es.Actor{Agent: "ada"}, Space: "spc_1", Mode: "plan"}
	require.NoError(t, Ticket{Assignee: "ada"}.Accepts(planner))
	require.NoError(t, Ticket{Space: "spc_1"}.Accepts(planner))
	require.NoError(t, Ticket{}.Accepts(es.Caller{Mode: "review"}))
	require.ErrorIs(t, Ticket{Assignee: "bo", Space: "spc_2"}.Accepts(planner), ErrNotOwn)
	require.ErrorIs(t, Ticket{}.Accepts(es.Caller{Mode: "plan"}), ErrNotOwn)
}

func TestSpellings(t *testing.T) {
	for raw, want := range map[string]Changes{
		`{"status":"In-Progress","priority":"High"}`: {Status: InProgress, Priority: new(Priority(2))},
		`{"status":"to do","priority":4.0}`:          {Status: Open, Priority: new(Priority(4))},
		`{"status":"CANCELED","priority":0}`:         {Status: WasCancelled, Priority: new(Priority(0))},
	} {
		var got Changes
		require.NoError(t, json.Unmarshal([]byte(raw), &got))
		require.Equal(t, want, got)
	}
	for _, raw := range []string{`5`, `-1`, `1.5`, `"soon"`, `true`, `[]`} {
		require.ErrorContains(t, json.Unmarshal([]byte(raw), new(Priority)), "4 (low)", raw)
		require.ErrorContains(t, json.Unmarshal([]byte(raw), new(Status)), "inProgress", raw)
	}
}
