package projections

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Latest begins a statement of which a batch needs only the last for each $1 and
// $2, because it overwrites the earlier ones and no handler reads what it sets.
// Postgres walks every version that a transaction has made of a row.
const Latest = "/* latest */ "

func withoutSuperseded(statements []*pgx.QueuedQuery) []*pgx.QueuedQuery {
	type row struct {
		sql           string
		workspace, id any
	}
	last := map[row]*pgx.QueuedQuery{}
	for _, s := range statements {
		if strings.HasPrefix(s.SQL, Latest) {
			last[row{s.SQL, s.Arguments[0], s.Arguments[1]}] = s
		}
	}
	return slices.DeleteFunc(statements, func(s *pgx.QueuedQuery) bool {
		return strings.HasPrefix(s.SQL, Latest) && last[row{s.SQL, s.Arguments[0], s.Arguments[1]}] != s
	})
}

// column holds one argument of several rows.
type column []any

// QueueRow queues a statement that takes each argument as an array, to unnest.
// Rows that follow each other share one statement, since starting it costs
// Postgres more than a row does. So a row must not need to see those before it.
func QueueRow(b *pgx.Batch, sql string, args ...any) {
	if b.Len() == 0 || b.QueuedQueries[b.Len()-1].SQL != sql {
		b.Queue(sql, slices.Repeat([]any{column(nil)}, len(args))...)
	}
	columns := b.QueuedQueries[b.Len()-1].Arguments
	for i, arg := range args {
		columns[i] = append(columns[i].(column), arg)
	}
}

// rowsOf counts the calls of QueueRow that made a statement.
func rowsOf(statement *pgx.QueuedQuery) int {
	if len(statement.Arguments) == 0 {
		return 0
	}
	first, _ := statement.Arguments[0].(column)
	return len(first)
}
