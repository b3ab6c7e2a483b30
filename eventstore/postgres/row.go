package postgres

import (
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// rowOverhead stands for a row's fixed-width columns in its size.
const rowOverhead = 64

// columns are those of the events table, in the order that scanRow reads them.
const columns = `position, revision, at, schema_version, size, id, type, workspace_id, stream, meta, data`

// row is a record with the size that bounds groups, batches and the tail.
type row struct {
	es.Record
	size int
}

// metaColumn is the part of the envelope that has no columns of its own.
type metaColumn struct {
	Actor es.Actor `json:"actor"`
	es.Origin
	Salt string `json:"salt,omitempty"`
}

func encodeMeta(m es.Meta) (json.RawMessage, error) {
	return es.Marshal(metaColumn{Actor: m.Actor, Origin: m.Origin, Salt: m.Salt})
}

func sizeOf(r es.Record, meta json.RawMessage) int {
	return rowOverhead + len(r.ID) + len(r.Type) + len(r.Workspace) + len(r.Stream) + len(meta) + len(r.Data)
}

func scanRow(from pgx.CollectableRow) (row, error) {
	var (
		r       row
		encoded []byte
		meta    metaColumn
	)
	// As plain bytes, the data does not pass through a JSON decoder.
	err := from.Scan((*int64)(&r.Position), &r.Revision, &r.At, &r.Schema, &r.size,
		&r.ID, &r.Type, (*string)(&r.Workspace), &r.Stream, &encoded, (*[]byte)(&r.Data))
	if err != nil {
		return row{}, err
	}
	if err := json.Unmarshal(encoded, &meta); err != nil {
		return row{}, fmt.Errorf("%w: the envelope at position %d: %w", errDamaged, r.Position, err)
	}
	r.At, r.Actor, r.Origin, r.Salt = r.At.UTC(), meta.Actor, meta.Origin, meta.Salt
	return r, nil
}
