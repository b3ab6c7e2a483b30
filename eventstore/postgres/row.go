package postgres

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// columns are those of the events table, in the order that scanRow reads them.
const columns = `position, revision, at, schema_version, size, id, type, workspace_id, stream, meta, data`

// row is a record with the size that bounds groups, batches and the tail.
type row struct {
	es.Record
	size int
}

func scanRow(from pgx.CollectableRow) (row, error) {
	var (
		r       row
		encoded []byte
		meta    backend.Provenance
	)
	// As plain bytes, the data does not pass through a JSON decoder.
	err := from.Scan((*int64)(&r.Position), &r.Revision, &r.At, &r.Schema, &r.size,
		&r.ID, &r.Type, (*string)(&r.Workspace), &r.Stream, &encoded, (*[]byte)(&r.Data))
	if err != nil {
		return row{}, err
	}
	if err := json.Unmarshal(encoded, &meta); err != nil {
		return row{}, fmt.Errorf("%w: the envelope at position %d: %w", backend.ErrDamaged, r.Position, err)
	}
	r.At, r.Actor, r.Origin, r.Salt, r.RedactionSalt = r.At.UTC(), meta.Actor, meta.Origin, meta.Salt, meta.RedactionSalt
	return r, nil
}

func byPosition(a, b row) int { return cmp.Compare(a.Position, b.Position) }
