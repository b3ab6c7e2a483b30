// Package ticketview is the read model of tickets and their relations.
package ticketview

import (
	"cmp"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/message"
	"github.com/wardroom-mcp/wardroom/domain/relation"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Projection fills the read model.
var Projection = projections.New("tickets", projections.Version(10),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Created) {
		insert(b, m, ticket.Imported{Past: ticket.Past{Title: e.Title, Description: e.Description, Priority: e.Priority, Labels: e.Labels, Status: ticket.Open}})
	}),
	projections.On(insert),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Delegated) {
		set(b, m, `delegated_by = v1, delegation_depth = v2, delegation_root = v3, pipeline_run_id = v4, pipeline_step_id = v5`,
			e.By, e.Depth, e.Root, e.PipelineRun, e.PipelineStep)
	}),
	projections.On(detailsUpdated),
	projections.On(updateTerms),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.ProjectChanged) { set(b, m, `project_id = v1`, e.Project) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.PRLinked) {
		set(b, m, `linked_prs = array_append(linked_prs, v1)`, e.PR)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.PRUnlinked) {
		set(b, m, `linked_prs = array_remove(linked_prs, v1)`, e.PR)
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.StatusChanged) {
		set(b, m, `status = v1, finished_at = CASE WHEN v2 THEN happened END, output = NULL, error_message = '', claimed_at = NULL`,
			e.To, e.To.Terminal())
		recount(b, m, e.From, e.To)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ ticket.Started) {
		set(b, m, `started_at = coalesce(started_at, happened)`)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Completed) { set(b, m, `output = v1`, e.Output) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Failed) { set(b, m, `error_message = v1`, e.ErrorMessage) }),

	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Assigned) {
		set(b, m, `assignee = v1, team_id = v2, claimed_at = CASE WHEN assignee = v1 THEN claimed_at END`, e.Agent, e.Team)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ ticket.Unassigned) {
		set(b, m, `assignee = '', team_id = '', claimed_at = NULL`)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ ticket.Claimed) {
		set(b, m, `claimed_at = happened, claim_call = v1`, m.Call)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ ticket.ClaimReleased) { set(b, m, `assignee = ''`) }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ ticket.ClaimLapsed) { set(b, m, `assignee = ''`) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.CollaboratorAdded) {
		set(b, m, `collaborators = array_append(collaborators, v1), roles = roles || jsonb_build_object(v1, v2)`, e.Agent, e.Role)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.SpaceAttached) {
		// Its cause counts as the update, which leaves an imported ticket its own time.
		change(b, m, `space_id = v1`, e.Space)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Commented) { set(b, m, `space_id = v1`, e.Space) }),

	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.RepoChosen) { set(b, m, `repo_id = v1`, e.Repo) }),
	projections.On(func(b *pgx.Batch, m es.Meta, _ ticket.Supervised) { set(b, m, `supervised = true`) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.DeliveryStarted) {
		set(b, m, `change_id = v1, claimed_at = NULL`, e.Change)
	}),
	projections.On(related),
	projections.On(unrelated),

	projections.On(synced),
	projections.On(trackerAdded),
	projections.On(trackerResumed),
	projections.On(trackerRemoved),
)

// cleared is the SQL test of a status that blocks nothing.
const cleared = `status IN ('done', 'cancelled')`

// inserted keeps a batch's new tickets from coming between a change of status and its recount.
// They may come before both, or after.
const inserted = "inserted"

// insert adds a ticket, whose links may have come before it. A finished one queues
// a recount, so the blockers that a row cannot see are rightly taken as unfinished.
func insert(b *pgx.Batch, m es.Meta, e ticket.Imported) {
	created := cmp.Or(e.CreatedAt, m.At)
	projections.QueueRow(b, projections.Order{As: []string{m.AggregateID(), inserted}}, `INSERT INTO tickets (workspace_id, id, title, description, priority, labels, created_by, created_at, updated_at, updated,
			status, assignee, started_at, finished_at, old_key, queue, described_by, described, nested, blockers)
		SELECT workspace, ticket, title, description, priority, CASE WHEN labels IS NOT NULL THEN ARRAY(SELECT json_array_elements_text(labels)) END,
			creator, created, changed, position, state, assignee, started, ended, old_key, queue, writer, revision,
			(SELECT true FROM ticket_relations WHERE related_ticket_id = ticket AND relation IN ('parent_of', 'sub_issue_of') AND workspace_id = workspace LIMIT 1) IS TRUE, (
			SELECT count(*) FROM ticket_relations r WHERE related_ticket_id = ticket AND relation = 'blocking' AND workspace_id = workspace
			AND (SELECT `+cleared+` FROM tickets WHERE id = r.ticket_id AND workspace_id = workspace) IS NOT TRUE)
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::json[], $7::text[], $8::timestamptz[], $9::timestamptz[], $10::bigint[],
			$11::text[], $12::text[], $13::timestamptz[], $14::timestamptz[], $15::text[], $16::text[], $17::text[], $18::bigint[])
			AS added (workspace, ticket, title, description, priority, labels, creator, created, changed, position, state, assignee, started, ended, old_key, queue, writer, revision)`,
		m.Workspace, m.AggregateID(), e.Title, e.Description, e.Priority.String(), e.Labels, cmp.Or(e.CreatedBy, message.SenderOf(m.Actor).SenderID),
		created, cmp.Or(e.UpdatedAt, created), m.Position, e.Status, e.Agent, es.OrNull(e.StartedAt), es.OrNull(e.FinishedAt), e.Key,
		fmt.Sprintf("%s%s%019d", urgency(e.Priority), created.UTC().Format("20060102150405.000000"), m.Position), m.Written().By, m.Revision)
	recount(b, m, ticket.Open, e.Status)
	addTerms(b, m, e.Past)
}

// urgency sorts a ticket without a priority last.
func urgency(p ticket.Priority) string { return fmt.Sprint(cmp.Or(int(p), 5)) }

// recount tells the tickets that the event's ticket blocks when it stops or starts blocking them.
func recount(b *pgx.Batch, m es.Meta, from, to ticket.Status) {
	if from.Blocks() == to.Blocks() {
		return
	}
	step := 1
	if !to.Blocks() {
		step = -1
	}
	projections.QueueRow(b, projections.Order{After: []string{m.AggregateID()}}, `UPDATE tickets SET blockers = blockers + steps FROM (
		SELECT `+found+`, sum(step) AS steps FROM unnest($1::text[], $2::text[], $3::integer[]) AS moved (workspace, blocker, step),
			LATERAL (SELECT ticket_id FROM ticket_relations WHERE related_ticket_id = blocker AND relation = 'blocked_by' AND workspace_id = workspace OFFSET 0) AS blocked (ticket)
		GROUP BY workspace, ticket) AS changes WHERE ctid = found`, m.Workspace, m.AggregateID(), step)
}

// block counts a link that comes or goes, if it is one from an unfinished blocker.
func block(b *pgx.Batch, m es.Meta, l relation.Link, change int) {
	if l.Kind == relation.Blocking {
		b.Queue(`UPDATE tickets SET blockers = blockers + $4 WHERE workspace_id = $1 AND id = $3
			AND (SELECT `+cleared+` FROM tickets WHERE id = $2 AND workspace_id = $1) IS NOT TRUE`, m.Workspace, l.Ticket, l.Related, change)
	}
}

func detailsUpdated(b *pgx.Batch, m es.Meta, e ticket.DetailsUpdated) {
	var priority, digit *string
	if e.Priority != nil {
		priority, digit = new(e.Priority.String()), new(urgency(*e.Priority))
	}
	set(b, m, `title = coalesce(v1, title), description = coalesce(v2, description), priority = coalesce(v3, priority),
		labels = CASE WHEN v4 IS NULL THEN labels ELSE ARRAY(SELECT json_array_elements_text(v4)) END, queue = coalesce(v5 || substr(queue, 2), queue),
		described_by = CASE WHEN v2 IS NULL THEN described_by ELSE v6 END, described = CASE WHEN v2 IS NULL THEN described ELSE v7 END`,
		e.Title, e.Description, priority, e.Labels, digit, m.Written().By, int(m.Revision))
}

func related(b *pgx.Batch, m es.Meta, e relation.Added) {
	block(b, m, e.Link, 1)
	relinked(b, m, e.Link)
	for _, l := range e.Sides() {
		b.Queue(`INSERT INTO ticket_relations VALUES ($1, $2, $3, $4, $5)`,
			m.Workspace, l.Ticket, l.Kind, l.Related, fmt.Sprintf("%d%019d", rank(l.Kind), m.Position))
	}
	if e.Kind == relation.SubIssueOf {
		b.Queue(`UPDATE tickets SET nested = true WHERE id IN ($2, $3) AND workspace_id = $1 AND NOT nested`, m.Workspace, e.Ticket, e.Related)
	}
	logLink(b, m, e.Link, false)
}

func rank(kind relation.Kind) int {
	switch kind {
	case relation.SubIssueOf:
		return 0
	case relation.ParentOf:
		return 1
	}
	return 2
}

func unrelated(b *pgx.Batch, m es.Meta, e relation.Removed) {
	block(b, m, e.Link, -1)
	relinked(b, m, e.Link)
	for _, l := range e.Sides() {
		b.Queue(`DELETE FROM ticket_relations WHERE workspace_id = $1 AND ticket_id = $2 AND relation = $3 AND related_ticket_id = $4`,
			m.Workspace, l.Ticket, l.Kind, l.Related)
	}
	logLink(b, m, e.Link, true)
}
