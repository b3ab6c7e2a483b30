package codegraph

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyARegisteredFolderMayBeALink(t *testing.T) {
	folder, link := t.TempDir(), filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.Symlink(folder, link))
	_, err := openFolder(link, false)
	require.ErrorContains(t, err, "link")

	for name, registered := range map[string]bool{folder: false, link: true} {
		root, err := openFolder(name, registered)
		require.NoError(t, err)
		require.NoError(t, root.Close())
	}
}
