package localpg

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func folderWith(t *testing.T, program, output string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\necho '"+output+"'\n"), 0o700))
	return dir
}

func TestTheDataPicksTheInstallation(t *testing.T) {
	v14 := folderWith(t, "postgres", "postgres (PostgreSQL) 14.9 (Homebrew)")
	v17 := folderWith(t, "postgres", "postgres (PostgreSQL) 17beta1")
	links := t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join(v14, "postgres"), filepath.Join(links, "postgres")))
	dirs := []string{t.TempDir(), links, v14, v17}

	for version, want := range map[string]string{anyVersion: v17, "14": v14, "17": v17} {
		install, err := findInstallation(dirs, version)
		require.NoError(t, err)
		require.Equal(t, want, install.dir)
	}
	_, err := findInstallation(dirs, "15")
	require.ErrorContains(t, err, "Postgres 15, which is not installed (found: 14 in "+v14+", 17 in "+v17+")")
}

func TestWithNoPostgresTheInstallCommandIsNamed(t *testing.T) {
	t.Setenv("PATH", folderWith(t, "pacman", ""))
	_, err := findInstallation(nil, anyVersion)
	require.ErrorContains(t, err, "sudo pacman -S postgresql")
}

func TestProgram(t *testing.T) {
	path, err := Program("initdb")
	require.NoError(t, err)
	require.FileExists(t, path)

	_, err = Program("pg_nonesuch")
	require.ErrorContains(t, err, "has no pg_nonesuch")
}
