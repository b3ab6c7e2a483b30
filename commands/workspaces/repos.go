package workspaces

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/repo"
)

// AddRepo registers a checkout, or returns the record that its path already has.
func (h *Handlers) AddRepo(ctx context.Context, by es.Caller, c repo.Add) (repo.Repo, error) {
	if !filepath.IsAbs(c.Path) {
		return repo.Repo{}, es.ErrInvalid.Withf("path must be absolute, not %q", c.Path)
	}
	resolved, err := filepath.EvalSymlinks(c.Path)
	if err != nil {
		return repo.Repo{}, es.ErrInvalid.Withf("path cannot be opened on the server's host: %v", err)
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return repo.Repo{}, es.ErrInvalid.Withf("path must be a folder, and %q is not", c.Path)
	}
	c.Path, c.Remote = resolved, origin(ctx, resolved)
	key := id.Derive[id.Repo](string(by.Workspace), c.Path)
	if _, err := h.repos.Change(ctx, by, key, c.Decide); err != nil {
		return repo.Repo{}, err
	}
	return h.repos.Load(ctx, by, key)
}

// origin gives a local remote for a folder without git, or without an origin.
func origin(ctx context.Context, folder string) repo.Remote {
	url, _ := exec.CommandContext(ctx, "git", "-C", folder, "-c", "safe.directory=*", "config", "--get", "remote.origin.url").Output()
	return repo.ParseRemote(string(url))
}

// RemoveRepo ends a registration.
func (h *Handlers) RemoveRepo(ctx context.Context, by es.Caller, c repo.Remove) (commands.Removed, error) {
	_, err := h.repos.Update(ctx, by, c.ID, c.Decide)
	return commands.Removal(c.ID), err
}
