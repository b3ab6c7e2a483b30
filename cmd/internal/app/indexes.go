package app

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// index is a projection that each node keeps for itself, with its own
// checkpoint, such as a search.Follower. Its name is that in its Progress.
type index interface {
	Route(*message.Router, eventstore.Store)
	Progress() eventstore.Progress
	// Rebuild leaves nothing of the old index on this node's disk.
	Rebuild(context.Context) error
	Close() error
}

func (w *wiring) indexFolder(name string) string { return filepath.Join(w.config.Data, "search", name) }

// rebuild replays the log into one read model or index of this node, or into
// all if name is empty, and returns their names.
func (w *wiring) rebuild(ctx context.Context, name string) ([]string, error) {
	names := w.models.Names()
	for _, x := range w.indexes {
		if names = append(names, x.Progress().Name); x.Progress().Name == name {
			return []string{name}, x.Rebuild(ctx)
		}
	}
	switch err := w.models.Rebuild(ctx, name); {
	case errors.Is(err, es.ErrNotFound):
		return nil, es.ErrNotFound.Withf("there is no projection %q; choose from %s", name, strings.Join(names, ", "))
	case err != nil || name != "":
		return []string{name}, err
	}
	for _, x := range w.indexes {
		if err := x.Rebuild(ctx); err != nil {
			return nil, err
		}
	}
	return names, nil
}
