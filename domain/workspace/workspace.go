// Package workspace is the boundary that everything else belongs to.
package workspace

import (
	"cmp"
	"regexp"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
)

// Default is the workspace that the first start creates.
const Default id.Workspace = "default"

// Events is the catalog of a Workspace. Its stream lies in the workspace itself.
var Events = es.NewCatalog[Workspace]("workspace", Created{}, Configured{}, Deleted{}, Restored{})

// Event is an event of a Workspace.
type Event = es.Event[Workspace]

// Workspace is one team's world.
type Workspace struct {
	ID id.Workspace `json:"id"`
	Settings
	CreatedAt time.Time `json:"created_at"`
	Deleted   bool      `json:"deleted,omitempty"`
}

// Settings are what the operator chooses.
type Settings struct {
	Name string `json:"name"`
	// Position orders lists, before creation time does.
	Position int `json:"position"`
}

// Check refuses a workspace that was never created, or is deleted.
func (w Workspace) Check(key id.Workspace) error {
	if w.ID == "" || w.Deleted {
		return es.ErrNotFound.Withf("there is no workspace %.80q; list_workspaces gives the ids", key)
	}
	return nil
}

// Events of a Workspace.
type (
	Created struct{ Settings }
	// Configured holds all the new settings.
	Configured struct{ Settings }
	Deleted    struct{}
	Restored   struct{}
)

func (Created) EventType() string { return "WorkspaceCreated" }
func (e Created) Apply(w *Workspace, m es.Meta) {
	*w = Workspace{ID: m.Workspace, Settings: e.Settings, CreatedAt: m.At}
}

func (Configured) EventType() string               { return "WorkspaceConfigured" }
func (e Configured) Apply(w *Workspace, _ es.Meta) { w.Settings = e.Settings }

func (Deleted) EventType() string             { return "WorkspaceDeleted" }
func (Deleted) Apply(w *Workspace, _ es.Meta) { w.Deleted = true }

func (Restored) EventType() string             { return "WorkspaceRestored" }
func (Restored) Apply(w *Workspace, _ es.Meta) { w.Deleted = false }

// Upsert creates a workspace, or changes and restores the one with its id.
type Upsert struct {
	Name        string       `json:"name" max:"200"`
	ID          id.Workspace `json:"id,omitempty" jsonschema:"Without it, the workspace with this name, or a new one."`
	StarterTeam bool         `json:"starter_team,omitempty" jsonschema:"Also hire a CEO with four reports."`
	Position    *int         `json:"position,omitempty" range:"0,1000000" jsonschema:"Lower comes first in lists."`
}

// An id names streams and folders, so it is kept plain.
var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// ValidID reports whether a workspace can have this id.
func ValidID(key id.Workspace) bool { return validID.MatchString(string(key)) }

func (c Upsert) Decide(w Workspace) ([]Event, error) {
	if !ValidID(c.ID) {
		return nil, es.ErrInvalid.Withf("id must be 1 to 64 letters, digits, _ and -, starting with a letter or digit")
	}
	name, err := es.Line("name", c.Name)
	if err != nil {
		return nil, err
	}
	settings := w.Settings
	settings.Name, settings.Position = name, *cmp.Or(c.Position, &w.Position)
	if w.ID == "" {
		return []Event{Created{settings}}, nil
	}
	var events []Event
	if w.Deleted {
		events = append(events, Restored{})
	}
	if settings != w.Settings {
		events = append(events, Configured{settings})
	}
	return events, nil
}

// Delete hides a workspace and refuses calls in it. Its history stays.
type Delete struct {
	ID id.Workspace `json:"id"`
}

func (c Delete) Decide(w Workspace) ([]Event, error) {
	if err := w.Check(c.ID); err != nil {
		return nil, err
	}
	return []Event{Deleted{}}, nil
}
