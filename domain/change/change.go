// Package change is an agent's commits on their way to a repo's base branch:
// kept, checked, reviewed, queued and landed. An agent's word moves nothing here.
package change

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/run"
)

// Events is the catalog of a Change.
var Events = es.NewCatalog[Change]("change",
	Opened{}, Kept{}, Requested{}, AuthorWoken{}, RunEnded{}, Submitted{}, Checked{}, ReviewStarted{}, Reviewed{},
	SentBack{}, BecameReady{}, Approved{}, Queued{}, Stalled{}, Resumed{}, LandingBegan{}, Landed{}, Abandoned{}, Settled{},
	PullBegan{}, Proposed{}, CommentsHeard{}, LeftAsItIs{}, PullClosed{}, Proved{})

// Event is an event of a Change.
type Event = es.Event[Change]

// Status is how far a change has come.
type Status string

// The statuses.
const (
	Draft        Status = "draft"
	Checking     Status = "checking"
	InReview     Status = "in_review"
	NeedsWork    Status = "needs_work"
	Ready        Status = "ready"
	InQueue      Status = "queued"
	HasLanded    Status = "landed"
	WasAbandoned Status = "abandoned"
)

func (Status) Enum() []string {
	return []string{"draft", "checking", "in_review", "needs_work", "ready", "queued", "landed", "abandoned"}
}

// Ended reports whether the change has landed or was abandoned.
func (s Status) Ended() bool { return s == HasLanded || s == WasAbandoned }

// DefaultAttempts bounds what a change that never passes can cost.
const DefaultAttempts = 3

// Change is the state of one.
type Change struct {
	ID id.Change `json:"id"`
	Opened
	Status Status `json:"status"`
	// Commits are the latest that were kept, and Keeps are all of them, oldest first.
	Commits
	Keeps []Commits `json:"-"`
	// Terms is nil while nobody has asked to land it.
	Terms    *Terms    `json:"terms,omitempty"`
	Attempts []Attempt `json:"attempts"`
	// Runs are its author's, oldest first. Running is the one that it waits for.
	Runs    []id.Run `json:"run_ids,omitempty"`
	Running id.Run   `json:"running_run_id,omitempty"`
	// Interruptions counts the runs in a row that ended through no fault of the author's.
	Interruptions int    `json:"-"`
	Stall         *Stall `json:"stall,omitempty"`
	// Why says what a change that is ready or abandoned is so for.
	Why string `json:"reason,omitempty"`
	// Landing is the commit with which the queue last began to move the base.
	Landing      string `json:"-"`
	LandedCommit string `json:"landed_commit,omitempty"`
	// ByHand says that a person merged it, and not the queue.
	ByHand bool  `json:"merged_by_hand,omitempty"`
	Pull   *Pull `json:"pull_request,omitempty"`
	// Proved says that the repository has the proof of LandedCommit.
	Proved bool `json:"proved,omitempty"`
	// Uncarried says that some of its content is only in the working copy.
	Uncarried bool `json:"-"`
	// Settled says that its ticket has heard of its end.
	Settled bool `json:"-"`
	// Cause is the latest request, from which all that the server does for it follows.
	Cause es.Cause `json:"-"`
}

// Commits are some work, as it left a working copy.
type Commits struct {
	Base string `json:"base" audit:"keep"`
	Head string `json:"head" audit:"keep"`
	// Others are the tips of further branches and stashes, which are kept but do not land.
	Others []string `json:"other_heads,omitempty" audit:"keep"`
	// Bundle is a git bundle of them all, in parts.
	Bundle []es.Blob `json:"bundle,omitempty"`
}

// Terms say how a change is to be delivered.
type Terms struct {
	Review      bool `json:"review"`
	MaxAttempts int  `json:"max_attempts"`
	// Reviewer, if set, reviews in place of the level's roles.
	Reviewer id.Agent `json:"reviewer_id,omitempty"`
	// Outside marks an author that the server does not launch. It submits by itself.
	Outside bool `json:"outside,omitempty"`
	// Closes says that the ticket follows the change.
	Closes bool `json:"closes_ticket,omitempty"`
	// Work is the backlog run whose budget pays for it.
	Work string `json:"work_id,omitempty" audit:"keep"`
	// Step is set for a change that a pipeline waits for.
	Step *Step `json:"step,omitempty"`
}

// Step is the pipeline step that a change carries out.
type Step struct {
	Run          string          `json:"pipeline_run_id" audit:"keep"`
	ID           string          `json:"pipeline_step_id" audit:"keep"`
	Prompt       string          `json:"prompt,omitempty"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	// Optional says that the step is also done if it needs no commit.
	Optional bool `json:"optional,omitempty"`
}

// Attempt is one try at landing. A check, review or approval holds only for its head.
type Attempt struct {
	Number int    `json:"number"`
	Base   string `json:"base,omitempty"`
	// Head is empty if the author's run gave nothing to check.
	Head     string    `json:"head,omitempty"`
	At       time.Time `json:"at"`
	Checks   []Check   `json:"checks,omitempty"`
	Review   *Review   `json:"review,omitempty"`
	Approval *Approval `json:"approval,omitempty"`
	Problem  *Problem  `json:"problem,omitempty"`
}

// Check is the repo's check on one commit: the change, squashed onto another.
type Check struct {
	Commit string `json:"commit" audit:"keep"`
	Onto   string `json:"onto" audit:"keep"`
	// Key stands for the commit and the settings together.
	Key string `json:"key" audit:"keep"`
	// Command is empty if the repo has none.
	Command string `json:"command,omitempty"`
	Result
	// Protected are the changed files that need a person's approval.
	Protected []string `json:"protected_files,omitempty"`
	// WeakenedTests need it too, unless there is a review: the change deletes them, or fails them as they were.
	WeakenedTests []string `json:"weakened_tests,omitempty"`
}

// Result is how a check ended.
type Result struct {
	Passed   bool `json:"passed"`
	ExitCode int  `json:"exit_code"`
	// InSetup says that it did not get past the repo's setup.
	InSetup bool    `json:"in_setup,omitempty"`
	Output  string  `json:"output,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Review is the review family's verdict on an attempt.
type Review struct {
	Space id.Space `json:"space_id"`
	Round int      `json:"round"`
	// Verdict is empty until the round has one.
	Verdict string `json:"verdict,omitempty" audit:"keep"`
	ID      string `json:"review_id,omitempty" audit:"keep"`
}

// Approval is a person's leave to land.
type Approval struct {
	By    es.Actor  `json:"by"`
	At    time.Time `json:"at"`
	Event string    `json:"event_id"`
}

// Cause is why an attempt failed.
type Cause string

// The causes.
const (
	CheckFailed Cause = "check_failed"
	ReviewHeld  Cause = "review_held"
	Conflict    Cause = "conflict"
	NoChange    Cause = "no_change"
	RunFailed   Cause = "run_failed"
	Rejected    Cause = "rejected"
)

// Problem is what went wrong, as its author is told.
type Problem struct {
	Cause Cause `json:"cause"`
	// Summary is one line, and Detail the output, findings or files.
	Summary string `json:"summary"`
	Detail  string `json:"detail,omitempty"`
}

// Obstacle is a kind of trouble that is not the author's fault, and costs no attempt.
type Obstacle string

// The obstacles.
const (
	RedBase  Obstacle = "red_base"
	Provider Obstacle = "provider"
	Budget   Obstacle = "budget"
	// Broken is a setting, a repo or a host that does not work.
	Broken Obstacle = "broken"
	// InTheWay is a person's uncommitted work, or a push that is refused. The queue keeps trying.
	InTheWay Obstacle = "in_the_way"
)

// Pauses reports whether other tickets would meet the obstacle too.
func (o Obstacle) Pauses() bool { return o == RedBase || o == Provider || o == Broken }

// Stall is why a change cannot go on.
type Stall struct {
	Obstacle Obstacle `json:"obstacle"`
	Why      string   `json:"why"`
	// Key, if set, ends the stall once the base's Settings.CheckKey differs from it.
	Key string `json:"key,omitempty" audit:"keep"`
	// Until, if set, is when it is tried again by itself.
	Until time.Time `json:"until,omitzero"`
}

// Numbered returns the id of the nth change of a repo in a space.
func Numbered(in id.Space, repo id.Repo, n int) id.Change {
	return id.Derive[id.Change](string(in), string(repo), strconv.Itoa(n))
}

// Ref names a ref of the change in the user's repository.
func (c Change) Ref(name string) string { return "refs/wardroom/" + string(c.ID) + "/" + name }

// Attempt returns the latest, or the zero one.
func (c Change) Attempt() Attempt {
	if len(c.Attempts) == 0 {
		return Attempt{}
	}
	return c.Attempts[len(c.Attempts)-1]
}

// Judged returns the attempt that has the present head, or the zero one.
func (c Change) Judged() Attempt {
	if a := c.Attempt(); a.Head == c.Head {
		return a
	}
	return Attempt{}
}

// ReviewSpaces returns where its attempts were reviewed.
func (c Change) ReviewSpaces() (spaces []id.Space) {
	for _, a := range c.Attempts {
		if a.Review != nil && !slices.Contains(spaces, a.Review.Space) {
			spaces = append(spaces, a.Review.Space)
		}
	}
	return spaces
}

// LastCheck returns the latest, or the zero one.
func (a Attempt) LastCheck() Check {
	if len(a.Checks) == 0 {
		return Check{}
	}
	return a.Checks[len(a.Checks)-1]
}

// WithAuthor reports whether somebody has asked for the change, and it waits for its author's work.
func (c Change) WithAuthor() bool {
	return c.Terms != nil && (c.Status == Draft || c.Status == NeedsWork)
}

// Message is that of the commit that lands. Its trailers come last, where git looks for them.
func (c Change) Message() string {
	trailers := "Wardroom-Change: " + string(c.ID) + "\n"
	if c.Ticket != "" {
		trailers = "Wardroom-Ticket: " + string(c.Ticket) + "\n" + trailers
	}
	return c.Subject() + "\n\n" + trailers
}

// Subject is the first line of Message.
func (c Change) Subject() string { return cmp.Or(es.Clip(c.Title, 100), "Apply "+string(c.ID)) }

// Owns reports whether a run is one that a change has asked its author for.
func Owns(r run.Subject) bool { return strings.HasPrefix(r.Owner, id.Change("").Prefix()+"_") }

// Summary is a change as lists show it.
type Summary struct {
	ID           id.Change `json:"id"`
	Status       Status    `json:"status"`
	Title        string    `json:"title"`
	TicketID     id.Ticket `json:"ticket_id"`
	RepoID       id.Repo   `json:"repo_id"`
	AuthorID     id.Agent  `json:"author_id"`
	Head         string    `json:"head"`
	LandedCommit string    `json:"landed_commit"`
	Attempts     int       `json:"attempts"`
	CostCents    float64   `json:"cost_cents"`
	PullURL      string    `json:"pull_request_url,omitempty"`
	// Reason says why it is ready, was sent back, is stalled or was abandoned.
	Reason    string    `json:"reason,omitempty"`
	Obstacle  Obstacle  `json:"obstacle,omitempty"`
	UpdatedAt time.Time `json:"updated_at"`

	Position int64 `json:"-"`
	// Active says that the server has something to do for it, unless it is Frozen by a restore.
	Active bool `json:"-"`
	Frozen bool `json:"-"`
	// Proposed says that it waits in its pull request.
	Proposed bool `json:"-"`
	// Outside says that its author connects by itself.
	Outside bool `json:"-"`
}

// Open is a change that the server attends to. Without an ID it stands for a repo's drafts.
type Open struct {
	Workspace id.Workspace
	Repo      id.Repo
	ID        id.Change
	Stalled   bool
}
