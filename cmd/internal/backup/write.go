// Package backup copies the database into a zip file, and back. Postgres's own
// programs do the copying, so any later Wardroom can migrate what they restore.
package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/migrations"
)

const (
	manifestName = "manifest.json"
	// scriptName is plain SQL, since only a pg_restore as new as its pg_dump reads any other form.
	scriptName = "database.sql.gz"
	// dumpName is what format 1 has in its place.
	dumpName = "database.dump"
)

// Manifest says where a backup came from.
type Manifest struct {
	Format  int       `json:"format"`
	Version string    `json:"version"`
	Made    time.Time `json:"made_at"`
	// LogHead is set if the log was outside the database: where it ended before the dump.
	LogHead es.Position `json:"log_head,omitempty"`
}

// Source is what a backup is made of.
type Source struct {
	DatabaseURL, Version string
	// Files are those of the Folder to keep, if they exist.
	Folder string
	Files  []string
	// Log is nil if the database holds it.
	Log eventstore.Store
}

// Write streams a backup of the data as of one moment. The files are read
// first, so none is ahead of the data.
func Write(ctx context.Context, w io.Writer, from Source) (err error) {
	manifest := Manifest{Format: migrations.Format, Version: from.Version, Made: time.Now().UTC()}
	if from.Log != nil {
		if manifest.LogHead, err = from.Log.Head(ctx); err != nil {
			return err
		}
	}
	archive := zip.NewWriter(w)
	add := func(name string) (io.Writer, error) {
		return archive.CreateHeader(&zip.FileHeader{Name: name, Modified: manifest.Made})
	}
	entry, err := add(manifestName)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(entry).Encode(manifest); err != nil {
		return err
	}
	for _, name := range from.Files {
		content, err := os.ReadFile(filepath.Join(from.Folder, name))
		if err == nil {
			if entry, err = add(name); err == nil {
				_, err = entry.Write(content)
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if entry, err = add(scriptName); err != nil {
		return err
	}
	// Read models are rebuilt, and logins belong to one Postgres.
	err = run(ctx, "pg_dump", from.DatabaseURL, nil, entry, "--format=plain", "--compress=1", "--no-owner", "--no-privileges", "--schema="+migrations.Schema,
		"--no-unlogged-table-data", "--exclude-table-data=wardroom.analysts", "--exclude-table-data=wardroom.river_leader",
		"--exclude-table-data=wardroom.nodes", "--exclude-table-data=wardroom.log_index")
	if err == nil && from.Log != nil {
		if entry, err = archive.Create(logName); err == nil {
			err = writeLog(ctx, entry, from.Log)
		}
	}
	if err != nil {
		return err
	}
	return archive.Close()
}
