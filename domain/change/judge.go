package change

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/repo"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
)

// Action is what the server does next for a change.
type Action int

// The actions. A change that is queued is in the hands of its repo's queue.
const (
	Wait Action = iota
	WakeAuthor
	AwaitRun
	RunCheck
	AwaitReview
	Settle
)

// Next returns what is due.
func (c Change) Next() Action {
	switch {
	case c.Status.Ended() && !c.Settled:
		return Settle
	case c.Status.Ended() || c.Terms == nil || c.Stall != nil:
		return Wait
	case c.WithAuthor() && c.Running != "":
		return AwaitRun
	case c.WithAuthor() && !c.Terms.Outside:
		return WakeAuthor
	case c.Status == Checking:
		return RunCheck
	case c.Status == InReview:
		return AwaitReview
	}
	return Wait
}

// Seen names the attempt, and its status, that a slow step began with. The
// step's outcome is dropped if the change has moved on meanwhile.
type Seen struct {
	Attempt int
	Status  Status
}

// Seen returns where the change stands.
func (c Change) Seen() Seen { return Seen{len(c.Attempts), c.Status} }

// Fail sends the attempt back for something that needs no check to be seen.
type Fail struct {
	Seen
	Problem
}

func (f Fail) Decide(c Change) ([]Event, error) {
	if c.Seen() != f.Seen {
		return nil, nil
	}
	return c.fail(f.Attempt, f.Problem), nil
}

// Judge takes the result of a check.
type Judge struct {
	Seen
	Check
	// Base is the result on the commit beneath, which is checked after a failure.
	Base Check
	Land repo.Landing
	// Review is the round that follows a pass, if the terms want one.
	Review Review
}

func (j Judge) Decide(c Change) ([]Event, error) {
	events := []Event{Checked{j.Check}}
	if last := c.Attempt().LastCheck(); last.Key == j.Key && last.Passed && j.Passed {
		events = nil // the queue found this very commit checked
	}
	switch {
	case c.Seen() != j.Seen:
		return nil, nil
	case c.Status == InQueue && c.Pull != nil: // the forge has taken it from the queue
		return nil, nil
	case !j.Passed && !j.Base.Passed:
		why := Problem{Summary: fmt.Sprintf("the check fails on the base itself, at %.12s", j.Onto), Detail: j.Base.Output}.Text()
		return append(events, Stalled{Stall{Obstacle: RedBase, Why: why, Key: j.Base.Key}}), nil
	case !j.Passed:
		summary := fmt.Sprintf("the check failed with exit status %d", j.ExitCode)
		if c.Status == InQueue {
			summary += ", on top of what has landed since"
		}
		return append(events, c.fail(j.Attempt, Problem{CheckFailed, summary, j.Output})...), nil
	case c.Status == Checking && c.Terms.Review:
		return append(events, ReviewStarted{j.Review}), nil
	}
	next := c.gate(j.Land, j.Check)
	if c.Status == InQueue && next == (Queued{}) {
		if c.Landing == j.Commit {
			return events, nil
		}
		next = LandingBegan{j.Commit}
	}
	return append(events, next), nil
}

// gate decides whether a change that has passed waits for a person.
func (c Change) gate(land repo.Landing, checked Check) Event {
	switch {
	case c.Attempt().Approval != nil:
	case len(checked.Protected) > 0:
		return BecameReady{"it changes protected files: " + es.Clip(strings.Join(checked.Protected, ", "), 500)}
	case len(checked.WeakenedTests) > 0 && !c.Terms.Review: // reviewers are told, and judge it
		return BecameReady{"it deletes tests, or passes only with its own edits to them: " + es.Clip(strings.Join(checked.WeakenedTests, ", "), 500)}
	case land == repo.Ask:
		return BecameReady{"the repo's changes are landed by a person"}
	}
	return Queued{}
}

// Conclude takes a review's verdict.
type Conclude struct {
	Seen
	Review
	Ship bool
	// Objections are the findings and verdicts that stand against the change.
	Objections string
	// Incomplete says why nobody saw it through.
	Incomplete string
	Land       repo.Landing
}

func (v Conclude) Decide(c Change) ([]Event, error) {
	events := []Event{Reviewed{v.Review}}
	switch {
	case c.Seen() != v.Seen:
		return nil, nil
	case v.Ship:
		return append(events, c.gate(v.Land, c.Attempt().LastCheck())), nil
	case v.Objections == "" && v.Incomplete != "":
		return append(events, BecameReady{"it has passed its check, but its review is incomplete: " + v.Incomplete}), nil
	}
	return append(events, c.fail(v.Attempt, Problem{ReviewHeld, "the review's verdict is " + v.Verdict, v.Objections})...), nil
}

// Block stalls a change that is still where it was seen.
type Block struct {
	Seen
	Stall
}

func (b Block) Decide(c Change) ([]Event, error) {
	if b.Why = es.Head(b.Why, MaxDetail); c.Seen() != b.Seen || c.Stall != nil && c.Stall.Why == b.Why {
		return nil, nil
	}
	return []Event{Stalled{b.Stall}}, nil
}

// Resume ends a stall, or a landing that did not move the base.
func Resume(c Change) ([]Event, error) {
	if c.Stall == nil && c.Landing == "" {
		return nil, nil
	}
	return []Event{Resumed{}}, nil
}

// Land records that a commit on the base holds the change. That is a fact, so nothing refuses it.
type Land struct {
	Commit string
	ByHand bool
	// Head is the one that a person was seen to have merged.
	Head string
}

func (l Land) Decide(c Change) ([]Event, error) {
	if c.Status == HasLanded || l.ByHand && l.Head != c.Head {
		return nil, nil
	}
	return []Event{Landed{c.Repo, c.Ticket, c.Space, l.Commit, l.ByHand && l.Commit != c.Landing}}, nil
}

// Prove records, once, that the landed commit has its note.
func Prove(c Change) ([]Event, error) {
	if c.Proved {
		return nil, nil
	}
	return []Event{Proved{}}, nil
}

// Abandon ends a change, unless it has ended or is landing.
type Abandon struct {
	Why              string
	Quiet, Uncarried bool
}

func (a Abandon) Decide(c Change) ([]Event, error) {
	if c.Status.Ended() || c.landing() {
		return nil, nil
	}
	return []Event{Abandoned{Space: c.Space, Why: a.Why, Quiet: a.Quiet, Uncarried: a.Uncarried}}, nil
}

func (c Change) landing() bool { return c.Landing != "" && c.Stall == nil }

// Settle settles a change that still has the end that was dealt with.
func (s Seen) Settle(c Change) ([]Event, error) {
	if c.Seen() != s || c.Next() != Settle {
		return nil, nil
	}
	return []Event{Settled{}}, nil
}

// Outcome is what becomes of the ticket of a change that has ended.
func (c Change) Outcome() ticket.EndDelivery {
	end := ticket.EndDelivery{Change: c.ID}
	switch {
	case c.Status == HasLanded:
		end.To, end.Output = ticket.Done, json.RawMessage(fmt.Sprintf(`{"change_id":%q,"commit":%q}`, c.ID, c.LandedCommit))
	case c.Why != NotNeeded:
		end.To, end.Reason = ticket.Blocked, fmt.Sprintf("The change %s was abandoned, since %s", c.ID, es.Head(c.Why, 4<<10))
		if problems := c.Problems(); len(problems) > 0 {
			end.Reason += "\n\nWhat last went wrong: " + problems[len(problems)-1].Text()
		}
		end.Reason += "\n\n`wardroom change retry " + string(c.ID) + "` gives it more attempts."
	}
	return end
}
