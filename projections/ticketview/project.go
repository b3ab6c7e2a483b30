// Package ticketview is the read model of tickets and their relations.
package ticketview

import (
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/message"
	"github.com/wardroom-mcp/wardroom/domain/relation"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Projection fills the read model.
var Projection = projections.New("tickets", projections.Version(2),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Created) {
		b.Queue(`INSERT INTO tickets VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8, $9)`, m.Workspace, m.AggregateID(),
			e.Title, e.Description, e.Priority.String(), e.Labels, message.SenderOf(m.Actor).SenderID, m.At, m.Position)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Delegated) {
		set(b, m, `delegated_by = $5, delegation_depth = $6, delegation_root = $7, pipeline_run_id = $8, pipeline_step_id = $9`,
			e.By, e.Depth, e.Root, e.PipelineRun, e.PipelineStep)
	}),
	projections.On(detailsUpdated),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.ProjectChanged) { set(b, m, `project_id = $5`, e.Project) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.PRLinked) {
		set(b, m, `linked_prs = array_append(linked_prs, $5)`, e.PR)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.PRUnlinked) {
		set(b, m, `linked_prs = array_remove(linked_prs, $5)`, e.PR)
	}),

	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.StatusChanged) {
		set(b, m, `status = $5, finished_at = CASE WHEN $6 THEN $3::timestamptz END, output = NULL, error_message = ''`, e.To, e.To.Terminal())
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ ticket.Started) { set(b, m, `started_at = coalesce(started_at, $3)`) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Completed) { set(b, m, `output = $5`, []byte(e.Output)) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Failed) { set(b, m, `error_message = $5`, e.ErrorMessage) }),

	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Assigned) {
		set(b, m, `assignee = $5, team_id = $6`, e.Agent, e.Team)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, _ ticket.Unassigned) { set(b, m, `assignee = '', team_id = ''`) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.CollaboratorAdded) {
		set(b, m, `collaborators = array_append(collaborators, $5), roles = roles || jsonb_build_object($5::text, $6::text)`, e.Agent, e.Role)
	}),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.SpaceAttached) { set(b, m, `space_id = $5`, e.Space) }),
	projections.On(func(b *pgx.Batch, m es.Meta, e ticket.Commented) { set(b, m, `space_id = $5`, e.Space) }),

	projections.On(related),
	projections.On(unrelated),
)

// set changes the event's ticket and marks it as updated. In the assignments,
// $3 is the event's time and args are $5 onwards.
func set(b *pgx.Batch, m es.Meta, assignments string, args ...any) {
	b.Queue(`UPDATE tickets SET updated_at = $3, updated = $4, `+assignments+` WHERE workspace_id = $1 AND id = $2`,
		append([]any{m.Workspace, m.AggregateID(), m.At, m.Position}, args...)...)
}

func detailsUpdated(b *pgx.Batch, m es.Meta, e ticket.DetailsUpdated) {
	var priority *string
	if e.Priority != nil {
		priority = new(e.Priority.String())
	}
	set(b, m, `title = coalesce($5, title), description = coalesce($6, description),
		priority = coalesce($7, priority), labels = coalesce($8, labels)`, e.Title, e.Description, priority, e.Labels)
}

func related(b *pgx.Batch, m es.Meta, e relation.Added) {
	for _, l := range e.Sides() {
		b.Queue(`INSERT INTO ticket_relations VALUES ($1, $2, $3, $4, $5)`,
			m.Workspace, l.Ticket, l.Kind, l.Related, fmt.Sprintf("%d%019d", rank(l.Kind), m.Position))
	}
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
	for _, l := range e.Sides() {
		b.Queue(`DELETE FROM ticket_relations WHERE workspace_id = $1 AND ticket_id = $2 AND relation = $3 AND related_ticket_id = $4`,
			m.Workspace, l.Ticket, l.Kind, l.Related)
	}
}
