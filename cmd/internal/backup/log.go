package backup

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/postgres"
)

// logName holds the events of a log that is not in the database.
const logName = "events.jsonl"

// writeLog comes after the dump, and so has every event that the dump has seen.
func writeLog(ctx context.Context, w io.Writer, log eventstore.Store) error {
	buffered := bufio.NewWriter(w)
	lines := json.NewEncoder(buffered)
	lines.SetEscapeHTML(false)
	err := eventstore.Each(ctx, log, math.MaxInt64, func(r es.Record) error { return lines.Encode(r) })
	return errors.Join(err, buffered.Flush())
}

// loadLog makes Postgres the store. It stops at the last event that is known to
// be older than the dump, since a later one may name a blob that the dump lacks.
func (a *Archive) loadLog(ctx context.Context, db *pgx.Conn) error {
	file, err := a.Open(logName)
	if err != nil {
		return err
	}
	defer file.Close()
	var end es.Position
	err = db.QueryRow(ctx, `WITH moved AS (UPDATE wardroom.log SET store = 'postgres')
		SELECT greatest(max(position), $1) FROM wardroom.checkpoints`, a.manifest.LogHead).Scan(&end)
	if err != nil {
		return err
	}
	lines, reached := json.NewDecoder(file), es.Position(0)
	return postgres.Import(ctx, db, func() (r es.Record, more bool, err error) {
		if more = reached < end; more {
			err = lines.Decode(&r)
			reached = r.Position
		}
		return r, more, err
	})
}
