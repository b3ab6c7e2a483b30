// Package review is the review of one pull request, or of one local range of
// commits. One stream, keyed by the review's space, holds all its findings, so
// a verdict is decided on exactly what exists.
package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Events is the catalog of a Review.
var Events = es.NewCatalog[Review]("review",
	Requested{}, Prepared{}, Dispatched{}, ReviewerEnded{}, OpinionGiven{},
	FindingAdded{}, FindingConfirmed{}, FindingUpheld{}, FindingClosed{}, CohortSummarized{}, DiagramAdded{},
	Finalized{}, PublishAttempted{}, Published{})

// Event is an event of a Review.
type Event = es.Event[Review]

// Status is how far a review has come.
type Status string

// The statuses.
const (
	Open             Status = "requested"
	InProgress       Status = "in_progress"
	AwaitingApproval Status = "awaiting_approval"
	Completed        Status = "completed"
)

// Level is how hard a review looks.
type Level string

// The levels.
const (
	Light    Level = "light"
	Balanced Level = "balanced"
	Thorough Level = "thorough"
)

func (Level) Enum() []string { return []string{"light", "balanced", "thorough"} }

// Target is what is reviewed: a pull request if it has a Number, else a Range.
type Target struct {
	Repo     id.Repo `json:"repo_id"`
	FullName string  `json:"repo_full_name" audit:"keep"`
	Number   int     `json:"pr_number,omitempty"`
	Range    string  `json:"range,omitempty" audit:"keep"`
}

// Name is owner/repo#7, or the repo with the range.
func (t Target) Name() string {
	if t.Number == 0 {
		return t.FullName + " " + t.Range
	}
	return fmt.Sprintf("%s#%d", t.FullName, t.Number)
}

// SpaceIn returns the one space that a workspace has for the target.
func (t Target) SpaceIn(w id.Workspace) id.Space {
	if t.Number == 0 {
		return id.Derive[id.Space]("review", string(w), string(t.Repo), "range", t.Range)
	}
	return id.Derive[id.Space]("review", string(w), strings.ToLower(t.FullName), strconv.Itoa(t.Number))
}

// Brief is what one round of a review sets out to do.
type Brief struct {
	Target
	Title string `json:"title,omitempty"`
	Base  string `json:"base_sha" audit:"keep"`
	Head  string `json:"head_sha" audit:"keep"`
	Level Level  `json:"level"`
	// Driven says that the server dispatches reviewers and finalizes.
	Driven bool `json:"driven"`
	// Ticket is what the change is meant to do.
	Ticket id.Ticket `json:"ticket_id,omitempty"`
	// WeakenedTests are those that the change deletes, or fails as they were.
	WeakenedTests []string `json:"weakened_tests,omitempty"`
	// Reviewer, if set, reviews in place of the level's roles.
	Reviewer id.Agent `json:"reviewer_id,omitempty"`
}

// Review is the state of one. Findings and cohorts outlast a round; the rest starts anew.
type Review struct {
	Space id.Space `json:"space_id"`
	Brief
	Status Status `json:"status"`
	Round  int    `json:"round"`
	// Ready says that the round has its cohorts, or the Failure that left it without.
	Ready   bool     `json:"ready"`
	Failure string   `json:"failure,omitempty" audit:"keep"`
	Cohorts []Cohort `json:"cohorts"`
	// Guide is the start of the repo's REVIEW.md.
	Guide string `json:"-"`

	Reviewers []Reviewer `json:"reviewers"`
	// Staffed says that reviewers were asked for, whether or not any matched.
	Staffed     bool      `json:"-"`
	Concurrency int       `json:"-"`
	Deadline    time.Time `json:"-"`
	Opinions    []Opinion `json:"reviewer_verdicts"`

	// Superseded are the latest runs that a newer head cut short.
	Superseded []id.Run `json:"-"`

	Findings []Finding `json:"findings"`
	// Summary is the latest, which may be an earlier round's.
	Summary *Summary `json:"summary,omitempty"`
	// Publication is the latest attempt at publishing Summary.
	Publication *Publication `json:"publication,omitempty"`
}

// Check refuses a space that has no review.
func (r Review) Check() error {
	if r.Space == "" {
		return es.ErrNotFound.Withf("there is no such review in this workspace; start_ai_review opens one, and returns its space_id")
	}
	return nil
}

// Unfinished reports whether the round has no verdict yet.
func (r Review) Unfinished() bool { return r.Status == Open || r.Status == InProgress }

// Running reports whether the server or a reviewer is still at work on the round.
func (r Review) Running() bool {
	return r.Unfinished() && (r.Driven || !r.Ready || slices.ContainsFunc(r.Reviewers, Reviewer.Busy))
}

// Requested starts a round.
type Requested struct {
	Space id.Space `json:"space_id"`
	Brief
}

// Decide starts the round, unless one is running on the same head. One on another head is superseded.
func (e Requested) Decide(r Review) ([]Event, error) {
	if r.Running() && r.Head == e.Head {
		return nil, nil
	}
	return []Event{e}, nil
}

func (Requested) EventType() string { return "ReviewRequested" }
func (e Requested) Apply(r *Review, _ es.Meta) {
	next := Review{Space: e.Space, Brief: e.Brief, Status: Open, Round: r.Round + 1, Cohorts: r.Cohorts, Findings: r.Findings, Summary: r.Summary}
	for _, s := range r.Reviewers {
		if s.Busy() && !s.Outside {
			r.Superseded = append(r.Superseded, s.Run)
		}
	}
	next.Superseded = r.Superseded[max(len(r.Superseded)-2*maxReviewers, 0):]
	// Asking again does not clear an objection to the same commit.
	for _, o := range r.Opinions {
		if o.Run = ""; o.Verdict != Ship && r.Head == e.Head {
			next.Opinions = append(next.Opinions, o)
		}
	}
	*r = next
}

// From is a decider for a caller, which is refused if its run was reviewing an earlier head.
func From(run id.Run, decide func(Review) ([]Event, error)) func(Review) ([]Event, error) {
	return func(r Review) ([]Event, error) {
		if run != "" && slices.Contains(r.Superseded, run) {
			return nil, ErrHeadMoved.Withf("a newer round has superseded the one that you were reviewing; end your turn")
		}
		return decide(r)
	}
}

// Prepared gives a round its cohorts, or says why it has none.
type Prepared struct {
	Round   int      `json:"round"`
	Cohorts []Cohort `json:"cohorts,omitempty"`
	Guide   string   `json:"guide,omitempty"`
	Failure string   `json:"failure,omitempty" audit:"keep"`
}

// Decide prepares the round once.
func (e Prepared) Decide(r Review) ([]Event, error) {
	if r.Ready || r.Round != e.Round {
		return nil, nil
	}
	return []Event{e}, nil
}

func (Prepared) EventType() string { return "ReviewPrepared" }
func (e Prepared) Apply(r *Review, _ es.Meta) {
	if r.Ready, r.Failure, r.Guide = true, e.Failure, e.Guide; e.Failure != "" {
		return
	}
	before := map[string]Cohort{}
	for _, c := range r.Cohorts {
		before[c.Key] = c
	}
	r.Cohorts = slices.Clone(e.Cohorts)
	for i, c := range r.Cohorts {
		r.Cohorts[i].Summary, r.Cohorts[i].Diagrams = before[c.Key].Summary, before[c.Key].Diagrams
	}
}
