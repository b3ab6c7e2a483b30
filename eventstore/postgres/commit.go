package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// appendLock is held from before a writer looks at the log until it commits.
const appendLock int64 = 0x77617264_6c6f6721 // "wardlog!"

// insertSQL adds rows after position $14, but only if $1 is the head and each
// stream in $2 is at its revision in $3. The unique indexes alone would miss an
// expectation that is too high, and would fill Postgres's log with errors.
const insertSQL = `
	INSERT INTO wardroom.events (` + columns + `)
	SELECT $14::bigint + n, revision, at, schema_version, size, id, type, workspace_id, stream, meta, data
	FROM unnest($4::bigint[], $5::timestamptz[], $6::integer[], $7::integer[], $8::text[], $9::text[], $10::text[], $11::text[], $12::json[], $13::json[])
		WITH ORDINALITY AS added (revision, at, schema_version, size, id, type, workspace_id, stream, meta, data, n)
	WHERE $1::bigint = (` + headSQL + `) AND NOT EXISTS (
		SELECT FROM unnest($2::text[], $3::bigint[]) AS expected (stream, revision)
		WHERE expected.revision <> coalesce(
			(SELECT e.revision FROM wardroom.events e WHERE e.stream = expected.stream ORDER BY e.revision DESC LIMIT 1), 0))`

// inspectSQL gives a stream's revision, the ids of its events after revision $2
// up to $3, and the position of event $3.
const inspectSQL = `
	SELECT coalesce((SELECT revision FROM wardroom.events WHERE stream = $1 ORDER BY revision DESC LIMIT 1), 0),
		ARRAY(SELECT id FROM wardroom.events WHERE stream = $1 AND revision > $2 AND revision <= $3 ORDER BY revision),
		coalesce((SELECT position FROM wardroom.events WHERE stream = $1 AND revision = $3), 0)`

// commit decides each command of a group and makes the accepted ones durable.
func (w *writer) commit(ctx context.Context, group []*command) ([]outcome, error) {
	if distinctStreams(group) && group[0].blocked() == nil {
		if outcomes, err := w.commitAll(ctx, group); outcomes != nil || err != nil {
			return outcomes, err
		}
	}
	return w.commitEach(ctx, group)
}

func distinctStreams(group []*command) bool {
	seen := make(map[string]bool, len(group))
	for _, c := range group {
		seen[c.stream] = true
	}
	return len(seen) == len(group)
}

// commitAll is the usual case, in one round trip: the cached head is right and
// no command conflicts. Otherwise it writes nothing and returns nil.
func (w *writer) commitAll(ctx context.Context, group []*command) ([]outcome, error) {
	plan := w.newInsertion(w.tail.head())
	outcomes := make([]outcome, len(group))
	for i, c := range group {
		outcomes[i].position = plan.add(c)
	}
	// A batch is one transaction. The lock is a statement of its own so that
	// the insert's snapshot is taken after the wait.
	batch := &pgx.Batch{}
	w.queueLock(batch)
	plan.queue(batch)
	if err := w.session.conn.SendBatch(ctx, batch).Close(); err != nil || !plan.inserted {
		return nil, err
	}
	w.tail.add(plan.rows)
	return outcomes, nil
}

// commitEach looks at the log under the lock, and so fails only the commands
// that conflict.
func (w *writer) commitEach(ctx context.Context, group []*command) ([]outcome, error) {
	var head es.Position
	found := make([]streamState, len(group))
	batch := &pgx.Batch{}
	batch.Queue("BEGIN")
	w.queueLock(batch)
	batch.Queue(headSQL).QueryRow(func(r pgx.Row) error { return r.Scan(&head) })
	for i, c := range group {
		batch.Queue(inspectSQL, c.stream, c.expected, c.last()).QueryRow(func(r pgx.Row) error {
			return r.Scan(&found[i].revision, &found[i].ids, &found[i].position)
		})
	}
	if err := w.session.conn.SendBatch(ctx, batch).Close(); err != nil {
		return nil, err
	}
	w.tail.advance(head)

	plan := w.newInsertion(head)
	outcomes := make([]outcome, len(group))
	for i, c := range group {
		if outcomes[i].err = c.blocked(); outcomes[i].err == nil {
			outcomes[i] = plan.decide(c, found[i])
		}
		c.failure = outcomes[i].err
	}
	if len(plan.rows) == 0 {
		if err := w.rollBack(ctx); err != nil {
			return nil, err
		}
		return outcomes, nil
	}
	batch = &pgx.Batch{}
	plan.queue(batch)
	batch.Queue("COMMIT")
	if err := w.session.conn.SendBatch(ctx, batch).Close(); err != nil {
		return nil, err
	}
	if !plan.inserted {
		return nil, errors.New("the events table changed under the append lock; something other than Wardroom writes to it")
	}
	w.tail.add(plan.rows)
	return outcomes, nil
}

// queueLock also notifies other nodes, which Postgres does only on commit.
func (w *writer) queueLock(batch *pgx.Batch) {
	if w.session.exclusive {
		batch.Queue(`SELECT pg_advisory_xact_lock($1)`, appendLock)
		return
	}
	batch.Queue(`SELECT pg_advisory_xact_lock($1), pg_notify($2, $3)`, appendLock, channel, w.node)
}

func (w *writer) rollBack(ctx context.Context) error {
	const idle = 'I'
	if w.session.conn.PgConn().TxStatus() == idle {
		return nil
	}
	_, err := w.session.conn.Exec(ctx, "ROLLBACK")
	return err
}

// streamState is what inspectSQL found for one command.
type streamState struct {
	revision int64
	ids      []string
	position es.Position
}

// insertion is the rows that one transaction adds after a head.
type insertion struct {
	head es.Position
	// base is the head, or the far side of a restore's gap.
	base  es.Position
	rows  []row
	metas pgtype.FlatArray[[]byte]
	// expected is the revision of each stream before the transaction.
	expected map[string]int64
	inserted bool
}

func (w *writer) newInsertion(head es.Position) *insertion {
	return &insertion{head: head, base: max(head, w.resumes), expected: map[string]int64{}}
}

// add gives the command's rows their positions, and returns the last.
func (in *insertion) add(c *command) es.Position {
	if _, ok := in.expected[c.stream]; !ok {
		in.expected[c.stream] = c.expected
	}
	for i, r := range c.rows {
		r.Position = in.base + es.Position(len(in.rows)+1)
		in.rows, in.metas = append(in.rows, r), append(in.metas, c.metas[i])
	}
	return in.base + es.Position(len(in.rows))
}

// decide adds the command, finds that it has landed already, or refuses it.
func (in *insertion) decide(c *command, stream streamState) outcome {
	// Earlier commands of the group count as part of the stream.
	for i := range in.rows {
		if r := &in.rows[i]; r.Stream == c.stream {
			stream.revision = r.Revision
			if r.Revision > c.expected && r.Revision <= c.last() {
				stream.ids, stream.position = append(stream.ids, r.ID), r.Position
			}
		}
	}
	switch {
	case stream.revision == c.expected:
		return outcome{position: in.add(c)}
	case slices.EqualFunc(c.rows, stream.ids, func(r row, id string) bool { return r.ID == id }):
		return outcome{position: stream.position}
	}
	return outcome{err: fmt.Errorf("%w: %s is at %d, not %d", eventstore.ErrConflict, c.stream, stream.revision, c.expected)}
}

func (in *insertion) queue(batch *pgx.Batch) {
	streams, revisions := make([]string, 0, len(in.expected)), make([]int64, 0, len(in.expected))
	for stream, revision := range in.expected {
		streams, revisions = append(streams, stream), append(revisions, revision)
	}
	batch.Queue(insertSQL, int64(in.head), streams, revisions,
		column(in.rows, func(r *row) int64 { return r.Revision }),
		column(in.rows, func(r *row) time.Time { return r.At }),
		column(in.rows, func(r *row) int { return r.Schema }),
		column(in.rows, func(r *row) int { return r.size }),
		column(in.rows, func(r *row) string { return r.ID }),
		column(in.rows, func(r *row) string { return r.Type }),
		column(in.rows, func(r *row) string { return string(r.Workspace) }),
		column(in.rows, func(r *row) string { return r.Stream }),
		in.metas,
		column(in.rows, func(r *row) []byte { return r.Data }),
		int64(in.base),
	).Exec(func(tag pgconn.CommandTag) error {
		in.inserted = tag.RowsAffected() > 0
		return nil
	})
}

// column returns one field of every row, as an array that pgx encodes without
// reflection.
func column[T any](rows []row, field func(*row) T) pgtype.FlatArray[T] {
	values := make(pgtype.FlatArray[T], len(rows))
	for i := range rows {
		values[i] = field(&rows[i])
	}
	return values
}
