package console

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/mcpapi/audit"
)

// Log admits the visitor to the workspace's part of the log, or to all of it.
func (v *visit) Log() (audit.Browser, error) {
	scope := string(v.Workspace)
	if v.SpansWorkspaces() {
		scope = ""
	}
	return v.console.Trail.Browse(v.ctx, v.Me, scope)
}

// SpansWorkspaces reports whether the page may show any workspace's events.
func (v *visit) SpansWorkspaces() bool {
	return v.Workspace == wholeLog || v.Me.Roles.In("") != "" && (v.Query("all") != "" || v.In("audit/events") && v.Me.IsPerson())
}

// Timeline returns the events that the page's filters select.
func (v *visit) Timeline() (audit.Timeline, error) {
	log, err := v.Log()
	since, badSince := v.moment("since")
	until, badUntil := v.moment("until")
	if err := cmp.Or(err, badSince, badUntil); err != nil {
		return audit.Timeline{}, err
	}
	through, err := strconv.ParseUint(cmp.Or(v.Query("through"), "0"), 10, 63)
	if err != nil {
		return audit.Timeline{}, es.ErrInvalid.Withf("through must be a position in the log, not %.40q", v.Query("through"))
	}
	actor := v.Query("actor")
	agents, err := v.Agents()
	if err != nil {
		return audit.Timeline{}, err
	}
	for _, a := range agents {
		if a.Name == actor {
			actor = string(a.ID)
		}
	}
	stream, err := v.entityID(v.Query("stream"))
	if err != nil {
		return audit.Timeline{}, err
	}
	found, err := log.Timeline(audit.Search{
		Stream: stream, Type: v.typeNames(v.Query("type")), Actor: actor, Correlation: v.Query("correlation"),
		Since: since, Until: until, Through: es.Position(through),
	})
	if err != nil {
		return found, err
	}
	var entities []string
	for _, e := range found.Events {
		entities = append(entities, e.AggregateID())
	}
	return found, v.loadKeys(entities...)
}

// past is an entity at one moment, beside its whole history.
type past struct {
	ID   string
	AsOf time.Time
	// Then is empty if the entity did not exist yet.
	Then, Now audit.History
}

var picked = regexp.MustCompile(`T\d\d:\d\d(:\d\d)?$`)

// Past returns an entity as it was at the page's as_of.
func (v *visit) Past(entity any) (p past, err error) {
	log, err := v.Log()
	if err != nil {
		return p, err
	}
	if p.AsOf, err = v.moment("as_of"); err != nil {
		return p, err
	}
	if picked.MatchString(v.Query("as_of")) {
		p.AsOf = p.AsOf.Add(time.Second - 1) // the picker has no fractions, so its second counts whole
	}
	if p.ID, err = v.entityID(text(entity)); err != nil {
		return p, err
	}
	thorough := v.Query("thorough") != ""
	if p.Now, err = log.History(p.ID, time.Time{}, thorough); err != nil || p.AsOf.IsZero() {
		p.Then = p.Now
		return p, err
	}
	if p.Then, err = log.History(p.ID, p.AsOf, thorough); errors.Is(err, es.ErrNotFound) {
		err = nil
	}
	return p, err
}

// moment reads a time as a link or a browser's picker writes it. Without a zone it is UTC.
func (v *visit) moment(name string) (time.Time, error) {
	given := v.Query(name)
	if given == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.Parse(layout, given); err == nil {
			return at.UTC(), nil
		}
	}
	return time.Time{}, es.ErrInvalid.Withf("%s must be a time such as 2026-03-01T09:30:00Z, not %.40q", name, given)
}

// EventTypes lists every type, for the filter to suggest.
func (v *visit) EventTypes() (types []string) {
	for _, aggregate := range v.console.Kernel.Aggregates() {
		for _, event := range aggregate.Events {
			types = append(types, event.EventType())
		}
	}
	return types
}

// typeNames turns the words that the timeline shows into the types' own names.
func (v *visit) typeNames(given string) string {
	names := strings.Split(given, ",")
	for _, known := range v.EventTypes() {
		for i, name := range names {
			if strings.EqualFold(strings.Join(strings.Fields(name), ""), known) {
				names[i] = known
			}
		}
	}
	return strings.Join(names, ",")
}

// Redactions changes when the page may hold text that has since been removed.
func (v *visit) Redactions() (int, error) {
	return v.console.Redactions(v.ctx, func(in id.Workspace) bool {
		return v.Me.Roles.In(in) != "" && (in == v.Workspace || v.SpansWorkspaces())
	})
}

// Gist is the start of an event's values, on one line.
func (v *visit) Gist(e es.Record) (string, error) {
	var values []string
	for _, m := range members(e.Data) {
		name, err := v.Name(m.Text)
		if err != nil {
			return "", err
		}
		if m.Kind == gjson.String && name != "" && !opaque.MatchString(name) && !slices.Contains(routine, m.Name) && len(values) < 3 {
			values = append(values, es.Clip(uncoloured(name), 120))
		}
	}
	return strings.Join(values, " · "), nil
}

// routine are the members that the timeline's other columns already tell.
var routine = []string{"sender_id", "sender_type", "message_type", "severity"}

// opaque matches ids, hashes and timestamps, which say nothing to a reader.
var opaque = regexp.MustCompile(`^([a-z]{3,4}_[0-9a-z./]{12,}|[0-9a-f]{40,}|\d{4}-\d\d-\d\dT\S+)$`)
