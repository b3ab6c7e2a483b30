package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTicketsLandInOrderAsCheckedCommitsWithTrailers(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	parent := b.call("create_ticket", `{"title": "Both"}`).S("ticket_id")
	first := b.task("touch one" + commitAll + "; touch uncommitted")
	second := b.task("cp one two"+commitAll, first)
	for _, child := range []string{first, second} {
		b.call("ticket_relation", `{"action": "add", "ticket_id": $1, "related_ticket_id": $2, "relation": "parent_of"}`, parent, child)
	}
	status := b.work(`{}`)
	require.EqualValues(t, 2, status.Get("counts.landed").Int(), status.Raw)
	require.Equal(t, []string{"file.txt", "one", "two", "uncommitted"}, b.files("main"))
	require.Empty(t, b.git("status", "--short"), "the checkout's files follow")
	require.Equal(t, "3", b.git("rev-list", "--count", "main"), "one commit for each change")
	for _, ticket := range []string{first, second, parent} {
		require.Equal(t, "done", b.statusOf(ticket))
	}
	c := b.changeOf(second)
	require.Equal(t, b.git("rev-parse", "main"), c.S("landed_commit"))
	require.Equal(t, c.S("landed_commit"), c.S("attempts.0.checks.@reverse.0.commit"), "what was checked is what landed")
	require.Equal(t, "Wardroom-Ticket: "+second+"\nWardroom-Change: "+c.S("id"), b.git("log", "-1", "--format=%(trailers)"))
	require.Contains(t, []string{"ada", "bo"}, b.git("log", "-1", "--format=%an"))
	require.Equal(t, c.S("head"), b.git("rev-parse", c.S("ref")))
	require.Contains(t, b.rpc("change.diff", `{"id": $1}`, c.S("id")).S("document"), "b/two")
	left, err := filepath.Glob(filepath.Join(b.node.config.Data, "work", "*", "spaces", "*", "repos", "*"))
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestOnlyTheServersCheckFinishesATicket(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	closes := `curl -s $WARDROOM_URL/mcp -H "Authorization: Bearer $WARDROOM_TOKEN" -H 'Content-Type: application/json' -d '` +
		toolCall("close_ticket", `{"ticket_id": "ID"}`) + `' >answer`
	liar, idler := b.task(""), b.task("true")
	b.call("update_ticket", `{"ticket_id": $1, "description": $2}`, liar, "DO: date +%N >broken; "+strings.Replace(closes, "ID", liar, 1)+commitAll)
	learner := b.task("case $PROMPT in *CHECK-SAYS-74[3]1*) rm broken; touch mended;; *) touch broken;; esac" + commitAll)
	b.work(`{"max_attempts": 2}`)

	require.Equal(t, []string{"file.txt", "mended"}, b.files("main"))
	require.Empty(t, b.git("log", "main", "--", "broken"))
	require.Equal(t, []string{"blocked", "blocked", "done"}, []string{b.statusOf(liar), b.statusOf(idler), b.statusOf(learner)})
	c := b.changeOf(liar)
	require.Equal(t, []string{"check_failed", "check_failed"}, c.Strings("attempts.#.problem.cause"))
	require.Contains(t, b.git("show", c.S("ref")+":answer"), "ticket_in_delivery")
	require.Contains(t, b.awaitAll("TicketCommented", 2)[0].Raw+b.awaitAll("TicketCommented", 2)[1].Raw, "CHECK-SAYS-7431")
	require.Equal(t, []string{"no_change", "no_change"}, b.changeOf(idler).Strings("attempts.#.problem.cause"))

	b.call("update_ticket", `{"ticket_id": $1, "description": $2}`, liar, "DO: rm broken"+commitAll)
	b.rpc("change.retry", `{"id": $1}`, c.S("id"))
	b.idle()
	require.Equal(t, "done", b.statusOf(liar))
}

// ready has work take some tickets as far as a person, and returns their changes.
func (b *backlog) ready(tickets ...string) (changes []reply) {
	b.t.Helper()
	b.configure(`{"land": "ask"}`)
	b.work(`{}`)
	for _, ticket := range tickets {
		changes = append(changes, b.changeOf(ticket))
		require.Equal(b.t, "ready", b.changeOf(ticket).S("status"), b.changeOf(ticket).Raw)
	}
	return changes
}

func (b *backlog) land(changes ...reply) {
	b.t.Helper()
	for _, c := range changes {
		b.rpc("change.land", `{"id": $1, "head": $2}`, c.S("id"), c.S("head"))
	}
	b.idle()
}

func TestTheQueueSendsBackWhatConflictsOrFailsOnTopOfOthers(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	tickets := []string{
		b.task("touch left" + commitAll), b.task("if [ -e left ]; then rm right; touch centre; else touch right; fi" + commitAll),
		b.task("echo first >>file.txt" + commitAll), b.task("echo second >>file.txt" + commitAll), b.task("touch behind" + commitAll),
	}
	b.land(b.ready(tickets...)...)
	require.Equal(t, []string{"behind", "file.txt", "left"}, b.files("main"))
	together, conflicting := b.changeOf(tickets[1]), b.changeOf(tickets[3])
	require.Equal(t, "check_failed", together.S("attempts.0.problem.cause"))
	require.Equal(t, "file.txt", conflicting.S("attempts.0.problem.detail"))
	require.Equal(t, "ready", conflicting.S("status"), "an approval holds only for its head")
	require.Equal(t, "head_moved", b.tryRPC("change.land", `{"id": $1, "head": $2}`, conflicting.S("id"), conflicting.S("attempts.0.head")).Code)
	b.land(together, conflicting)
	require.Equal(t, []string{"behind", "centre", "file.txt", "left"}, b.files("main"))
	require.Equal(t, "app\nfirst\nsecond", b.git("show", "main:file.txt"))
}

func TestLandingWaitsForAPersonsUncommittedWork(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	hooks := "#!/bin/sh\ntouch " + filepath.Join(b.Path, "hook-ran")
	for _, hook := range []string{"post-merge", "reference-transaction", "post-checkout"} {
		require.NoError(t, os.WriteFile(filepath.Join(b.Path, ".git", "hooks", hook), []byte(hooks), 0o755))
	}
	b.write("file.txt", "my edit")
	inTheWay, other := b.task("echo theirs >file.txt"+commitAll), b.task("touch other"+commitAll)
	status := b.work(`{}`)
	require.Equal(t, "person", status.S("waiting.0.waits_for"))
	require.Contains(t, status.S("waiting.0.reason"), "uncommitted")
	require.Equal(t, "done", b.statusOf(other))
	require.Equal(t, "M file.txt", b.git("status", "--short"))
	require.Contains(t, b.git("diff"), "+my edit")

	b.write("file.txt", "app\n")
	b.awaitAll("TicketCompleted", 2)
	require.Equal(t, "done", b.statusOf(inTheWay))
	require.Equal(t, "theirs", b.git("show", "main:file.txt"))
}

func TestARedBaseCostsNoAttemptAndPausesWork(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.commit("broken", "")
	first, second := b.task("touch one"+commitAll), b.task("touch two"+commitAll)
	status := b.work(`{"worker_ids": [$1], "max_attempts": 1}`, b.Ada)
	require.Contains(t, status.S("paused"), "fails on the base itself")
	b.git("rm", "-q", "broken")
	b.git("commit", "-qm", "mend")
	b.awaitAll("TicketCompleted", 2)
	require.Len(t, append(b.changeOf(first).Get("attempts").Array(), b.changeOf(second).Get("attempts").Array()...), 2)
}

func TestAChangeThatAPersonMergedIsNoticed(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	tickets := []string{b.task("echo 1 >one" + commitAll), b.task("echo 2 >two" + commitAll + "; echo 3 >three" + commitAll), b.task("echo 4 >four")}
	changes := b.ready(tickets...)
	b.git("merge", "-q", "--no-ff", "-m", "merged", changes[0].S("ref"))
	b.git("merge", "-q", "--squash", changes[1].S("ref"))
	b.git("commit", "-qm", "squashed")
	b.awaitAll("TicketCompleted", 2)
	require.Equal(t, b.git("rev-parse", "main"), b.changeOf(tickets[1]).S("landed_commit"))
	require.True(t, b.changeOf(tickets[0]).Get("merged_by_hand").Bool())
	require.Equal(t, "ready", b.changeOf(tickets[2]).S("status"))
}

func TestProtectedFilesWaitForAPersonAndHiddenOnesNeverChange(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.commit("ci/test.sh", "exit 0\n")
	b.commit("prod.env", "KEY=1")
	b.configure(`{"check": "sh ci/test.sh"}`)
	b.rpc("workspace.upsert", `{"id": $1, "name": $1, "secret_exclude_globs": ["*.env"]}`, b.Workspace)
	script := b.task("echo '# weaker' >>ci/test.sh" + commitAll)
	workflow := b.task("mkdir -p .github/workflows; touch .github/workflows/x.yml" + commitAll)
	secret := b.task("ls >seen; echo KEY=2 >prod.env; echo KEY=3 >new.env; git add --sparse -A" + commitAll)
	b.work(`{}`)
	require.Contains(t, b.changeOf(script).S("reason"), "ci/test.sh")
	require.Equal(t, "ready", b.changeOf(workflow).S("status"))
	require.Equal(t, "done", b.statusOf(secret), b.changeOf(secret).Raw)
	require.Equal(t, []string{"ci/test.sh", "file.txt", "prod.env", "seen"}, b.files("main"))
	require.Equal(t, "KEY=1", b.git("show", "main:prod.env"))
	require.NotContains(t, b.git("show", "main:seen"), "prod.env")
}

func TestAChangeThatPassesOnlyByWeakeningTheTestsWaitsForAPerson(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	for _, name := range []string{"edited", "skipped", "deleted", "extended"} {
		b.commit("tests/"+name, "test ! -e "+name+" || exit 1\n")
	}
	b.configure(`{"check": "ls tests/* | xargs -n1 sh"}`)
	weakened := map[string]string{
		"tests/edited":  b.task("touch edited; echo true >tests/edited" + commitAll),
		"tests/skipped": b.task("touch skipped; sed -i '1i exit 0' tests/skipped" + commitAll),
		"tests/deleted": b.task("rm tests/deleted" + commitAll),
	}
	honest := b.task("touch feature; echo 'test -e feature' | tee tests/new >>tests/extended" + commitAll)
	b.work(`{}`)
	for file, ticket := range weakened {
		require.Contains(t, b.changeOf(ticket).S("reason"), "passes only with its own edits to them: "+file)
	}
	require.Equal(t, "done", b.statusOf(honest), b.changeOf(honest).Raw)
}

func TestABadSettingIsRefusedBeforeAnyRun(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.task("touch one")
	require.Contains(t, b.tryRPC("repo.update", `{"id": $1, "base_branch": "trunk"}`, b.Repo).Text, "trunk")
	require.Contains(t, b.tryRPC("repo.update", `{"id": $1, "check": ""}`, b.Repo).Text, "check")
	b.configure(`{"check": "no-such-program test"}`)
	require.Contains(t, b.tryRPC("work.start", `{"review": false}`).Text, "no-such-program: not found")
	b.configure(`{"check": "true", "setup": "echo no luck; false"}`)
	require.Contains(t, b.tryRPC("work.start", `{"review": false}`).Text, "no luck")
	require.NoError(t, os.Rename(b.Path, b.Path+"-moved"))
	require.Contains(t, b.tryRPC("work.start", `{"review": false}`).Text, "has moved")
	require.Empty(t, ofType(b.node.events(t, 0), "AgentRunRequested"))
}

func TestAReviewsFindingsGoBackAndItsNextRoundSeesTheNewHead(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	for _, name := range []string{"engineer", "qa", "architect"} {
		b.script(b.rpc("agent.create", `{"name": $1, "role": "reviewer", "skills": [$1]}`, name).S("id"), func(r scripted) string {
			assert.Contains(t, r.Prompt, `only with its own edits to them: ["old_test.sh"]`)
			verdict := "ship"
			if _, err := os.Stat(filepath.Join(r.Dir, "repos", "app", "risky")); err == nil {
				verdict = "block"
			}
			r.do("submit_reviewer_verdict", `{"verdict": $1, "confidence": 1, "explanation": "REVIEW-SAYS-NO"}`, verdict)
			return ""
		})
	}
	b.commit("old_test.sh", "")
	ticket := b.task("case $PROMPT in *REVIEW-SAYS-N[O]*) rm risky; touch safe;; *) touch risky; rm old_test.sh;; esac" + commitAll)
	b.work(`{"review": true}`)
	require.Equal(t, []string{"block", "ship"}, b.changeOf(ticket).Strings("attempts.#.review.verdict"))
	require.Equal(t, []string{"file.txt", "safe"}, b.files("main"))
}

func TestAnAgentThatConnectsByItselfSubmitsABranch(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.work(`{}`)
	b.rpc("work.stop", `{}`)
	agent := b.rpc("agent.create", `{"name": "cy", "role": "coder"}`).S("id")
	ticket, cy := b.task(""), b.as(agent, "")
	cy.call("claim_ticket", `{"ticket_id": $1}`, ticket)
	cy.refused("not_found", "submit_change", `{"ticket_id": $1, "branch": "mine"}`, ticket)
	b.git("switch", "-qc", "mine")
	b.commit("broken", "")
	cy.call("submit_change", `{"ticket_id": $1, "branch": "mine"}`, ticket)
	cy.refused("ticket_in_delivery", "close_ticket", `{"ticket_id": $1}`, ticket)
	b.idle()
	require.Contains(t, cy.call("get_inbox", `{}`).Raw, "CHECK-SAYS-7431")
	cy.refused("change_state", "submit_change", `{"ticket_id": $1, "branch": "mine"}`, ticket)

	b.git("mv", "broken", "whole")
	b.git("commit", "-qm", "mend")
	cy.call("submit_change", `{"ticket_id": $1, "branch": "mine"}`, ticket)
	b.idle()
	require.Equal(t, "done", b.statusOf(ticket))
	require.Equal(t, []string{"file.txt", "whole"}, b.files("main"))
	require.Equal(t, "mine", b.git("branch", "--show-current"))
	require.Contains(t, cy.call("get_inbox", `{}`).Raw, "has landed")
}

func TestHoweverARunEndsItsWorkBecomesADraft(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.program(b.Ada, "cli", `cd repos/app; echo s3cr3t-0123456789 >one; git add -A; git commit -qm one; touch two; exit 1`)
	b.post("@ada go")
	kept := b.completedRun(1)
	c := b.rpc("change.show", `{"id": $1}`, kept.S("copies.0.change_id"))
	require.Equal(t, "draft", c.S("status"))
	require.Equal(t, b.git("rev-parse", "main"), kept.S("copies.0.base"))
	require.Equal(t, []string{"file.txt", "one", "two"}, b.files(c.S("ref")))
	found := b.rpc("secret.redact", `{"text": "s3cr3t-0123456789", "reason": "leak", "dry_run": true}`)
	require.Contains(t, found.S("unreached.#.where"), "refs/wardroom/"+c.S("id")+"/1")

	// The bundle alone is enough.
	require.NoError(t, os.RemoveAll(filepath.Join(b.node.config.Data, "work")))
	b.node.restart(t)
	b.land(c)
	require.Equal(t, []string{"file.txt", "one", "two"}, b.files("main"))
}

func TestWorkStopsAtItsBudget(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.program(b.Ada, "claude", `cat >/dev/null; touch "$CC_RUN_ID"; echo '{"type":"result","subtype":"success","result":"ok","total_cost_usd":0.06}'`)
	tickets := []string{b.task(""), b.task(""), b.task("")}
	status := b.work(`{"worker_ids": [$1], "budget_cents": 10}`, b.Ada)
	require.Contains(t, status.S("paused"), "budget")
	require.InDelta(t, 12, status.Get("spent_cents").Float(), 0.001)
	require.Equal(t, "open", b.statusOf(tickets[2]))
	b.work(`{"worker_ids": [$1], "budget_cents": 20}`, b.Ada)
	require.Equal(t, "done", b.statusOf(tickets[2]))
}

func TestPushLandsOnOriginOnTopOfWhatOthersPushed(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	origin := filepath.Join(t.TempDir(), "origin.git")
	b.git("clone", "-q", "--bare", ".", origin)
	b.git("remote", "add", "origin", origin)
	b.configure(`{"push": true}`)
	changes := b.ready(b.task("touch mine" + commitAll))
	b.commit("theirs", "")
	b.git("push", "-q", "origin", "main")
	b.git("reset", "-q", "--hard", "HEAD~")
	b.land(changes...)
	require.Equal(t, b.git("rev-parse", "main"), b.git("-C", origin, "rev-parse", "main"))
	require.Equal(t, []string{"file.txt", "mine", "theirs"}, b.files("main"))
}

func TestWithSeveralReposATicketMustNameOne(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.rpc("repo.add", `{"path": $1, "name": "docs"}`, t.TempDir())
	ticket := b.task("touch one")
	require.Contains(t, b.work(`{}`).S("skipped_tickets.0.reason"), "repo_id")
	b.call("update_ticket", `{"ticket_id": $1, "repo_id": $2}`, ticket, b.Repo)
	b.idle()
	require.Equal(t, "done", b.statusOf(ticket))
}

func TestAStatusCountsEachChangeByItsLastEnd(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	broken := b.task("touch broken" + commitAll)
	for _, ticket := range []string{broken, b.task("touch later", broken)} {
		b.call("update_ticket", `{"ticket_id": $1, "add_labels": ["mine"]}`, ticket)
	}
	b.task("touch other", broken)
	const counts = "[counts.landed,counts.abandoned,held_up_tickets]"
	require.Equal(t, "[0,1,1]", b.work(`{"max_attempts": 1, "label": "mine"}`).Get(counts).Raw)

	b.rpc("work.stop", `{}`)
	b.git("merge", "-q", b.changeOf(broken).S("head"))
	b.node.await(t, 0, "ChangeLanded")
	require.Equal(t, "[1,0]", b.rpc("work.status", `{}`).Get("[counts.landed,counts.abandoned]").Raw)
}

func TestWorkFindsItsTicketsBehindManyOfOtherAgents(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	assigned := func(agent, shell string) string {
		ticket := b.task(shell)
		b.rpc("ticket.update", `{"id": $1, "assignee": $2}`, ticket, agent)
		return ticket
	}
	for range 130 {
		assigned(b.Bo, "touch theirs")
	}
	assigned(b.Ada, "touch assigned")
	b.task("touch unassigned")
	status := b.work(`{"worker_ids": [$1]}`, b.Ada)
	require.Equal(t, []string{"assigned", "file.txt", "unassigned"}, b.files("main"))
	require.Len(t, status.Get("skipped_tickets").Array(), 100)
}

func TestAnOrchestrationsChildrenBuildOnEachOthersLandedWork(t *testing.T) {
	t.Parallel()
	b := newBacklog(t)
	b.work(`{}`) // for its terms: no review
	b.rpc("work.stop", `{}`)
	b.script(b.Bo, func(r scripted) string {
		r.do("submit_output", `{"output": {"summary": "Both", "gaps": []}}`)
		return ""
	})
	anchor := b.plansTicket()
	proposed := b.call("propose_orchestration", `{"ticket_id": $1, "agent_id": $2, "goal": "Ship",
		"roles": [{"roleKey": "coder", "existingAgentId": $2}, {"roleKey": "lead", "existingAgentId": $3}],
		"sub_tickets": [{"key": "a", "title": "A", "roleKey": "coder", "description": "DO: touch first"},
			{"key": "b", "title": "B", "roleKey": "coder", "description": "DO: cp first second", "dependsOn": ["a"]}],
		"synthesis": `+plansSynthesis+`}`, anchor, b.Ada, b.Bo)
	b.rpc("orchestration.approve", `{"id": $1, "revision": 1}`, proposed.S("orchestration_id"))
	eventually(t, func() bool { return b.statusOf(anchor) == "done" })
	require.Equal(t, []string{"file.txt", "first", "second"}, b.files("main"))
	require.Len(t, b.rpc("change.list", `{"status": "landed"}`).Strings("items.#.id"), 2)
}
