package console

import (
	"errors"
	"strconv"

	"github.com/wardroom-mcp/wardroom/domain/change"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/person"
	"github.com/wardroom-mcp/wardroom/projections"
	"github.com/wardroom-mcp/wardroom/projections/accessview"
	"github.com/wardroom-mcp/wardroom/projections/governanceview"
	"github.com/wardroom-mcp/wardroom/projections/pipelineview"
	"github.com/wardroom-mcp/wardroom/projections/runview"
)

// inboxRows bounds each kind of item. More appear as those are answered.
const inboxRows = 50

// inbox is what waits for a person.
type inbox struct {
	// Confirmations come from each of the visitor's workspaces, since an open console is the approver of all.
	Confirmations         []accessview.Confirmation
	Forms                 []runview.Form
	Approvals             []governanceview.Approval
	Plans, Orchestrations []pipelineview.Item
	Changes               []change.Summary
	// Count is empty for none, and ends in + if there are more.
	Count string
}

// Inbox is read once, for both the page and its title.
func (v *visit) Inbox() (*inbox, error) {
	if v.inbox != nil {
		return v.inbox, nil
	}
	var t tally
	in := &inbox{
		Confirmations:  v.confirmations(&t),
		Forms:          waiting[runview.Form](v, &t, "form.list"),
		Approvals:      waiting[governanceview.Approval](v, &t, "approval.list", "status", "pending"),
		Plans:          waiting[pipelineview.Item](v, &t, "plan.list", "status", "proposed"),
		Orchestrations: waiting[pipelineview.Item](v, &t, "orchestration.list", "status", "proposed"),
		Changes:        waiting[change.Summary](v, &t, "change.list", "for_me", true),
	}
	if t.count > 0 {
		in.Count = strconv.Itoa(t.count) + t.more
	}
	if t.err == nil {
		v.inbox = in
	}
	return in, t.err
}

func (v *visit) confirmations(t *tally) (all []accessview.Confirmation) {
	for _, in := range v.Me.Roles.Where(person.Viewer) {
		before := t.err
		all = append(all, waiting[accessview.Confirmation](v, t, "confirmation.list", "workspace_id", in)...)
		if errors.Is(t.err, es.ErrNotFound) { // a role outlasts its workspace
			t.err = before
		}
	}
	return all
}

type tally struct {
	count int
	more  string
	err   error
}

func waiting[T any](v *visit, t *tally, list string, arguments ...any) []T {
	page, err := ask[projections.Items[T]](v, list, append(arguments, "limit", inboxRows)...)
	if t.count, t.err = t.count+page.Count, errors.Join(t.err, err); page.HasMore {
		t.more = "+"
	}
	return page.Items
}
