package audit

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore/logindex"
)

// maxShown bounds the events of a History or a Chain; /events has them all.
const maxShown = 200

// History is an entity at one moment.
type History struct {
	ID string `json:"id"`
	// States has an entry for each stream that holds, or held, a part of it.
	States []State `json:"states"`
	// Events are the newest that made it so, and Omitted counts the others.
	Events  []es.Record `json:"events"`
	Omitted int         `json:"omitted,omitempty"`
}

// State is what one stream knows of an entity. It is null once that is removed.
type State struct {
	Stream string `json:"stream"`
	State  any    `json:"state"`
}

func (a Trail) show(r request) error {
	entity := r.QueryParam("id")
	asOf, err := parseTime(r, "as_of")
	if err != nil {
		return err
	}
	streams, err := a.mentioning(r.reader, entity)
	if err != nil {
		return err
	}
	h, err := a.history(r.reader, entity, streams, asOf)
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, h)
}

func about(entity string) func(es.Record) bool {
	quoted := []byte(`"` + entity + `"`)
	return func(e es.Record) bool { return e.AggregateID() == entity || bytes.Contains(e.Data, quoted) }
}

// mentioning searches the log, because only that knows which streams an
// entity shares with its siblings.
func (a Trail) mentioning(r reader, entity string) (streams []es.Meta, err error) {
	q := logindex.Query{{string(r.workspace)}}
	if logindex.IsID([]byte(entity)) {
		q = append(q, []string{entity})
	}
	seen, mentions := map[string]bool{}, about(entity)
	err = a.Index.Each(r.ctx, q, func(e es.Record) {
		if entity != "" && r.sees(e) && !seen[e.Stream] && mentions(e) {
			seen[e.Stream], streams = true, append(streams, e.Meta)
		}
	})
	return streams, err
}

func (a Trail) history(r reader, entity string, streams []es.Meta, asOf time.Time) (History, error) {
	h := History{ID: entity}
	folds := map[string]func() es.Fold{}
	for _, aggregate := range a.Kernel.Aggregates() {
		folds[aggregate.Kind] = aggregate.Fold
	}
	for _, first := range streams {
		if start := folds[first.Kind()]; start != nil {
			if err := a.replay(r, &h, first, start(), asOf, about(entity)); err != nil {
				return h, err
			}
		}
	}
	switch {
	case len(h.States) > 0:
		return h, nil
	case len(streams) > 0 && !asOf.IsZero():
		return h, es.ErrNotFound.Withf("%.80q did not exist yet at %s", h.ID, asOf.Format(time.RFC3339))
	}
	return h, es.ErrNotFound.Withf("nothing in the log has the id %.80q", h.ID)
}

// replay adds a stream to a history, unless it only refers to the entity.
func (a Trail) replay(r reader, h *History, stream es.Meta, fold es.Fold, asOf time.Time, about func(es.Record) bool) error {
	own := stream.AggregateID() == h.ID
	state := func() any {
		if own {
			return Plain(fold.State)
		}
		return part(Plain(fold.State), h.ID)
	}
	var events []es.Record
	var held bool
	var count int
	for e, err := range a.Kernel.Store.ReadStream(r.ctx, stream.Stream, 0) {
		if err == nil && !asOf.IsZero() && e.At.After(asOf) {
			break
		}
		if err == nil {
			err = fold.Apply(e)
		}
		if err != nil {
			return err
		}
		if about(e) {
			events, held = newest(append(events, e)), held || state() != nil
			count++
		}
	}
	if held {
		h.States = append(h.States, State{stream.Stream, state()})
		count += h.Omitted + len(h.Events)
		h.Events = append(h.Events, events...)
		slices.SortFunc(h.Events, func(a, b es.Record) int { return cmp.Compare(a.Position, b.Position) })
		h.Events = newest(h.Events)
		h.Omitted = count - len(h.Events)
	}
	return nil
}

func newest(events []es.Record) []es.Record { return events[max(len(events)-maxShown, 0):] }
