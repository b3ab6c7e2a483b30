//go:build newerpostgres

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/wardroom-mcp/wardroom/cmd/internal/app"
	"github.com/wardroom-mcp/wardroom/cmd/internal/serverproc/proctest"
)

// NEWER_POSTGRES is the bin folder of a later major version than the host's own.
func TestABackupMovesToANewerPostgresAndBack(t *testing.T) {
	require.DirExists(t, os.Getenv("NEWER_POSTGRES"))
	older := os.Getenv("PATH")
	newer := os.Getenv("NEWER_POSTGRES") + string(os.PathListSeparator) + older
	data := folder(t)
	do := func(words ...string) string { return succeeds(t, wardroom(t, data, words...)) }
	version := func() string {
		text, err := os.ReadFile(filepath.Join(data, "postgres", "data", "PG_VERSION"))
		require.NoError(t, err)
		return string(text)
	}
	server := proctest.Serve(t, data)
	do("call", "create_ticket", `{"title": "SET transaction_timeout = 0;", "description": "語\n\\restrict x\n"}`)
	tickets, versions := do("call", "list_tickets"), []string{version()}
	require.NoError(t, server.Stop(proctest.Context(t)))

	// Each backup is made by the newer pg_dump: first of the older server, and then of the newer.
	for _, path := range []string{newer, older} {
		t.Setenv("PATH", newer)
		server = proctest.Serve(t, data)
		require.Equal(t, versions[len(versions)-1], version(), "a folder stays with its version")
		backup, from := filepath.Join(t.TempDir(), "backup.zip"), data
		do("backup", backup)
		require.NoError(t, server.Stop(proctest.Context(t)))

		t.Setenv("PATH", path)
		data = folder(t)
		do("restore", backup)
		for _, name := range []string{app.SigningKeyFile, app.TokenFile} {
			require.NoError(t, os.Link(filepath.Join(from, name), filepath.Join(data, name)))
		}
		server = proctest.Serve(t, data)
		require.Equal(t, tickets, do("call", "list_tickets"))
		do("audit", "verify")
		require.NoError(t, server.Stop(proctest.Context(t)))
		versions = append(versions, version())
	}
	require.NotEqual(t, versions[0], versions[1])
	require.Equal(t, versions[0], versions[2])
}
