package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/adapters/rigs/webdriver"
)

const keyEnd = "\ue010"

// in returns the tab and the world for a subtest.
func (b *tab) in(t *testing.T, w *world) (*tab, *world) {
	tabCopy, worldCopy := *b, *w
	tabCopy.t, worldCopy.t = t, t
	return &tabCopy, &worldCopy
}

// write replaces a field's text by typing.
func (b *tab) write(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.eval(`document.querySelector($1).select()`, selector)
	b.press(text)
}

func (b *tab) holds(selector, value string) {
	b.t.Helper()
	b.until(`document.querySelector($1)?.value === $2`, selector, value)
}

func (b *tab) choose(selector, value string) {
	b.t.Helper()
	b.click(fmt.Sprintf(`%s option[value=%q]`, selector, value))
}

func (b *tab) back()   { b.t.Helper(); b.do("/back", webdriver.Object{}) }
func (b *tab) reload() { b.t.Helper(); b.do("/refresh", webdriver.Object{}) }

// interceptPost runs a script in place of the page's next POST. In it, send() makes the request.
func (b *tab) interceptPost(script string) {
	b.t.Helper()
	b.eval(`void (() => {
		const real = fetch;
		window.release = undefined;
		const released = () => new Promise((go) => { window.release = go; });
		window.fetch = async (address, options) => {
			if (options?.method !== 'POST') return real(address, options);
			window.fetch = real;
			const send = () => real(address, options);
			` + script + `
		};
	})()`)
}

func (b *tab) release() { b.t.Helper(); b.until(`window.release`); b.eval(`window.release()`) }

func TestTheConsoleNeverLosesOrOverwritesWhatWasTyped(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	b := w.console()
	const composer, idle = "#post textarea", `!document.querySelector('[aria-busy], dialog[open]')`
	newSpace := func(w *world) string { return w.rpc("space.create", `{"name": $1}`, w.t.Name()).S("id") }
	said := func(w *world, space string) []string {
		return w.call("get_messages", `{"space_id": $1}`, space).Strings("messages.#.content")
	}

	t.Run("notes that an agent saves meanwhile", func(t *testing.T) {
		b, w := b.in(t, w)
		space := newSpace(w)
		save := func(text string, version int) {
			w.call("update_space_notes", `{"space_id": $1, "content": $2, "agent_id": $3, "expected_version": $4}`, space, text, w.Ada, version)
		}
		save("one\ntwo\nthree", 0)
		b.open("spaces/" + space)
		b.click("[data-open=notes]")
		b.write("#notes textarea", "ONE\ntwo\nthree")
		save("one\ntwo\nTHREE", 1)
		// The draft outlasts Cancel and a reload, and still knows which version it began from.
		b.click("#notes [data-close]")
		b.reload()
		b.click("[data-open=notes]")
		b.click("#notes .primary")
		b.shows(".version", "one\ntwo\nTHREE")
		b.shows(".version", "ONE\ntwo\nthree")
		b.holds("#notes textarea", "ONE\ntwo\nTHREE")
		require.NotContains(t, b.eval(`document.querySelector('#notes').innerText`).Str, "expected_version")

		// This one comes after the page has looked, so only the server can refuse.
		b.interceptPost(`await released(); return send();`)
		b.click("#notes .primary")
		b.until(`window.release`)
		save("one\ntwo\nTHREE\nfour", 2)
		b.release()
		b.holds("#notes textarea", "ONE\ntwo\nTHREE\nfour")
		b.click("#notes .primary")
		b.shows("#writer", "By operator")
		notes := w.call("get_space_notes", `{"space_id": $1}`, space)
		require.Equal(t, "ONE\ntwo\nTHREE\nfour", notes.S("content"))
		require.Regexp(t, "^user:operator", notes.S("updated_by"))

		b.click("#notes-heading a")
		b.shows("#version-2", "by ada")
		b.click("#version-1 button")
		b.shows("#version-5", "one\ntwo\nthree")

		for _, merge := range [][4]string{
			{"a\nb", "a\nb\nmine", "a\nb\ntheirs", "a\nb\ntheirs\nmine"},
			{"a\nb\nc", "a\nmine\nc", "a\ntheirs\nc", "a\ntheirs\nmine\nc"},
			{"a\nb\nc", "b\nc", "a\nb\nc\nd", "b\nc\nd"},
			{"", "mine", "theirs", "theirs\nmine"},
		} {
			require.Equal(t, merge[3], b.eval(`mergeTexts($1, $2, $3).text`, merge[0], merge[1], merge[2]).Str)
		}
	})

	t.Run("a ticket that an agent changes meanwhile", func(t *testing.T) {
		b, w := b.in(t, w)
		key := w.call("create_ticket", `{"title": "Old", "description": "intro\r\n\r\nend", "labels": ["a", "b"]}`).S("ticket_id")
		ticket := func() reply { return w.call("get_ticket", `{"ticket_id": $1}`, key) }
		b.open("tickets/" + key)
		b.press("e")
		b.write("#edit [name=description]", "my intro\n\nend")
		b.write("#edit [name=labels]", "a, mine")
		b.interceptPost(`await released(); return send();`)
		b.press(keyEnter)
		b.until(`window.release`)
		w.call("update_ticket", `{"ticket_id": $1, "title": "Theirs", "description": "intro\r\n\r\ntheir end", "add_labels": ["theirs"]}`, key)
		b.release()
		b.shows(".clash", "someone else changed the description")
		require.Equal(t, "intro\r\n\r\ntheir end", ticket().S("description"))
		b.click("#edit .primary")
		b.shows(".column > .prose", "my intro")
		require.JSONEq(t, `["Theirs", "my intro\n\ntheir end", ["a", "theirs", "mine"]]`, ticket().Get("[title,description,labels]").Raw)

		for _, stale := range []string{`"description": "x", "expected": {"description": ""}`, `"status": "done", "expected": {"status": "blocked"}`} {
			require.Equal(t, "version_conflict", w.tryRPC("ticket.update", `{"id": $1, `+stale+`}`, key).Code, stale)
		}

		b.until(idle)
		b.choose("#status", "inProgress")
		b.choose("#priority", "high")
		w.call("close_ticket", `{"ticket_id": $1, "output": {"log": "\u001b[32mpassed\u001b[0m"}}`, key)
		b.shows(".data dd", "passed")
		require.Equal(t, "passed", b.eval(`document.querySelector('.data dd').innerText`).Str)
		b.click("#properties .save")
		b.shows(".clash", "Done")
		b.click(".version:first-child button")
		b.click("#properties .save")
		b.shows("#history", "Priority: High")
		require.Equal(t, "done", ticket().S("status"))
		require.Contains(t, ticket().S("output.log"), "passed")
	})

	t.Run("typing on after Send", func(t *testing.T) {
		b, w := b.in(t, w)
		space := newSpace(w)
		b.open("spaces/" + space)
		b.interceptPost(`const reply = await send(); await released(); return reply;`)
		b.press("c", "first")
		b.eval(`document.getElementById('post').requestSubmit()`)
		b.press("sec")
		b.release()
		b.holds(composer, "sec")
		b.press("ond", keyTab, keyEnter)
		b.shows("#messages", "second")
		require.Equal(t, []string{"first", "second"}, said(w, space))
	})

	t.Run("drafts", func(t *testing.T) {
		b, w := b.in(t, w)
		space := newSpace(w)
		b.open("spaces/" + space)
		b.press("c", "half a thought", keyEscape, "gt")
		b.shows("h1", "Tickets")
		b.press("c", "Half a title", keyEscape)
		b.until(idle)
		b.back()
		b.holds(composer, "half a thought")
		b.reload()
		b.holds(composer, "half a thought")
		b.open("spaces/" + w.Space)
		b.holds(composer, "")

		b.open("tickets")
		b.press("c")
		b.holds("#new[open] [name=title]", "Half a title")
		b.click(".kept button")
		b.reload()
		b.holds("#new [name=title]", "")
		b.press("c", "Sent", keyEnter)
		b.shows("h1.large", "Sent")
		b.back()
		b.holds("#new [name=title]", "")

		// A form whose method checks nothing is still looked at before it is sent.
		b.open("agents/" + w.Bo)
		b.press("e")
		b.write("#edit [name=title]", "Mine")
		w.rpc("agent.update", `{"id": $1, "title": "Theirs"}`, w.Bo)
		b.press(keyEnter)
		b.shows(".clash", "someone else changed the title")
		require.Equal(t, "Theirs", w.rpc("agent.show", `{"id": $1}`, w.Bo).S("title"))

		b.open("settings/bridges")
		b.press("c", "hunter2")
		require.NotContains(t, b.eval(`JSON.stringify(sessionStorage)`).Str, "hunter2")
	})

	t.Run("a lost reply", func(t *testing.T) {
		b, w := b.in(t, w)
		space := newSpace(w)
		b.open("spaces/" + space)
		sendAndLose := func(text string) {
			b.until(idle)
			b.interceptPost(`await send(); throw new TypeError('lost');`)
			b.write(composer, text)
			b.click("#post .primary")
			b.shows("#post output", "will not happen twice")
		}
		sendAndLose("once")
		b.reload()
		b.holds(composer, "once")
		b.click("#post .primary")
		b.holds(composer, "")

		sendAndLose("once")
		b.click(composer)
		b.press(keyEnd, "more")
		b.click("#post .primary")
		b.holds(composer, "")
		require.Equal(t, []string{"once", "once", "more"}, said(w, space))
	})

	t.Run("reading older messages", func(t *testing.T) {
		b, w := b.in(t, w)
		space := newSpace(w)
		post := func(from, to int) {
			for n := from; n < to; n++ {
				w.rpc("space.post", `{"space_id": $1, "content": $2}`, space, fmt.Sprintf("number %03d", n))
			}
		}
		post(0, 90)
		b.open("spaces/" + space)
		place := func() int64 {
			return b.eval(`Math.round([...document.querySelectorAll('.message')].find((e) => e.innerText.includes('number 041')).getBoundingClientRect().top)`).Int()
		}
		b.eval(`document.getElementById('earlier').scrollIntoView()`)
		before := place()
		post(90, 100)
		b.shows("#unread", "10 new messages")
		require.InDelta(t, before, place(), 1)
		b.click("#earlier")
		b.shows("#messages", "number 000")
		require.InDelta(t, before, place(), 1)

		const seesLast = `document.querySelector('.message:last-of-type').innerText.includes($1) && document.querySelector('.transcript').scrollTop > -1 && document.getElementById('unread').hidden`
		b.write(composer, "my own")
		b.click("#post .primary")
		b.until(seesLast, "my own")

		b.open("spaces")
		b.press("/", "NUMBER 020")
		b.until(`document.querySelectorAll('#found a').length === 1`)
		b.click("#found a")
		b.shows(".message[aria-current]", "number 020")
		b.shows("#messages", "number 021")
		b.write(composer, "from the past")
		b.click("#post .primary")
		b.until(seesLast, "from the past")
	})

	t.Run("names", func(t *testing.T) {
		b, w := b.in(t, w)
		space := newSpace(w)
		b.open("spaces/" + space)
		b.press("c", "`@code` me@example.com @aad look")
		b.shows(".suggestions", "No agent is named @aad.")
		require.EqualValues(t, 1, b.eval(`document.querySelectorAll('.suggestions .note').length`).Int())
		b.click(".suggestions button")
		b.holds(composer, "`@code` me@example.com @ada look")
		b.write(composer, "@b")
		b.press(keyTab, "and @nobody")
		b.holds(composer, "@bo and @nobody")
		b.click("#post .primary")
		b.shows("#post output", "Sent, but no agent is named @nobody.")

		b.click("[data-open=converse]")
		b.press("Release", keyEnter)
		b.shows("#conversations [aria-current=true]", "Release")
		b.click("[data-open=rename]")
		b.write("#rename input", "Launch"+keyEnter)
		b.shows("#conversations", "Main\nLaunch")
	})
}
