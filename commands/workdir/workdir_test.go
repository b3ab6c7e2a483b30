package workdir

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestALinkInPlaceOfACopyIsNoCopy(t *testing.T) {
	f := &Folders{Root: t.TempDir()}
	path, err := f.Provide(t.Context(), "w", "s", Copy{Repo: "r", Name: "app", Source: t.TempDir()}, false)
	require.NoError(t, err)
	require.Equal(t, path, f.CopyOf("w", "s", "r"))

	require.NoError(t, os.Remove(path))
	require.NoError(t, os.Symlink(t.TempDir(), path))
	require.Empty(t, f.CopyOf("w", "s", "r"))
}
