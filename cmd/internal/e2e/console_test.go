package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const consoleArmed = "[data-marked=armed]"

func TestTheInboxAnswersWhatWaits(t *testing.T) {
	t.Parallel()
	w := start(t, confirming, runtimeModel(t,
		func(w http.ResponseWriter, _ gjson.Result) {
			runtimeSays(w, "tool_calls", "ask_user", fill(`{"questions": [{"question": $1, "options": [$1]}]}`, "Which? "+scriptText))
		},
		func(w http.ResponseWriter, request gjson.Result) {
			runtimeSays(w, "stop", "", request.Get("messages.@reverse.0.content").Str)
		},
	)).world(t)
	ada := w.as(w.Ada, "")
	ada.refused("no_approver", "create_ticket", `{"title": "Nobody watches"}`)
	b := w.console()
	b.shows("main", "Nothing waits for you")
	b.eval(`window.neverReloaded = true`)
	create := func(title string) func() reply {
		return later(func() reply { return ada.try("create_ticket", `{"title": $1}`, title) })
	}

	approved := create("Pay \u202eme")
	b.shows(consoleArmed, `Pay \u202eme`)
	require.Equal(t, "(1) Inbox · Wardroom", b.eval(`document.title`).Str)
	b.press("a")
	require.Empty(t, approved().Code)
	b.until(`document.title === 'Inbox · Wardroom'`)

	rejected := create("Unwanted")
	b.shows(consoleArmed, "Unwanted")
	b.press("r")
	require.Equal(t, "confirmation_rejected", rejected().Code)
	require.Equal(t, []string{"Pay \u202eme"}, w.call("list_tickets", `{}`).Strings("tickets.#.title"))

	// The arguments are too large for a list, and a key that comes as the item appears misses it.
	b.eval(`document.addEventListener('refreshed', () => document.querySelector('[data-marked=new]')?.dispatchEvent(new KeyboardEvent('keydown', {key: 'r', bubbles: true})))`)
	large := later(func() reply {
		return ada.try("create_ticket", `{"title": "Long", "description": $1}`, strings.Repeat("word ", 6000)+"the very end")
	})
	b.shows(consoleArmed, "the very end")
	b.click("[name=remember]")
	b.press("a")
	require.Empty(t, large().Code)
	ada.call("create_ticket", `{"title": "Remembered"}`)
	require.NotEmpty(t, w.rpc("confirmation.remembered", `{}`).S("items.0.until"))

	w.post("@bo decide")
	b.shows(consoleArmed, "Which? "+scriptText)
	b.press("a", "Blue", keyEnter)
	require.Contains(t, w.completedRun(1).S("last_message"), "Blue")

	plan := ada.call("submit_plan", `{"space_id": $1, "goal": "Ship", "nodes": [{"key": "a", "title": "Build"}, {"key": "b", "title": "Test", "dependsOn": ["a"]}]}`, w.Space).S("plan_id")
	b.shows(consoleArmed, "Ship")
	require.Equal(t, `[2,1]`, b.eval(`['.node', '.edge'].map((part) => document.querySelectorAll('svg ' + part).length)`).Raw)
	b.press("a")
	w.awaitAll("PlanApproved", 1)
	require.Equal(t, "approved", w.rpc("plan.show", `{"id": $1}`, plan).S("status"))

	// The mark goes on to the next item, and not back to one that was passed over.
	for _, title := range []string{"One", "Two", "Three"} {
		w.rpc("tool.call", `{"name": "create_approval", "arguments": {"title": $1, "kind": "custom"}}`, title)
	}
	b.until(`document.querySelectorAll('[data-item]').length === 3`)
	titles := strings.Split(b.text("[data-item] h2"), "\n")
	require.Equal(t, "armed", b.eval(`((item) => (mark(undefined), mark(item, false), item.focus(), item.dataset.marked))(document.querySelector('[data-item]'))`).Str,
		"an item that has only just got the mark is armed by choosing it")
	b.click("[data-item]:nth-child(2) .tag")
	for _, next := range []string{titles[2], titles[0]} {
		b.press("r")
		b.shows(consoleArmed, next)
	}
	b.press("r")
	b.shows("main", "Nothing waits for you")

	require.True(t, b.eval(`window.neverReloaded`).Bool())

	// An approval's own page answers to the same key, however far down its buttons are.
	opened := later(func() reply {
		return ada.try("create_approval", `{"title": "Refund", "kind": "custom", "description": $1}`, strings.Repeat("A line.\n\n", 200))
	})
	b.shows(consoleArmed, "create_approval")
	b.press("a")
	b.open("approvals/" + opened().S("id"))
	b.shows(consoleArmed, "A line.")
	b.press("a")
	b.shows(".facts", "Approved")
	require.Empty(t, b.errors())
}

func TestTheConsoleIsWorkedByKeyboard(t *testing.T) {
	t.Parallel()
	host := new(rigsHost)
	w := start(t, host.use).world(t)
	b := w.console()

	b.press("gt")
	b.shows("main", "No tickets here")
	b.press("/", keyTab, keyTab, "o")
	b.until(`location.search.includes('status=open') && document.activeElement.name === 'status'`)
	b.press(keyEscape, "c", "First name", keyEnter)
	b.shows("h1.large", "First name")
	ticket := w.call("list_tickets", `{}`).S("tickets.0.ticket_id")

	// An agent's change arrives without costing the half-written comment.
	b.press("c", "Half")
	w.call("update_ticket", `{"ticket_id": $1, "title": "Second name", "status": "inProgress"}`, ticket)
	b.shows("h1.large", "Second name")
	require.Equal(t, "inProgress", b.eval(`document.getElementById('status').value`).Str)
	b.press(" done", keyTab, keyEnter)
	b.shows("#comments", "Half done")

	// An edit sends only what was changed, so it undoes nobody's.
	b.press(keyEscape, "e")
	b.until(`document.activeElement.name === 'title'`)
	w.call("update_ticket", `{"ticket_id": $1, "title": "Third name"}`, ticket)
	b.press(keyTab, "More", keyTab, keyEnter)
	b.shows(".column > .prose", "More")
	b.shows("h1.large", "Third name")
	b.until(`!document.querySelector('dialog[open]')`)

	b.press("j", keyEnter)
	b.shows("#state", "First name")
	require.Equal(t, "open", b.eval(`[...document.querySelectorAll('#state dt')].find((e) => e.innerText === 'Status').nextSibling.innerText`).Str)

	b.press("ga")
	b.shows(".tree", "ada")
	b.press("c", "ada", keyEnter)
	b.shows("#new output", "ada")
	b.press("m", keyEnter)
	b.shows("header h1", "adam")

	// A run's output is shown while the run still works.
	w.program(w.Bo, "cli", `echo early words; until [ -e go ]; do sleep 0.05; done`)
	b.open("spaces/" + w.Space)
	b.press("c", "@bo begin", keyTab, keyEnter)
	b.shows("#messages", "@bo begin")
	w.awaitAll("AgentRunRequested", 1)
	b.open("runs/" + w.rpc("run.list", `{}`).S("items.0.id"))
	b.shows("#log", "early words")
	w.rpc("run.stop", `{"id": $1, "reason": "late words"}`, w.rpc("run.list", `{}`).S("items.0.id"))
	b.shows("#log", "late words")

	b.press("g,")
	b.shows("main", "New token")
	b.press("c", "laptop", keyEnter)
	b.shows("#outcome", "claude mcp add")
	w.node.client(t, b.eval(`document.querySelector('#outcome pre').innerText`).Str).call("get_ticket", `{"ticket_id": $1}`, ticket)

	rig := w.call("browser_use", rigsClick).S("rig_id")
	b.open("settings/rigs/" + rig)
	b.until(`document.getElementById('screen').naturalWidth`)
	b.click(`[data-call="rig.take"]`)
	b.until(`document.getElementById('point')`)
	w.refused("rig_controlled", "browser_use", set(rigsClick, "rig_id", rig))
	b.click("#screen")
	b.until(`document.querySelectorAll('aside li').length >= 2`)
	var clicks []gjson.Result
	for _, action := range w.rpc("rig.log", `{"id": $1}`, rig).Get(`items.#(verb=="click")#`).Array() {
		if strings.Contains(action.Get("actor").Str, "user") {
			clicks = append(clicks, action)
		}
	}
	require.Len(t, clicks, 1)
	require.Regexp(t, `\[(99\d|100\d),(49\d|50\d)\]`, clicks[0].Get("arguments").Raw, "the middle of a 2000x1000 display")
	w.rpc("rig.close", `{"id": $1}`, rig)
	b.until(`document.querySelector('[src*=last-picture]')?.naturalWidth`)

	b.click("#signout")
	b.shows("main", "Sign in")
	b.press(w.rpc("token.create", `{"role": "auditor"}`).S("token"), keyEnter)
	b.shows("#events", "Ticket created")
	require.Equal(t, "Audit", b.eval(`document.querySelector('#sections ul').innerText`).Str)
}
