package audit

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/domain/roster"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/mcpapi/gate"
)

const (
	timelineRows = 50
	// timelineEffort is about how many events one page of a timeline looks at.
	timelineEffort = 10_000
)

// Browser reads the log a page at a time, at a cost that its size does not decide.
type Browser struct {
	trail Trail
	reader
}

// Browse admits a reader to one workspace, or with "" to all that it may see.
func (a Trail) Browse(ctx context.Context, who gate.Identity, workspace string) (Browser, error) {
	b := Browser{a, reader{ctx: ctx, who: who}}
	err := a.admit(&b.reader, workspace)
	return b, err
}

// Search selects events as the filters of /events do.
type Search struct {
	Stream, Type, Actor, Correlation string
	Since, Until                     time.Time
	// Through is the Next of the previous page.
	Through es.Position
}

// Timeline is a page of events, newest first.
type Timeline struct {
	Events []es.Record
	// Next is zero if nothing older can match.
	Next es.Position
	// Reached is the time of the oldest event that was looked at.
	Reached time.Time
}

// Timeline looks backwards until it has a page, or has spent its effort.
func (b Browser) Timeline(s Search) (t Timeline, err error) {
	f := filter{stream: s.Stream, types: typeNames(s.Type), actor: s.Actor, correlation: s.Correlation, since: s.Since, until: s.Until}
	if err := b.trail.resolve(b.reader, &f); err != nil {
		return t, err
	}
	if t.Next = s.Through; t.Next <= 0 {
		if t.Next, err = b.lastBefore(s.Until); err != nil {
			return t, err
		}
	}
	// Positions may leave gaps, so the span grows until it holds a batch.
	for span, looked := es.Position(2*timelineRows), 0; t.Next > 0 && looked < timelineEffort; {
		if t.Next, err = b.trail.Index.Newest(b.ctx, t.Next, f.query(b.workspace)); err != nil {
			return t, err
		}
		from := max(t.Next-span, 0)
		var records []es.Record
		for batch, err := range eventstore.Read(b.ctx, b.trail.Kernel.Store, from, t.Next) {
			if err != nil {
				return t, err
			}
			records = append(records, batch...)
		}
		for _, e := range slices.Backward(records) {
			switch {
			case e.At.Before(s.Since):
				t.Next = 0
				return t, nil
			case len(t.Events) == timelineRows:
				t.Next = e.Position
				return t, nil
			case b.sees(e) && f.matches(e):
				t.Events = append(t.Events, e)
			}
			t.Reached = e.At
		}
		if t.Next, looked = from, looked+len(records); len(records) < eventstore.MaxBatch {
			span *= 2
		}
	}
	return t, nil
}

// lastBefore bisects the log for a position after which no event is older than a moment.
func (b Browser) lastBefore(moment time.Time) (es.Position, error) {
	high, err := b.trail.Kernel.Store.Head(b.ctx)
	if err != nil || moment.IsZero() {
		return high, err
	}
	// An event is stamped before it commits, so times are only nearly in order.
	moment = moment.Add(time.Second)
	for low := es.Position(0); high-low > timelineRows; {
		middle := low + (high-low)/2
		e, found, err := b.firstAfter(middle, high)
		switch {
		case err != nil:
			return 0, err
		case found && e.At.Before(moment):
			low = e.Position
		default:
			high = middle
		}
	}
	return high, nil
}

func (b Browser) firstAfter(after, through es.Position) (es.Record, bool, error) {
	for span := es.Position(1); after < through; after, span = after+span, 16*span {
		for batch, err := range eventstore.Read(b.ctx, b.trail.Kernel.Store, after, min(after+span, through)) {
			if err != nil {
				return es.Record{}, false, err
			}
			return batch[0], true, nil
		}
	}
	return es.Record{}, false, nil
}

// History returns an entity at a moment, or now if that is zero. It reads the
// entity's own streams; or searches the log, if it has none or thorough is set.
func (b Browser) History(entity string, asOf time.Time, thorough bool) (History, error) {
	streams, err := b.ownStreams(entity)
	if err == nil && (thorough || streams == nil) {
		streams, err = b.trail.mentioning(b.reader, entity)
	}
	if err != nil {
		return History{}, err
	}
	return b.trail.history(b.reader, entity, streams, asOf)
}

func (b Browser) ownStreams(entity string) (streams []es.Meta, err error) {
	var names []string
	if prefix, _, _ := strings.Cut(entity, "_"); prefix == id.Agent("").Prefix() || prefix == id.Team("").Prefix() {
		names = append(names, es.StreamName(b.workspace, roster.Events.Kind(), roster.Key))
	}
	for _, aggregate := range b.trail.Kernel.Aggregates() {
		names = append(names, es.StreamName(b.workspace, aggregate.Kind, entity))
	}
	for _, name := range names {
		for first, err := range b.trail.Kernel.Store.ReadStream(b.ctx, name, 0) {
			if err != nil {
				return nil, err
			}
			streams = append(streams, first.Meta)
			break
		}
	}
	return streams, nil
}

// Why returns an event, named by its position or id, with its causes.
func (b Browser) Why(event string) (Chain, error) { return b.trail.chain(b.reader, event) }

// Seal says how far the log is sealed. It is what the server claims, not a verification.
type Seal struct {
	Sealed, Head es.Position
	Checkpoints  string
}

// Seal returns the seal's state without waiting for the sealer.
func (b Browser) Seal() (s Seal, err error) {
	if s.Sealed, err = b.trail.ledger().Await(b.ctx, 0); err != nil {
		return s, err
	}
	if s.Head, err = b.trail.Kernel.Store.Head(b.ctx); err != nil {
		return s, err
	}
	s.Checkpoints, err = b.trail.ledger().Checkpoints(b.ctx, string(b.workspace))
	return s, err
}
