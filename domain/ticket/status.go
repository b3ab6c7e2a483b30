package ticket

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Status says how far a ticket has come.
type Status string

// The statuses.
const (
	Backlog      Status = "backlog"
	Open         Status = "open"
	InProgress   Status = "inProgress"
	Blocked      Status = "blocked"
	InReview     Status = "inReview"
	Done         Status = "done"
	HasFailed    Status = "failed"
	WasCancelled Status = "cancelled"
)

// Statuses lists them all.
var Statuses = []Status{Backlog, Open, InProgress, Blocked, InReview, Done, HasFailed, WasCancelled}

var workflow = map[Status]struct {
	aliases string
	next    []Status
}{
	Backlog:      {"", []Status{Open, WasCancelled}},
	Open:         {"todo ready pending new", []Status{InProgress, Blocked, WasCancelled}},
	InProgress:   {"doing started active wip", []Status{Blocked, InReview, Done, HasFailed, WasCancelled}},
	Blocked:      {"stuck", []Status{InProgress, WasCancelled}},
	InReview:     {"review reviewing", []Status{InProgress, Done, HasFailed, WasCancelled}},
	Done:         {"closed complete completed finished", nil},
	HasFailed:    {"error errored", nil},
	WasCancelled: {"canceled abandoned dropped", nil},
}

// Refusals about a ticket's status.
var (
	ErrMove     = es.Refusal("illegal_transition", "the ticket cannot move to that status")
	ErrFinished = es.Refusal("ticket_finished", "the ticket is finished")
)

// Terminal reports whether the work is over, well or badly.
func (s Status) Terminal() bool { return len(workflow[s].next) == 0 }

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// UnmarshalJSON reads a status or one of its aliases, in any spelling.
func (s *Status) UnmarshalJSON(raw []byte) error {
	var text string
	_ = json.Unmarshal(raw, &text) // anything else matches no status
	text = separators.Replace(strings.ToLower(text))
	for _, status := range Statuses {
		if strings.EqualFold(text, string(status)) || slices.Contains(strings.Fields(workflow[status].aliases), text) {
			*s = status
			return nil
		}
	}
	return fmt.Errorf("give one of %s, not %.40s", list(Statuses), raw)
}

// checkMove refuses a move that the workflow lacks.
func (s Status) checkMove(to Status) error {
	switch {
	case to == s || slices.Contains(workflow[s].next, to):
		return nil
	case s.Terminal():
		return s.finished()
	}
	return ErrMove.Withf("the ticket is %s and cannot move to %s; it can move to %s, and close_ticket or fail_ticket ends it from here",
		s, to, list(workflow[s].next))
}

func (s Status) finished() error {
	return ErrFinished.Withf("the ticket is %s, which is final; create a new ticket, or ask the operator to reopen this one", s)
}

func list(statuses []Status) string {
	names := make([]string, len(statuses))
	for i, s := range statuses {
		names[i] = string(s)
	}
	return strings.Join(names, ", ")
}
