package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
)

// fillIn replaces a field's text by typing.
func (b *tab) fillIn(selector, text string) {
	b.t.Helper()
	b.until(`document.querySelector($1)`, selector)
	b.eval(`['focus', 'select'].forEach((act) => document.querySelector($1)[act]())`, selector)
	b.press(text)
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return b.eval(`[...document.querySelectorAll($1)].map((e) => e.innerText).join('\n')`, selector).Str
}

func TestAPersonRunsDeliveryFromTheConsole(t *testing.T) {
	t.Parallel()
	w := newBacklog(t)
	w.commit("pay.go", "package pay\n\nfunc Charge(cents int) int {\n\treturn cents\n}\n")
	w.configure(`{"land": "ask", "check": ""}`)
	w.git("branch", "trunk")
	w.rpc("workspace.upsert", `{"id": $1, "name": $1, "review_level": "light"}`, w.Workspace)
	w.script(w.rpc("agent.create", `{"name": "engineer", "role": "reviewer", "skills": ["engineer"]}`).S("id"), func(r scripted) string {
		if code, _ := os.ReadFile(filepath.Join(r.Dir, "repos", "app", "pay.go")); strings.Contains(string(code), "-cents") {
			r.do("add_review_node", reviewFinding("p2", "The sign is odd", `, "file_path": "pay.go", "line_number": 4, "fix_suggestion": "\treturn +cents"`))
		}
		r.do("submit_reviewer_verdict", `{"verdict": "ship", "confidence": 1, "explanation": "Fine"}`)
		return ""
	})
	file := func(title, shell string) string {
		return w.call("create_ticket", `{"title": $1, "description": $2}`, title, "DO: "+shell+"; git add -A; git commit -qm \"Try $(ls | wc -l)\"").S("ticket_id")
	}
	refund := file("Refund", `case $PROMPT in *Add\ a\ not[e]*) echo Refunds >note;; *CHECK-SAYS-74[3]1*) rm broken; sed -i 's/n cents/n -cents/' pay.go;; *) touch broken;; esac`)
	w.rpc("ticket.import", `{"tickets": [{"key": "SHOP-9", "title": "Unwanted", "status": "open", "description": "DO: touch unwanted; git add -A; git commit -qm Try"}]}`)
	unwanted := w.rpc("ticket.show", `{"id": "SHOP-9"}`).S("ticket_id")
	b := w.console()

	// A repo's base, check and way of landing.
	b.open("settings/repos")
	b.click(`a[href$="` + w.Repo + `"]`)
	b.choose("[name=land]", "auto")
	b.click("#repo .primary")
	b.shows("#repo output", "needs a check")
	b.choose("[name=land]", "ask")
	b.fillIn("[name=check]", backlogCheck)
	b.fillIn("[name=base_branch]", "trunk"+keyEnter)
	b.shows("header", "Add a repo")
	require.NotContains(t, w.rpc("repo.show", `{"id": $1}`, w.Repo).Raw, "protected_paths", "the defaults still hold")

	// The queue moves without a reload.
	b.open("changes")
	b.shows("#work", "Work is stopped")
	b.press("s")
	b.fillIn("[name=worker_ids]", "ada, bo"+keyEnter)
	b.shows("#for-person", "2")
	require.Equal(t, "SHOP-9", b.text("#queue .id"))
	b.press("s")
	b.shows("#work", "Work is stopped")
	require.False(t, w.rpc("work.status", `{}`).Get("running").Bool())

	w.rpc("work.start", `{"label": "nothing-has-it"}`)
	b.shows(".figures", "nothing-has-it")
	w.rpc("work.start", `{"label": ""}`)
	w.rpc("work.stop", `{}`)

	// What is ready is in the inbox.
	b.press("gi")
	b.until(`document.title.startsWith('(2) Inbox')`)
	w.as(w.Ada, w.changeOf(unwanted).S("attempts.0.review.space_id")).call("add_review_node", reviewFinding("p0", "A late objection", ""))
	b.shows("#items .verdict", "Out of date")
	require.Equal(t, "SHOP-9", b.text("#items header .id"))
	b.click(`[id^="` + w.changeOf(unwanted).S("id") + `"] .marks`)
	b.press("r", "Not now", keyTab, keyTab, keyEnter)
	b.shows("#failed", "Not now")
	require.Equal(t, "blocked", func() string { w.idle(); return w.statusOf(unwanted) }())

	// A change's page.
	b.click("#items h2 a")
	b.shows(".file > summary", "pay.go")
	require.Equal(t, "\treturn cents\n\treturn -cents", b.text("#file-0 > table > tbody > :is(.removed, .added) > :last-child"))
	require.Contains(t, b.eval(`document.querySelector('.below').previousElementSibling.innerText`).Str, "return -cents", "the finding is under its line")
	require.Regexp(t, `(?s)The sign is odd.*Suggested fix.*return \+cents`, b.text(".below .finding"))
	require.Regexp(t, `(?s)author.*author.*reviewer`, b.text("#runs"))
	b.click("#attempt-1 summary")
	b.shows("#attempt-1 pre", "CHECK-SAYS-7431")
	b.click("#attempt-1 a")
	b.shows(".file > summary", "broken")
	require.Equal(t, "0", b.eval(`document.querySelectorAll('[data-call="change.land"]').length`).Raw, "only the head that is shown can be landed")

	b.open("changes/" + w.changeOf(refund).S("id"))
	b.until(`document.querySelector($1)`, consoleArmed)
	b.eval(`document.querySelector('#file-0 summary').click()`)
	b.eval(`document.addEventListener('click', ({target}) => { window.pressed = target.innerText }, true)`)
	b.press("Please add a test")
	b.shows("#notice", "typing outside a field")
	require.Empty(t, b.eval(`window.pressed`).Str, "a sentence that missed its field lands nothing")
	b.until(`performance.now() > restUntil`)
	b.press("b", "Add a note", keyTab, keyTab, keyEnter)
	b.shows("#attempt-3", "Review: ship")
	require.False(t, b.eval(`document.querySelector('#file-0').open`).Bool(), "what the reader has folded stays so")
	b.shows("#standing", "Ready")
	b.until(`document.querySelector($1)`, consoleArmed)
	b.press("a")
	b.shows("#proof", "Signed")
	require.Contains(t, b.text("#proof"), w.git("rev-parse", "--short=12", "trunk"))
	require.Equal(t, []string{"file.txt", "note", "pay.go"}, w.files("trunk"))

	// A run's page has what that run committed, and nothing of the runs before it.
	b.open("runs/" + w.changeOf(refund).S("run_ids.2"))
	require.Equal(t, "note", b.text(".commit .path"))
	require.Contains(t, b.text(".commit"), "Refunds")

	// The first page says what has happened, since the visitor left if it knows when.
	lost := w.call("create_ticket", `{"title": "Lost"}`).S("ticket_id")
	w.call("fail_ticket", `{"ticket_id": $1, "error_message": "no such account"}`, lost)
	w.program(w.Bo, "claude", `cat >/dev/null; echo '{"type":"result","subtype":"error_during_execution","is_error":true,"result":"out of luck","total_cost_usd":1.25}'; exit 1`)
	w.post("@bo try")
	b.open("inbox")
	b.shows("#failed", "Run of bo")
	require.Regexp(t, `Landed\s+1\s+Abandoned\s+1\s+Failed runs\s+1\s+Cost\s+\$1.25`, b.text("#digest .figures"))
	require.Contains(t, b.text("#failed"), "No such account")
	require.Contains(t, b.text("#landed"), "Refund")
	b.devtools("Page.addScriptToEvaluateOnNewDocument", webdriver.Object{"source": `{ const now = Date.now; Date.now = () => now() + 3600_000 }`})
	b.eval(`localStorage.seen = Math.ceil(Date.now() / 1000)`)
	b.open("inbox")
	b.shows("#digest", "Since you left")
	require.Empty(t, b.text("#landed"))
	b.choose("[name=days]", "7")
	b.shows("#landed", "Refund")
}
