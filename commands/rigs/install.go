package rigs

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// confine returns the real path of an app, if all of it lies in the caller's
// workspace. One answer for every failure tells nothing of the host's other files.
func (h *Handlers) confine(ctx context.Context, by es.Caller, path string) (string, error) {
	roots, err := h.options.Roots(ctx, by)
	if err != nil {
		return "", err
	}
	outside := es.ErrInvalid.Withf("path must be an app that exists in one of this workspace's repositories (see list_repos), with no link leading out")
	resolve := func(path string) (string, error) {
		target, err := filepath.EvalSymlinks(path)
		if err != nil || !slices.ContainsFunc(roots, func(root string) bool { return holds(root, target) }) {
			return "", outside
		}
		return target, nil
	}
	app, err := resolve(path)
	if err != nil || filepath.Ext(app) != filepath.Ext(filepath.Clean(path)) {
		return "", outside
	}
	return app, filepath.WalkDir(app, func(inner string, entry fs.DirEntry, err error) error {
		if err != nil {
			return outside
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			_, err = resolve(inner)
		}
		return err
	})
}

func holds(root, path string) bool {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return false
	}
	relative, err := filepath.Rel(root, path)
	return err == nil && filepath.IsLocal(relative)
}
