package projections

import "github.com/jackc/pgx/v5"

// Order says how far a row may move ahead of those queued before it. Its keys
// mean something only to the projection, and are mostly ids.
type Order struct {
	// After keeps the row in a later statement than any earlier row with one of these in As.
	After []string
	As    []string
}

// InTurn is the Order of rows that read or change one thing.
func InTurn(key string) Order {
	keys := []string{key}
	return Order{keys, keys}
}

type row struct {
	order Order
	args  []any
}

// column holds one argument of several rows.
type column []any

// QueueRow queues one row of a statement that takes each argument as an array,
// to unnest. Starting a statement costs Postgres more than a row does, so the row
// joins the batch's last statement of the same text if its Order allows. It never
// passes a statement from b.Queue, and cannot see the rows that it shares one with.
func QueueRow(b *pgx.Batch, order Order, sql string, args ...any) {
	b.Queue(sql, row{order, args})
}

// merged gathers a projection's rows into statements.
func merged(queued []*pgx.QueuedQuery) (statements []*pgx.QueuedQuery) {
	// Places in statements, counted from 1: by text, and by key.
	open, placed := map[string]int{}, map[string]int{}
	for _, q := range queued {
		r, ok := rowOf(q)
		if !ok {
			statements = append(statements, q)
			clear(open)
			continue
		}
		at := open[q.SQL]
		for _, key := range r.order.After {
			if placed[key] >= at {
				at = 0
			}
		}
		if at == 0 {
			q.Arguments = make([]any, len(r.args))
			statements = append(statements, q)
			at = len(statements)
			open[q.SQL] = at
		}
		columns := statements[at-1].Arguments
		for i, arg := range r.args {
			earlier, _ := columns[i].(column)
			columns[i] = append(earlier, arg)
		}
		for _, key := range r.order.As {
			placed[key] = max(placed[key], at)
		}
	}
	return statements
}

func rowOf(q *pgx.QueuedQuery) (r row, ok bool) {
	if len(q.Arguments) == 1 {
		r, ok = q.Arguments[0].(row)
	}
	return r, ok
}

// rowsOf counts the rows that a statement has gathered. One from b.Queue counts as one.
func rowsOf(statement *pgx.QueuedQuery) int {
	if len(statement.Arguments) == 0 {
		return 1
	}
	first, _ := statement.Arguments[0].(column)
	return max(len(first), 1)
}
