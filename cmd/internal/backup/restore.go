package backup

import (
	"archive/zip"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/pipelines"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/migrations"
)

// Archive is a backup whose every byte has been checked.
type Archive struct {
	*zip.ReadCloser
	manifest Manifest
}

// Open refuses a file that is damaged, or that a newer Wardroom made.
func Open(path string) (*Archive, error) {
	file, err := zip.OpenReader(path)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, err
	}
	a := &Archive{ReadCloser: file}
	if err == nil {
		if err = a.check(); err != nil {
			a.Close()
		}
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s is not a whole Wardroom backup: %w", path, err)
	case a.manifest.Format > migrations.Format:
		a.Close()
		return nil, fmt.Errorf("a newer Wardroom (%s) made %s, in format %d; upgrade this one", a.manifest.Version, path, a.manifest.Format)
	}
	return a, nil
}

func (a *Archive) check() error {
	manifest, err := fs.ReadFile(a, manifestName)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(manifest, &a.manifest); err != nil {
		return err
	}
	if a.manifest.LogHead > 0 {
		err = a.checkSum(logName)
	}
	return errors.Join(err, a.checkSum(a.databaseName()))
}

func (a *Archive) databaseName() string {
	if _, err := fs.Stat(a, dumpName); err == nil {
		return dumpName
	}
	return scriptName
}

// writeScript writes the SQL that makes the database.
func (a *Archive) writeScript(ctx context.Context, to io.Writer) error {
	name := a.databaseName()
	file, err := a.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if name == dumpName {
		return run(ctx, "pg_restore", "", file, to, "--no-owner", "--no-privileges", "--file=-")
	}
	script, err := gzip.NewReader(file)
	if err == nil {
		_, err = io.Copy(to, script) //nolint:gosec // its user trusts a backup with more: its SQL is run
	}
	return err
}

func (a *Archive) checkSum(name string) error {
	file, err := a.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(io.Discard, file) // reading to the end tests it
	return err
}

// Extract writes those of the files that the backup holds into a folder.
func (a *Archive) Extract(folder string, files ...string) error {
	for _, name := range files {
		content, err := fs.ReadFile(a, name)
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name), content, 0o600)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Restored says what a restore brought back.
type Restored struct {
	Manifest
	Head es.Position `json:"head"`
	// CancelledJobs has the kind of each job that was due or running.
	CancelledJobs []string `json:"cancelled_jobs"`
}

// Load fills a database that Wardroom has not used. Work that was due when the
// backup was made is cancelled, because the first server went on to do it.
func (a *Archive) Load(ctx context.Context, databaseURL string) (Restored, error) {
	r := Restored{Manifest: a.manifest}
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		// The parser's own message may repeat the password.
		return r, errors.New("--database-url is not a Postgres URL such as postgres://user:password@host/database")
	}
	db, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return r, err
	}
	defer db.Close(ctx)
	var used bool
	if err := db.QueryRow(ctx, `SELECT to_regnamespace($1) IS NOT NULL`, migrations.Schema).Scan(&used); err != nil {
		return r, err
	} else if used {
		return r, errors.New("the database already has the schema wardroom; restore into an empty one")
	}
	if err := runScript(ctx, databaseURL, func(to io.Writer) error { return a.writeScript(ctx, to) }); err != nil {
		return r, err
	}
	if a.manifest.LogHead > 0 {
		err = a.loadLog(ctx, db)
	}
	if err == nil {
		err = r.settle(ctx, db)
	}
	if err == nil {
		_, err = db.Exec(ctx, leaveGap)
	}
	if err != nil {
		_, undo := db.Exec(context.WithoutCancel(ctx), "DROP SCHEMA "+migrations.Schema+" CASCADE")
		return r, errors.Join(err, undo)
	}
	return r, nil
}

// settle spares a schedule's tick, since each one sets the timer for the next.
func (r *Restored) settle(ctx context.Context, db *pgx.Conn) error {
	return db.QueryRow(ctx, `
		WITH spared AS (
			UPDATE wardroom.river_job SET state = 'available' WHERE state = 'running' AND kind = $2
		), cancelled AS (
			UPDATE wardroom.river_job SET state = 'cancelled', finalized_at = now()
			WHERE state IN ('available', 'running', 'retryable') AND kind <> $2 RETURNING kind
		), marked AS (
			INSERT INTO wardroom.checkpoints SELECT $1, coalesce(max(position), 0) FROM wardroom.events
			ON CONFLICT (name) DO UPDATE SET position = excluded.position RETURNING position
		) SELECT position, ARRAY(SELECT kind FROM cancelled ORDER BY 1) FROM marked`,
		commands.Restored, pipelines.Tick{}.Kind()).Scan(&r.Head, &r.CancelledJobs)
}

// leaveGap records an eventstore.Restore. Positions resume from the time in microseconds,
// which no other copy of this log has reached, not even an earlier restore of the same backup.
const leaveGap = `
	CREATE TABLE IF NOT EXISTS wardroom.restores (head bigint NOT NULL, resumes bigint NOT NULL);
	INSERT INTO wardroom.restores SELECT head, greatest(head + 1000000000, (extract(epoch FROM now()) * 1000000)::bigint)
	FROM (SELECT coalesce(max(position), 0) AS head FROM wardroom.events) AS log`
