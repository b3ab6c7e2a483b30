package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/domain/ticket"
)

// importShop adds SHOP-1 to SHOP-600. Every third is done, and every tenth has the label ui.
func (w *world) importShop() {
	var all []ticket.Past
	for n := 1; n <= 600; n++ {
		past := ticket.Past{Key: fmt.Sprint("SHOP-", n), Title: fmt.Sprint("Mend shelf ", n), Status: ticket.Open}
		if n%3 == 0 {
			past.Status = ticket.Done
		}
		if n%10 == 0 {
			past.Labels = []string{"ui"}
		}
		if n == 143 {
			past.Description = "The КОРЗИНА forgets coupons"
		}
		if all = append(all, past); len(all) == 100 {
			batch, err := json.Marshal(all)
			require.NoError(w.t, err)
			w.rpc("ticket.import", `{"tickets": `+string(batch)+`}`)
			all = nil
		}
	}
}

func TestTheConsoleHoldsSixHundredTickets(t *testing.T) {
	t.Parallel()
	w := start(t).world(t)
	w.importShop()
	shop := func(n int) string { return string(ticket.Keyed(fmt.Sprint("SHOP-", n))) }
	b := w.console()
	total := func(b *tab, text string) {
		b.t.Helper()
		b.until(`document.getElementById('total')?.innerText === $1`, text)
	}
	rows := func(b *tab, selector string, count int) {
		b.t.Helper()
		b.until(`document.querySelectorAll($1).length === $2`, selector, count)
	}

	t.Run("counts, search and lists that grow", func(t *testing.T) {
		b, _ := b.in(t, w)
		b.open("tickets")
		b.eval(`window.neverReloaded = true`)
		total(b, "600 tickets")
		b.shows("#open h2", "400")
		b.shows("#done h2", "200")
		b.click("#open .more")
		rows(b, "#open .card", 60)

		b.write("[name=q]", "корзина COUPON")
		total(b, "1 ticket")
		b.shows("#list", "SHOP-143")
		b.write("[name=q]", "shop-14")
		total(b, "11 tickets")
		rows(b, "#list a", 11)
		require.Equal(t, shop(14), b.eval(`document.querySelector('#list a').id`).Str, "the one with that very key comes first")
		b.write("[name=q]", shop(7))
		b.shows("#list", "Mend shelf 7")
		b.write("[name=q]", "shelf")
		total(b, "600 tickets")
		for _, count := range []int{100, 200, 400, 600} {
			b.click("#list .more")
			rows(b, "#list .rows a", count)
		}
		rows(b, "#list .more", 0)
		require.True(t, b.eval(`window.neverReloaded`).Bool())
	})

	t.Run("relations and projects", func(t *testing.T) {
		b, w := b.in(t, w)
		relate := func(relation, search, found string) {
			b.until(`!document.querySelector('[aria-busy], dialog[open]')`)
			b.click("[data-open=relate]")
			b.choose("#relate select", relation)
			b.write("#relate input", search)
			b.shows("#relate .chosen", found)
			b.press(keyEnter, keyEnter)
		}
		project := w.rpc("project.create", `{"name": "Spring"}`).S("id")
		b.open("tickets/SHOP-1")
		relate("blocked_by", "coupons", "SHOP-143")
		b.shows("#relations", "Blocker")
		relate("sub_issue_of", "shelf 599", "SHOP-599")
		b.shows("#history", "Parent added: SHOP-599")
		b.choose("#project", project)
		b.choose("#assignee", w.Bo)
		b.click("#properties .save")
		b.shows("#history", "Project: Spring")

		// The refusal names tickets as a person knows them, and the form stays as it was.
		relate("blocking", "coupons", "SHOP-143")
		b.shows("#relate[open] output", "SHOP-143 “Mend shelf 143” already blocks SHOP-1 “Mend shelf 1”")
		b.holds("#relate input", "SHOP-143")

		w.as(w.Ada, "").call("claim_ticket", `{"ticket_id": $1}`, shop(2))
		b.open("tickets")
		b.shows("#"+shop(1), "Blocked by SHOP-143")
		b.shows("#"+shop(2), "Claimed")
		b.shows("#"+shop(2)+" .holder", "ada")

		b.open("projects/" + project)
		total(b, "1 ticket")
		b.press("e")
		b.write("#edit input", "Summer"+keyEnter)
		b.shows("h1", "Summer")
		b.eval(`window.confirm = () => true`)
		b.click(`[data-call="project.remove"]`)
		b.shows("main", "No projects yet")
	})

	t.Run("filters follow the address", func(t *testing.T) {
		b, _ := b.in(t, w)
		b.open("tickets")
		b.choose("[name=only]", "waiting")
		total(b, "2 tickets")
		b.shows("#"+shop(599), "Waits for sub-tickets")
		b.choose("[name=assignee]", "-")
		total(b, "1 ticket")
		b.choose("[name=only]", "ready")
		total(b, "397 tickets")
		b.choose("[name=label]", "ui")
		total(b, "40 tickets")
		b.click("#list a")
		b.shows("h1.large", "Mend shelf 10")
		b.back()
		b.holds("[name=label]", "ui")
		b.back()
		total(b, "397 tickets")
		b.holds("[name=label]", "")
		b.back()
		total(b, "1 ticket")
		b.holds("[name=only]", "waiting")

		b.choose("[name=status]", "done")
		b.shows("main", "No ticket matches")
		b.choose("[name=only]", "ready")
		b.shows("#filters output", "Only an open ticket is ready")
	})

	t.Run("taking relations and the project away", func(t *testing.T) {
		b, w := b.in(t, w)
		b.open("tickets/SHOP-1")
		b.click(`[id^=blocked_by] button`)
		b.shows("#history", "Blocker removed: SHOP-143")
		b.click(`[id^=sub_issue_of] button`)
		b.shows("#history", "Parent removed: SHOP-599")
		b.choose("#project", "")
		b.choose("#assignee", "")
		b.click("#properties .save")
		b.shows("#history", "Taken out of its project")
		require.Zero(t, w.rpc("ticket.count", `{"waiting": true}`).Get("total").Int())

		counted := w.rpc("ticket.count", `{"unassigned": true}`).Raw
		require.JSONEq(t, `{"total": 599, "by_status": [{"status": "open", "count": 399}, {"status": "done", "count": 200}]}`, counted)
		w.node.operator(t).rpc("projection.rebuild", `{"name": "tickets"}`)
		require.JSONEq(t, counted, w.rpc("ticket.count", `{"unassigned": true}`).Raw)
		w.call("update_ticket", `{"ticket_id": $1, "title": "Zebra", "status": "blocked", "labels": ["x"]}`, shop(1))
		require.Equal(t, `[{"status":"blocked","count":1}]`, w.rpc("ticket.count", `{"label": "x"}`).Get("by_status").Raw)
		require.Equal(t, []string{"SHOP-1"}, w.rpc("ticket.list", `{"query": "EBR", "label": "x"}`).Strings("items.#.key"))
	})

	t.Run("the audit pages know a ticket by its key", func(t *testing.T) {
		b, w := b.in(t, w)
		b.open("audit?stream=shop-2")
		b.shows("#events > :first-child .id:not(.position)", "SHOP-2")
		b.open("audit/entity?id=SHOP-7")
		b.shows("#state h2", "SHOP-7 as it is now")
		require.NotContains(t, b.text("#state"), "0001-01-01")

		// An import records links first.
		w.rpc("ticket.import", `{"links": [{"ticket_id": $1, "relation": "blocked_by", "related_ticket_id": $2}]}`, shop(601), shop(7))
		w.rpc("ticket.import", `{"tickets": [{"key": "SHOP-601", "title": "Late", "status": "open"}]}`)
		b.open("tickets/SHOP-601")
		require.Regexp(t, `(?s)^Imported.*Blocker added`, b.text("#history .title"))
	})

	t.Run("everywhere", func(t *testing.T) {
		b, w := b.in(t, w)
		w.program(w.Bo, "cli", `printf '\033[1;31mred words\033[0m\n'`)
		w.post("@bo begin")
		w.completedRun(1)
		b.open("runs/" + w.rpc("run.list", `{}`).S("items.0.id"))
		b.shows("#log", "red words")
		require.NotContains(t, b.eval(`document.body.textContent`).Str, "[1;31m")
		w.rpc("tool.call", `{"name": "comment_on_ticket", "arguments": {"ticket_id": $1, "content": $2}}`, shop(4), "\x1b[32mok\x1b[0m\n```go\n\x1b[31mFAIL\x1b[0m\n```")
		b.open("tickets/SHOP-4")
		b.shows("#comments", "FAIL")
		require.NotContains(t, b.eval(`document.body.textContent`).Str, "[0m")

		b.click(`[href*="runs?ticket"]`)
		b.choose("[name=status]", "completed")
		b.until(`location.search.includes('status=completed')`)
		require.Contains(t, b.eval(`location.search`).Str, shop(4))
		b.shows("main", "No runs here")
		b.shows("header", "Only those of SHOP-4")

		b.open("tickets")
		b.press("c", "  ", keyEnter)
		b.shows("#new[open] output", "Title must not be blank.")
		b.open("audit")
		b.press("/", "Nonsense", keyEnter)
		b.shows("#notice, #filters output", "Nonsense")
		b.holds("[name=type]", "Nonsense")
		b.open("tickets/SHOP-9999")
		b.until(`document.querySelector('.empty p').innerText === 'There is no ticket "SHOP-9999" in this workspace.'`)
	})
}
