// Package redactions takes text out of the log and all that was made from it.
package redactions

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/wardroom-mcp/wardroom/commands"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/redaction"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/eventstore/redact"
)

// Derived is what is built from the log, and so may hold its text.
type Derived interface {
	// RebuildShared rebuilds the read models that read these types of event.
	RebuildShared(ctx context.Context, eventTypes []string) error
	// RebuildOwn rebuilds this node's indexes, unless it did so after this many redactions.
	RebuildOwn(ctx context.Context, redactions int) error
	// Unreached describes the copies that others have made of the read models.
	Unreached(ctx context.Context) ([]string, error)
}

// Config is what a redaction must reach besides the log and the blobs.
type Config struct {
	Derived Derived
	Logs    RunLogs
	Holders []Holder
}

// Handlers are the family's commands.
type Handlers struct {
	kernel    *commands.Kernel
	derived   Derived
	logs      RunLogs
	holders   []Holder
	lists     commands.Repository[string, redaction.List]
	directory commands.Repository[string, redaction.Directory]

	store   *redact.Store
	masking sync.Mutex
	masked  int // redactions in the store's masks
	synced  bool
	purging sync.Mutex
}

// New wires the handlers. store is the kernel's; call Sync before anything else reads it.
func New(k *commands.Kernel, store *redact.Store, c Config) *Handlers {
	return &Handlers{
		kernel: k, store: store, derived: c.Derived, logs: c.Logs, holders: c.Holders,
		lists: commands.Own[string](k, redaction.Events), directory: commands.Own[string](k, redaction.DirectoryEvents),
	}
}

// Redact is the input of event.redact.
type Redact struct {
	Event  string   `json:"event_id" max:"100" jsonschema:"The event's id, or its position."`
	Fields []string `json:"fields" max:"200" items:"100" jsonschema:"Fields of its data, such as description or items.0.text."`
	Reason string   `json:"reason" max:"1000" jsonschema:"It stays in the log for ever."`
	DryRun bool     `json:"dry_run,omitempty" jsonschema:"Only list what would be blanked."`
}

// Result is the result of event.redact.
type Result struct {
	// Storage is erased, or masked if the store keeps the text.
	Storage string    `json:"storage,omitempty"`
	Items   []Blanked `json:"items"`
	// Logs are the runs whose log on this node held the text.
	Logs []id.Run `json:"run_logs,omitempty"`
	// AlsoIn are unrelated events that hold the same text, and keep it.
	AlsoIn   []string `json:"also_in,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Blanked is an event that a redaction changed.
type Blanked struct {
	Event  string   `json:"event_id"`
	Type   string   `json:"type"`
	Fields []string `json:"fields"`
}

// Redact returns once this node and the database have lost the text.
func (h *Handlers) Redact(ctx context.Context, by es.Caller, c Redact) (result Result, err error) {
	if c.Reason, err = es.Text("reason", c.Reason); err != nil {
		return result, err
	}
	if _, err := h.Sync(ctx); err != nil {
		return result, err
	}
	target, err := Find(ctx, h.store, by.Workspace, c.Event)
	if err != nil {
		return result, err
	}
	by = by.In(target.Workspace)
	h.kernel.Settle() // a call's outcome may repeat the text
	p, err := h.plan(ctx, by, target, c.Fields)
	if err != nil {
		return result, err
	}
	if p.secret.Text.In(c.Reason) {
		return result, errReason
	}
	result = p.result()
	if _, result.Logs, err = h.logs.ScrubLogs(by.Workspace, p.secret.Text.ScrubJSON, c.DryRun); err != nil || c.DryRun {
		return result, err
	}
	if len(p.changes) > 0 {
		if err := h.record(ctx, by, &p.edits, redaction.Redacted{Event: target.ID, Reason: c.Reason}); err != nil {
			return result, err
		}
	}
	return result, h.complete(ctx, &result)
}

var errReason = es.ErrInvalid.Withf("the reason holds the text, and would keep it in the log for ever; give another")

// complete carries out what was recorded, and says how far the store lost the text.
func (h *Handlers) complete(ctx context.Context, result *Result) error {
	result.Storage = "erased"
	if _, erases := h.store.Store.(eventstore.Eraser); !erases {
		result.Storage = "masked"
		result.Warnings = append(result.Warnings, "this store cannot erase in place: Wardroom masks the text on every read, and whoever reads the store directly still finds it")
	}
	unreached, err := h.derived.Unreached(ctx)
	result.Warnings = append(result.Warnings, unreached...)
	return errors.Join(err, h.purge(ctx, 0))
}

// Find returns an event by its id or position, within a workspace unless that is empty.
func Find(ctx context.Context, store eventstore.Store, workspace id.Workspace, event string) (es.Record, error) {
	var through es.Position
	position, err := strconv.ParseInt(event, 10, 64)
	if err == nil {
		through, err = store.Head(ctx)
		through = min(through, es.Position(position))
	} else {
		through, err = eventstore.Locate(ctx, store, event)
	}
	if err != nil {
		return es.Record{}, err
	}
	r, found, err := eventstore.Find(ctx, store, through, func(r es.Record) bool { return r.ID == event || r.Position == es.Position(position) })
	if err == nil && (!found || !slices.Contains([]id.Workspace{"", r.Workspace}, workspace)) {
		return es.Record{}, es.NotFound("event", event)
	}
	return r, err
}
