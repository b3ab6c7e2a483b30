package ticketview

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/ticket"
	"github.com/wardroom-mcp/wardroom/projections"
)

var termIndex = projections.TermIndex{Table: "ticket_terms", Expression: "(old_key || issue_key || title || description || labels)"}

// How many tickets are looked up one by one before a scan is the cheaper way. It tests a label faster than words.
const mostByWords, mostByLabel = 3000, 300

// labelTerms marks each label's ends, so that "ui" has terms, and not those of "build".
func labelTerms(labels ...string) []string {
	marked := make([]string, len(labels))
	for i, label := range labels {
		marked[i] = "\x00" + label + "\x00"
	}
	return marked
}

func addTerms(b *pgx.Batch, m es.Meta, t ticket.Past) {
	projections.QueueRow(b, projections.Order{As: []string{"terms " + m.AggregateID()}}, `INSERT INTO ticket_terms
		SELECT workspace, ticket, old_key::smallint[], '{}', title::smallint[], description::smallint[], labels::smallint[]
		FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[]) AS added (workspace, ticket, old_key, title, description, labels)`,
		m.Workspace, m.AggregateID(), projections.Terms(t.Key), projections.Terms(t.Title), projections.Terms(t.Description), projections.Terms(labelTerms(t.Labels...)...))
}

func setTerms(b *pgx.Batch, m es.Meta, column string, texts ...string) {
	projections.QueueRow(b, projections.InTurn("terms "+m.AggregateID()), `UPDATE ticket_terms SET `+column+` = terms FROM (
		SELECT (SELECT ctid FROM ticket_terms WHERE id = ticket AND workspace_id = workspace) AS found, terms::smallint[]
		FROM unnest($1::text[], $2::text[], $3::text[]) AS given (workspace, ticket, terms) OFFSET 0) AS changes WHERE ctid = found AND `+column+` <> terms`,
		m.Workspace, m.AggregateID(), projections.Terms(texts...))
}

func updateTerms(b *pgx.Batch, m es.Meta, e ticket.DetailsUpdated) {
	if e.Title != nil {
		setTerms(b, m, "title", *e.Title)
	}
	if e.Description != nil {
		setTerms(b, m, "description", *e.Description)
	}
	if e.Labels != nil {
		setTerms(b, m, "labels", labelTerms(*e.Labels...)...)
	}
}

// narrowed returns the selection with its candidates, if its words or its label are rare.
func (q *Queries) narrowed(ctx context.Context, workspace id.Workspace, s Selection) (_ Selection, err error) {
	if s.candidates != nil {
		return s, nil
	}
	texts, most := []string{s.Query}, mostByWords
	if s.Query == "" {
		most = mostByLabel
	}
	if s.Label != "" {
		texts = append(texts, labelTerms(s.Label)...)
	}
	s.candidates, err = termIndex.Candidates(ctx, q.models, workspace, projections.Terms(texts...), most)
	if s.candidates != nil && s.Query != "" {
		s.candidates = append(s.candidates, s.wantedID())
	}
	return s, err
}
