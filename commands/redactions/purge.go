package redactions

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/redaction"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/redact"
	"github.com/wardroom-mcp/wardroom/internal/background"
)

// orphanAge is how long a redaction is left to the node that began it.
const orphanAge = time.Minute

type entry struct {
	workspace id.Workspace
	redaction.Entry
}

func (h *Handlers) entries(ctx context.Context) (all []entry, err error) {
	var workspaces []id.Workspace
	err = h.directory.View(ctx, es.Caller{}, redaction.Key, func(d redaction.Directory) error {
		workspaces = slices.Clone(d.Workspaces)
		return nil
	})
	for i := 0; err == nil && i < len(workspaces); i++ {
		err = h.lists.View(ctx, es.Caller{Workspace: workspaces[i]}, redaction.Key, func(b redaction.List) error {
			for _, e := range b.Entries {
				all = append(all, entry{workspaces[i], e})
			}
			return nil
		})
	}
	return all, err
}

// Sync masks every redaction so far on this node, and returns their number.
func (h *Handlers) Sync(ctx context.Context) (int, error) {
	all, err := h.sync(ctx)
	return len(all), err
}

// Finished counts some workspaces' redactions whose text this node no longer gives out.
func (h *Handlers) Finished(ctx context.Context, in func(id.Workspace) bool) (int, error) {
	all, err := h.sync(ctx)
	return len(slices.DeleteFunc(all, func(e entry) bool { return !e.Finished || !in(e.workspace) })), err
}

func (h *Handlers) sync(ctx context.Context) ([]entry, error) {
	h.masking.Lock()
	defer h.masking.Unlock()
	all, err := h.entries(ctx)
	if err != nil || h.synced && len(all) == h.masked {
		return all, err
	}
	masks := redact.Masks{}
	for _, e := range all {
		masks.Add(e.Redaction)
	}
	h.store.Use(masks)
	if err := h.kernel.Forget(len(all)); err != nil {
		return nil, err
	}
	h.masked, h.synced = len(all), true
	return all, nil
}

// Service takes other nodes' redactions out of this node's caches and indexes,
// and finishes any that a crash cut short.
func (h *Handlers) Service() background.Service {
	var age time.Duration // at the start, nobody else is left to finish them
	return background.Service{
		Name: "redactions", Every: orphanAge, Wake: h.kernel.Wake(func(r es.Record) bool { return r.Type == es.RedactedType }),
		Work: func(ctx context.Context) error {
			defer func() { age = orphanAge }()
			return h.purge(ctx, age)
		},
	}
}

// purge finishes the redactions of at least some age, and cleans this node of all.
func (h *Handlers) purge(ctx context.Context, age time.Duration) error {
	h.purging.Lock()
	defer h.purging.Unlock()
	all, err := h.sync(ctx)
	if err != nil {
		return err
	}
	for _, e := range all {
		if !e.Finished && (age == 0 || h.kernel.Now().Sub(e.At) >= age) {
			if err := h.finish(ctx, e); err != nil {
				return err
			}
		}
	}
	return h.derived.RebuildOwn(ctx, len(all))
}

func (h *Handlers) finish(ctx context.Context, e entry) error {
	var remains []es.Record
	var types []string
	for _, erasure := range e.Erasures {
		r, err := h.erased(ctx, erasure)
		if err != nil {
			return err
		}
		remains, types = append(remains, r), append(types, r.Type)
	}
	if eraser, ok := h.store.Store.(eventstore.Eraser); ok {
		if err := eraser.Erase(ctx, remains); err != nil {
			return err
		}
	}
	if err := h.derived.RebuildShared(ctx, types); err != nil {
		return err
	}
	by := commands.System("finish_redaction").In(e.workspace)
	by.Causation = e.ID
	if err := h.kernel.BlankBlobs(ctx, by, e.Blobs); err != nil {
		return err
	}
	_, err := h.lists.Change(ctx, by, redaction.Key, redaction.Finished{Redaction: e.ID}.Decide)
	return err
}

// erased returns what remains of an event.
func (h *Handlers) erased(ctx context.Context, e es.Erasure) (es.Record, error) {
	for r, err := range h.store.ReadStream(ctx, e.Stream, e.Revision-1) {
		return r, err
	}
	return es.Record{}, fmt.Errorf("the redacted event %s is not in the log", e.Event)
}
