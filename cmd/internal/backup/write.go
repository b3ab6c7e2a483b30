// Package backup copies the database into a zip file, and back. Postgres's own
// programs do the copying, so any later Wardroom can migrate what they restore.
package backup

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/localpg"
	"github.com/wardroom-mcp/wardroom/migrations"
)

const (
	manifestName = "manifest.json"
	dumpName     = "database.dump"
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
	if entry, err = add(dumpName); err != nil {
		return err
	}
	// Read models are rebuilt, and logins belong to one Postgres.
	err = run(ctx, "pg_dump", from.DatabaseURL, nil, entry, "--format=custom", "--compress=1", "--schema="+migrations.Schema,
		"--no-unlogged-table-data", "--exclude-table-data=wardroom.analysts", "--exclude-table-data=wardroom.river_leader",
		"--exclude-table-data=wardroom.nodes")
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

func run(ctx context.Context, name, databaseURL string, in io.Reader, out io.Writer, flags ...string) error {
	failed := es.Refusal("backup_failed", "")
	program, err := localpg.Program(name)
	if err != nil {
		return failed.Withf("%v", err)
	}
	u, err := url.Parse(databaseURL)
	if err != nil || !strings.HasPrefix(u.Scheme, "postgres") {
		return failed.Withf("%s needs --database-url in the form postgres://user:password@host/database", name)
	}
	// Anyone can read a command line, and libpq refuses the pool's settings.
	query := u.Query()
	password, _ := u.User.Password()
	password = cmp.Or(query.Get("password"), password, os.Getenv("PGPASSWORD"))
	maps.DeleteFunc(query, func(key string, _ []string) bool { return key == "password" || strings.HasPrefix(key, "pool_") })
	u.User, u.RawQuery = url.User(u.User.Username()), strings.ReplaceAll(query.Encode(), "+", "%20")

	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, append(flags, "--no-password", "--dbname="+u.String())...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), "PGPASSWORD="+password), in, out, &stderr
	if err := cmd.Run(); err != nil {
		return failed.Withf("%s: %v: %.1000s", name, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}
