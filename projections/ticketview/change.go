package ticketview

import (
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/projections"
)

// found looks tickets up one by one, since for a join a young table's planner would scan the workspace.
const found = `(SELECT ctid FROM tickets WHERE id = ticket AND workspace_id = workspace) AS found`

// set is change, and marks the ticket as updated.
func set(b *pgx.Batch, m es.Meta, assignments string, values ...any) {
	change(b, m, `updated_at = happened, updated = position, `+assignments, values...)
}

// change updates the event's ticket. The assignments can name the event's time
// as happened, and the values as v1, v2 and so on.
func change(b *pgx.Batch, m es.Meta, assignments string, values ...any) {
	arrays, names := `$1::text[], $2::text[], $3::timestamptz[], $4::bigint[]`, `workspace, ticket, happened, position`
	for i, value := range values {
		arrays += fmt.Sprintf(", $%d::%s[]", i+5, sqlType(value))
		names += fmt.Sprintf(", v%d", i+1)
	}
	order := projections.Order{After: []string{m.AggregateID(), inserted}, As: []string{m.AggregateID()}}
	projections.QueueRow(b, order, `UPDATE tickets SET `+assignments+`
		FROM (SELECT `+found+`, * FROM unnest(`+arrays+`) AS given (`+names+`) OFFSET 0) AS changes WHERE ctid = found`,
		append([]any{m.Workspace, m.AggregateID(), m.At, m.Position}, values...)...)
}

func sqlType(value any) string {
	switch value.(type) {
	case bool:
		return "boolean"
	case int:
		return "integer"
	case json.RawMessage, *[]string:
		return "json"
	}
	return "text"
}
