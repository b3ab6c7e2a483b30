package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// Import copies another store's records into a database that no node is using.
// They keep their positions, which their seals cover.
func Import(ctx context.Context, conn *pgx.Conn, next func() (r es.Record, more bool, err error)) error {
	names := []string{"position", "revision", "at", "schema_version", "size", "id", "type", "workspace_id", "stream", "meta", "data"}
	_, err := conn.CopyFrom(ctx, pgx.Identifier{"wardroom", "events"}, names, pgx.CopyFromFunc(func() ([]any, error) {
		r, more, err := next()
		if err != nil || !more {
			return nil, err
		}
		e, err := backend.Encode(r)
		return []any{int64(e.Position), e.Revision, e.At, e.Schema, e.Size, e.ID, e.Type, string(e.Workspace), e.Stream, []byte(e.Provenance), []byte(e.Data)}, err
	}))
	return err
}
