package main

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/wardroom-mcp/wardroom/eventstore/localpg"
)

// loadedMeta is the SQL for an envelope, given a random text x.
const loadedMeta = `format('{"actor":{"role":"client","credential_id":"tok_000000000001"},"tool":"bench","call_id":"call_%1$s","correlation_id":"call_%1$s","salt":"%1$s"}', x)::json`

// load runs SQL that writes to the log while the server is stopped, and waits
// until the next one has caught up. No reactor sees those events.
func (r *rig) load(ctx context.Context, sql string) error {
	if _, err := r.settle(ctx); err != nil {
		return err
	}
	if err := r.server.Stop(ctx); err != nil {
		return err
	}
	pg, err := localpg.Start(ctx, filepath.Join(r.data, "postgres"), localpg.Options{})
	if err != nil {
		return err
	}
	err = r.exec(ctx, sql+`; UPDATE wardroom.checkpoints SET position = (SELECT max(position) FROM wardroom.events) WHERE name LIKE 'reactor/%'`)
	if err := errors.Join(err, pg.Stop()); err != nil {
		return err
	}
	if err := r.serve(ctx); err != nil {
		return err
	}
	_, err = r.settle(ctx)
	return err
}
