package ticket

import (
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// LinkPR ties a pull request to a ticket, or unties it.
type LinkPR struct {
	TicketID id.Ticket `json:"ticket_id"`
	PR       string    `json:"pr_external_id" max:"200" jsonschema:"The pull request's node id."`
	Action   string    `json:"action,omitempty" enum:"link,unlink" default:"link"`
}

// Unlinks reports whether the command takes the link away.
func (c LinkPR) Unlinks() bool { return c.Action == "unlink" }

func (c LinkPR) Decide(t Ticket) ([]Event, error) {
	pr, err := es.Line("pr_external_id", c.PR)
	switch linked := slices.Contains(t.PRs, pr); {
	case err != nil:
		return nil, err
	case linked && c.Unlinks():
		return []Event{PRUnlinked{pr}}, nil
	case linked || c.Unlinks():
		return nil, nil
	case es.Fit("linked_prs", slices.Concat(t.PRs, []string{pr}), maxPRs) != nil:
		return nil, es.ErrTooLarge.Withf("the ticket has %d pull requests and takes no more; unlink one, or split the ticket", len(t.PRs))
	}
	return []Event{PRLinked{pr}}, nil
}
