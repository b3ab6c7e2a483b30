// Package workspaces handles the operator's changes to workspaces and to the
// agents, teams, projects and repos in them.
package workspaces

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/commands/profiles"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/project"
	"github.com/wardroom-mcp/wardroom/domain/repo"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/domain/workspace"
)

// Finder finds a workspace by name, or fails with es.ErrNotFound.
type Finder interface {
	WorkspaceNamed(ctx context.Context, by es.Caller, name string) (id.Workspace, error)
}

// People keeps who has a role in a workspace.
type People interface {
	EndRoles(ctx context.Context, by es.Caller, in id.Workspace) error
}

// Handlers are the family's commands.
type Handlers struct {
	finder     Finder
	people     People
	checkouts  Checkouts
	profiles   *profiles.Handlers
	workspaces commands.Repository[id.Workspace, workspace.Workspace]
	rosters    commands.Repository[string, roster.Roster]
	roster     commands.Roster
	projects   commands.Repository[id.Project, project.Project]
	repos      commands.Repository[id.Repo, repo.Repo]
}

// New wires the handlers.
func New(k *commands.Kernel, finder Finder, people People, p *profiles.Handlers, checkouts Checkouts) *Handlers {
	return &Handlers{
		finder:     finder,
		people:     people,
		profiles:   p,
		checkouts:  checkouts,
		workspaces: commands.Own[id.Workspace](k, workspace.Events),
		rosters:    commands.Own[string](k, roster.Events),
		roster:     commands.NewRoster(k),
		projects:   commands.Own[id.Project](k, project.Events),
		repos:      commands.Own[id.Repo](k, repo.Events),
	}
}

// Upsert creates or changes a workspace.
func (h *Handlers) Upsert(ctx context.Context, by es.Caller, c workspace.Upsert) (_ workspace.Workspace, err error) {
	if c.ID == "" {
		if c.ID, err = h.idFor(ctx, by, strings.TrimSpace(c.Name)); err != nil {
			return workspace.Workspace{}, err
		}
	}
	by = by.In(c.ID)
	// A crash may have come between its removal and the end of its roles.
	if err := h.endRolesIfDeleted(ctx, by); err != nil {
		return workspace.Workspace{}, err
	}
	if _, err := h.workspaces.Change(ctx, by, c.ID, c.Decide); err != nil {
		return workspace.Workspace{}, err
	}
	if c.StarterTeam {
		if _, err := h.rosters.Change(ctx, by, roster.Key, roster.HireStarters{Workspace: c.ID}.Decide); err != nil {
			return workspace.Workspace{}, err
		}
	}
	return h.workspaces.Load(ctx, by, c.ID)
}

// idFor derives a new workspace's id from its name, so that racing upserts meet.
func (h *Handlers) idFor(ctx context.Context, by es.Caller, name string) (id.Workspace, error) {
	if found, err := h.finder.WorkspaceNamed(ctx, by, name); !errors.Is(err, es.ErrNotFound) {
		return found, err
	}
	for n := 0; ; n++ {
		key := id.Derive[id.Workspace](name, strconv.Itoa(n))
		w, err := h.workspaces.Load(ctx, by.In(key), key)
		if errors.Is(err, es.ErrNotFound) {
			return key, nil
		}
		// One that was renamed or deleted since keeps its id.
		if err != nil || w.Name == name && !w.Deleted {
			return key, err
		}
	}
}

// Get returns a workspace by id or name.
func (h *Handlers) Get(ctx context.Context, by es.Caller, named id.Workspace) (workspace.Workspace, error) {
	key, err := h.finder.WorkspaceNamed(ctx, by, string(named))
	if err != nil {
		return workspace.Workspace{}, err
	}
	if !by.Sees(key) {
		return workspace.Workspace{}, es.ErrDenied.Withf("you have no role in the workspace %.80q", named)
	}
	return h.workspaces.Load(ctx, by.In(key), key)
}

// Delete hides a workspace until it is upserted by id again. Its roles end for good.
func (h *Handlers) Delete(ctx context.Context, by es.Caller, c workspace.Delete) (_ commands.Removed, err error) {
	if c.ID, err = h.finder.WorkspaceNamed(ctx, by, string(c.ID)); err != nil {
		return commands.Removed{}, err
	}
	if _, err := h.workspaces.Change(ctx, by.In(c.ID), c.ID, c.Decide); err != nil {
		return commands.Removed{}, err
	}
	return commands.Removal(c.ID), h.people.EndRoles(ctx, by, c.ID)
}

func (h *Handlers) endRolesIfDeleted(ctx context.Context, by es.Caller) error {
	var deleted bool
	err := h.workspaces.View(ctx, by, by.Workspace, func(w workspace.Workspace) error {
		deleted = w.Deleted
		return nil
	})
	if err != nil || !deleted {
		return err
	}
	return h.people.EndRoles(ctx, by, by.Workspace)
}

// CreateProject starts a project.
func (h *Handlers) CreateProject(ctx context.Context, by es.Caller, c project.Create) (project.Project, error) {
	return h.EnsureProject(ctx, by, es.NewID[id.Project](by), c)
}

// EnsureProject returns the project with a derived id, creating it if need be.
func (h *Handlers) EnsureProject(ctx context.Context, by es.Caller, key id.Project, c project.Create) (project.Project, error) {
	if err := h.checkRepo(ctx, by, &c.Repo); err != nil {
		return project.Project{}, err
	}
	return h.projects.Create(ctx, by, key, c.Decide)
}

// EditProject changes a project.
func (h *Handlers) EditProject(ctx context.Context, by es.Caller, c project.Edit) (project.Project, error) {
	if err := h.checkRepo(ctx, by, c.Repo); err != nil {
		return project.Project{}, err
	}
	return h.projects.Update(ctx, by, c.ID, c.Decide)
}

// RemoveProject ends a project.
func (h *Handlers) RemoveProject(ctx context.Context, by es.Caller, c project.Remove) (commands.Removed, error) {
	_, err := h.projects.Update(ctx, by, c.ID, c.Decide)
	return commands.Removal(c.ID), err
}
