package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/cmd/internal/backup"
	"github.com/wardroom-mcp/wardroom/cmd/internal/terminal"
)

func backupCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Save the running server's data, as of one moment", Args: usage(cobra.ExactArgs(1)),
		RunE: func(c *cobra.Command, words []string) error {
			stop := terminal.Progress(os.Stderr, c.CommandPath())
			err := e.backUp(untilSignal(c.Context()), words[0])
			if stop(); err != nil {
				return err
			}
			if e.json {
				return terminal.JSON(e.out, map[string]string{"file": words[0]})
			}
			fmt.Fprintf(e.out, "Wrote %s. It does not hold the signing key (%s in the data folder, unless --signing-key moves it).\n"+
				"Keep a copy of that apart from your backups: a restored server needs it to go on sealing.\n", words[0], app.SigningKeyFile)
			return nil
		},
	}
}

// backUp replaces the file only by a backup that is whole and on disk.
func (e *env) backUp(ctx context.Context, path string) error {
	partial, err := os.CreateTemp(filepath.Dir(path), ".wardroom-backup-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }() // gone already, after a success
	defer partial.Close()
	body, err := e.get(ctx, "/backup", "", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(partial, body)
	if err = errors.Join(err, partial.Sync()); err != nil {
		return fmt.Errorf("the backup was not finished: %w", err)
	}
	archive, err := backup.Open(partial.Name())
	if err != nil {
		return err
	}
	archive.Close()
	return os.Rename(partial.Name(), path)
}

func restoreCommand(e *env) *cobra.Command {
	var databaseURL string
	c := &cobra.Command{Use: "restore FILE", Short: "Fill an empty data folder from a backup", Args: usage(cobra.ExactArgs(1))}
	c.Flags().StringVar(&databaseURL, "database-url", "", "An empty Postgres database to fill, instead of one in the folder [$WARDROOM_DATABASE_URL]")
	c.RunE = func(c *cobra.Command, words []string) error {
		data, err := e.dataFolder()
		if err != nil {
			return err
		}
		stop := terminal.Progress(os.Stderr, c.CommandPath())
		restored, err := app.Restore(untilSignal(c.Context()), words[0], data, cmp.Or(databaseURL, os.Getenv("WARDROOM_DATABASE_URL")))
		if stop(); err != nil {
			return err
		}
		if e.json {
			return terminal.JSON(e.out, restored)
		}
		fmt.Fprintf(e.out, "Restored the log to position %d, as of %s.\n", restored.Head, restored.Made.Format("2006-01-02 15:04:05 UTC"))
		if restored.LogHead > 0 {
			fmt.Fprintln(e.out, "The log was in EventStoreDB, and is now in Postgres: serve without --eventstore-url.")
		}
		if len(restored.CancelledJobs) > 0 {
			fmt.Fprintf(e.out, "These jobs were under way then, and will not be repeated: %s.\n", strings.Join(restored.CancelledJobs, ", "))
		}
		fmt.Fprintf(e.out, "Copy the signing key to %s, or serve with --signing-key. Without it, old proofs hold and new events are not sealed.\n"+
			"Then run `%s serve`, and repeat any redaction or revocation made since the backup.\n", filepath.Join(data, app.SigningKeyFile), e.invocation())
		return nil
	}
	return c
}
