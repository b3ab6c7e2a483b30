package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wardroom-mcp/wardroom/cmd/internal/backup"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg"
)

// Restore fills an empty data folder from a backup, and with it the empty
// database at databaseURL if that is given. If it fails, both stay empty.
func Restore(ctx context.Context, file, data, databaseURL string) (restored backup.Restored, err error) {
	archive, err := backup.Open(file)
	if err != nil {
		return restored, err
	}
	defer archive.Close()
	if present, err := os.ReadDir(data); len(present) > 0 {
		return restored, fmt.Errorf("%s is not empty; restore into a new folder, named with --data", data)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return restored, err
	}
	if err := os.MkdirAll(data, 0o700); err != nil {
		return restored, err
	}
	defer func() {
		for _, made := range []string{"postgres", PublicKeyFile, CheckpointFile} {
			if err != nil {
				err = errors.Join(err, os.RemoveAll(filepath.Join(data, made)))
			}
		}
	}()
	if err := archive.Extract(data, PublicKeyFile, CheckpointFile); err != nil {
		return restored, err
	}
	if databaseURL != "" {
		return archive.Load(ctx, databaseURL)
	}
	pg, err := localpg.Start(ctx, filepath.Join(data, "postgres"), localpg.Options{})
	if err != nil {
		return restored, err
	}
	restored, err = archive.Load(ctx, pg.URL())
	return restored, errors.Join(err, pg.Stop())
}
