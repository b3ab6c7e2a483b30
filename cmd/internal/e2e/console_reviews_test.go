package e2e

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPersonSettlesAReviewInTheConsole(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	space := w.reviewLocal()
	ada := w.as(w.Ada, space)
	ada.call("submit_reviewer_verdict", `{"verdict": "ship", "confidence": 1, "explanation": "Fine"}`)
	w.rpc("review.finalize", `{"id": $1}`, space)
	b := w.console()
	b.open("reviews/" + space)
	b.shows(".verdict", "Ship")
	require.NotContains(t, b.text("main"), "Awaiting")

	grave := ada.call("add_review_node", reviewFinding("p0", "It counts wrongly", `, "file_path": "file.txt", "line_number": 1, "fix_suggestion": "three"`)).S("message_id")
	vague := ada.call("add_review_node", reviewFinding("p1", "A bad feeling", `, "file_path": "gone.txt", "line_number": 9`)).S("message_id")
	b.shows(".verdict", "Out of date")
	b.shows("#"+vague, "gone.txt:9")
	require.Empty(t, b.text(".status.ship:not(aside *)"), "no green verdict stands above an open p0")
	require.Contains(t, b.text("#"+grave+" .marked"), "two")
	require.Regexp(t, `(?s)Suggested fix.*two.*three`, b.text("#"+grave+" .fix"))
	b.open("reviews")
	b.shows("#"+space, "Out of date")

	b.click("#" + space)
	b.shows("header", "Finalize again")
	b.press("f")
	b.shows(".verdict b", "Block")
	b.click("#" + grave + ` [data-call="review.resolve"]`)
	b.shows("#"+grave, "Resolved")
	b.fillIn("#"+vague+" [name=reason]", "Feelings are no findings"+keyEnter)
	b.shows("#"+vague, "Dismissed")
	b.shows(".verdict", "now come to ship")
	require.Contains(t, w.awaitAll("FactProposed", 1)[0].Raw, "Feelings are no findings")
	b.press(keyEscape, "f")
	b.shows(".verdict b", "Ship")

	ada.call("submit_reviewer_verdict", `{"verdict": "hold", "confidence": 1, "explanation": "On second thoughts"}`)
	b.shows(".verdict", "now come to hold")
	b.until(`!document.querySelector('[aria-busy]')`)
	b.press("f")
	b.shows(".verdict", "The verdict of ada is hold")
	ada.call("submit_reviewer_verdict", `{"verdict": "ship", "confidence": 1, "explanation": "Fine after all"}`)
	w.rpc("review.finalize", `{"id": $1}`, space)

	// No agent fits any role. Then one does, which the server cannot launch.
	again := w.rpc("review.open", `{"repo": "app", "range": "HEAD~1..", "level": "light"}`).S("space_id")
	b.open("reviews")
	b.shows("#"+again, "Incomplete")
	b.open("reviews/" + again)
	b.shows(".callout", "No reviewer could be launched: no agent")
	w.reviewAgent("engineer", "reviewer")
	w.rpc("review.open", `{"repo": "app", "range": "HEAD~1..", "level": "light"}`)
	b.shows(".callout", "to connect by themselves: engineer")
	b.shows(".verdict", "a new round has begun")
	require.Empty(t, b.errors())
}

func TestAPersonAuditsAndRemovesASecretInTheConsole(t *testing.T) {
	t.Parallel()
	const secret = "sk-live-0123456789abcdef"
	w := start(t).world(t)
	ticket := w.call("create_ticket", `{"title": "Leak", "description": $1}`, "The key is "+secret).S("ticket_id")
	b := w.console()

	// The type filter takes the timeline's words, and the moment that a link fills in can be sent again.
	b.open("audit")
	b.press("/", "ticket created", keyEnter)
	b.until(`location.search.includes('type=ticket') && document.querySelectorAll('#events > a').length === 1`)
	b.click("#events > a")
	b.shows(".data", secret)
	event := b.eval(`location.href`).Str
	b.click(`aside a[href*="as_of"]`)
	b.shows("#state", "Leak")
	b.click("#filters button")
	b.until(`location.search.includes('as_of') && !location.search.includes('Z')`)
	require.Contains(t, b.text("#state"), "Leak")

	// Another workspace's redaction is not counted here. A page that can show any workspace's event counts it, and stays loaded.
	elsewhere := w.node.world(t)
	elsewhere.call("create_ticket", `{"title": "The key is sk-other-0123456789abcdef"}`)
	elsewhere.rpc("secret.redact", `{"text": "sk-other-0123456789abcdef", "reason": "Pasted"}`)
	for page, count := range map[string]string{"tickets": "0", "audit/entity": "0", "audit/events/" + path.Base(event): "1"} {
		b.open(page)
		b.eval(`document.addEventListener('refreshed', () => { window.counted = [redactionsAtLoad, redactionCount()].join() }), refresh() && true`)
		b.until(`window.counted === $1`, count+","+count)
	}

	b.open("audit/redact")
	b.fillIn("#secret", secret)
	b.fillIn("#why", "A pasted key"+keyEnter)
	b.shows("#found", "Found in 1 event")
	require.Contains(t, w.call("get_ticket", `{"ticket_id": $1}`, ticket).Raw, secret, "a preview changes nothing")
	require.NotContains(t, b.eval(`JSON.stringify([localStorage, sessionStorage])`).Str, secret)

	// A page of the past, which is never refreshed, is open in another window.
	b.eval(`(window.other = open($1)) && true`, event)
	b.until(`other.document.body?.innerText.includes($1) && other.document.body.dataset.link === 'live'`, secret)
	b.click("#remove")
	b.shows("#found", "Removed from 1 event")
	b.until(`other.document.readyState === 'complete' && other.document.body.innerText.includes('The key is [redacted]')`)
	require.Equal(t, "[true,true]", b.eval(`[other.CSS.highlights.get('redacted')?.size > 0, other.document.body.innerText.includes('was redacted')]`).Raw)
	require.NotContains(t, b.eval(`other.document.body.innerText + document.getElementById('secret').value`).Str, secret)
	require.Contains(t, w.call("get_ticket", `{"ticket_id": $1}`, ticket).S("description"), "[redacted]")
	require.Empty(t, b.errors())
}

func TestWorkProductsAreReadInTheConsole(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	ada := w.as(w.Ada, w.Space)
	patch := ada.call("create_work_product", `{"title": "Patch", "artifact_type": "diff"}`).S("id")
	var revisions []string
	for _, word := range strings.Fields("one two three") {
		content := "diff --git a/first.go b/first.go\n--- a/first.go\n+++ b/first.go\n@@ -1 +1 @@\n-zero\n+" + word + "\n--- a/second.go\n+++ b/second.go\n@@ -1 +0,0 @@\n-gone\n"
		ada.call("save_work_product_revision", `{"work_product_id": $1, "content": $2}`, patch, content)
		revisions = append(revisions, w.call("get_work_product", `{"work_product_id": $1}`, patch).S("current_revision_id"))
	}
	b := w.console()
	b.open("products/" + patch)
	require.Equal(t, "first.go\nsecond.go", b.text(".file .path"))
	b.click(`a[href$="from=` + revisions[0] + `"]`)
	b.shows("h2", "From revision 1 to revision 3")
	require.Equal(t, "+one\n+three", b.text(":is(.removed, .added) > :last-child"))

	const long = "A label that goes on for a good deal longer than any box is wide, to its very end"
	var slices []string
	for i := range 9 {
		slices = append(slices, fill(`{"x": $1, "y": 1}`, fmt.Sprint("Part ", i)))
	}
	b.open("products/" + ada.call("publish_artifact", `{"title": "Figures", "blocks": [
		{"type": "mermaid", "source": $1}, {"type": "mermaid", "source": "graph TD\na -> b"},
		{"type": "chart", "chartKind": "line", "series": [
			{"label": "A", "points": [{"x": "Feb", "y": 1}, {"x": "Mar", "y": 4000000}]}, {"label": "B", "points": [{"x": "Jan", "y": 2}, {"x": "Feb", "y": 3}]}]},
		{"type": "chart", "chartKind": "bar", "series": [{"label": "A", "points": [{"x": $2, "y": 1}, {"x": $3, "y": 2}]}]},
		{"type": "chart", "chartKind": "pie", "series": [{"label": "A", "points": [`+strings.Join(slices, ",")+`]}]}]}`,
		"flowchart RL\nsubgraph Shop\nweb-app["+long+"] --> db[(Orders)] & q{Queued?}\nend\nq -.-> out", long+" 1", long+" 2").S("work_product_id"))
	b.shows(".undrawn", "line 2 is not understood: a -> b")
	require.Equal(t, "[]", b.eval(`[...document.querySelectorAll('figure text')].filter((text) => {
		const [inner, outer] = [text, text.closest('.node')?.firstChild ?? text.closest('svg')].map((e) => e.getBoundingClientRect());
		return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.bottom > outer.bottom + 1;
	}).map((text) => text.textContent)`).Raw, "each text fits its box and its picture")
	drawn := b.eval(`[...document.querySelectorAll('figure text')].map((text) => text.textContent).join(' ')`).Str
	require.Equal(t, 3, strings.Count(drawn, long))
	require.Contains(t, drawn, "4,000,000 Jan Feb Mar")
	require.True(t, b.eval(`(([first, second]) => first.x > second.x)([...document.querySelectorAll('.node')].map((n) => n.getBoundingClientRect()))`).Bool(), "it runs leftwards")
	require.Equal(t, "[true,true]", b.eval(`[...document.querySelectorAll('polyline')].map(({points}) => points[0].x < points[1].x)`).Raw)
	require.EqualValues(t, 9, b.eval(`new Set([...document.querySelectorAll('.slice')].map((slice) => getComputedStyle(slice).stroke)).size`).Int())
	require.Empty(t, b.errors())
}
