// Package projections is the read side's kernel. It applies events to the
// Postgres read models, rebuilds them, and lets queries read their own writes.
// Each read model and its queries are in a subpackage.
package projections

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/eventstore"
	"github.com/wardroom-mcp/wardroom/migrations"
)

// Version is raised whenever a projection's tables or handlers change. The
// next start then rebuilds it from the log.
type Version int

// Projection is one read model. Its tables are declared in
// migrations/readmodels/<name>.sql, and live in a Postgres schema of their own.
type Projection struct {
	name     string
	version  Version
	handlers map[string][]Handler // under "", those of every event
	tables   func() []string
}

// Handler queues the SQL for one type of event.
type Handler struct {
	eventType string
	queue     func(*pgx.Batch, es.Record) error
}

// New declares a projection.
func New(name string, version Version, handlers ...Handler) *Projection {
	tables := sync.OnceValue(func() []string { return namesIn(migrations.ReadModel(name), declaredTable) })
	p := &Projection{name, version, map[string][]Handler{}, tables}
	for _, h := range handlers {
		p.handlers[h.eventType] = append(p.handlers[h.eventType], h)
	}
	return p
}

// On declares a handler. It touches only its projection's tables, takes time
// from the envelope, and must accept every event that a decider can produce.
func On[E es.Typed](queue func(*pgx.Batch, es.Meta, E)) Handler {
	var zero E
	return Handler{zero.EventType(), func(b *pgx.Batch, record es.Record) error {
		event, err := es.Decode[E](record)
		if err == nil {
			queue(b, record.Meta, event)
		}
		return err
	}}
}

// OnEvery declares a handler of every event's envelope. Most events should
// queue nothing, or it slows all projection down.
func OnEvery(queue func(*pgx.Batch, es.Meta)) Handler {
	return Handler{"", func(b *pgx.Batch, record es.Record) error {
		queue(b, record.Meta)
		return nil
	}}
}

func (p *Projection) schema() string { return "rm_" + p.name }

func (p *Projection) checkpoint() eventstore.Checkpoint {
	return eventstore.Checkpoint("readmodels/" + p.name)
}

func (p *Projection) wants(eventType string) bool {
	return p.handlers[eventType] != nil || p.handlers[""] != nil
}

var (
	declaredTable = regexp.MustCompile(`(?m)^CREATE TABLE (\w+)`)
	// readTable matches a name where a query could read a table.
	readTable = regexp.MustCompile(`(?i)(?:\bFROM|\bJOIN|,)[\s(]*(\w+)`)
)

func namesIn(sql string, pattern *regexp.Regexp) (names []string) {
	for _, found := range pattern.FindAllStringSubmatch(sql, -1) {
		names = append(names, strings.ToLower(found[1]))
	}
	return names
}

// hasAny reports whether one of some names is a table of the projection.
func (p *Projection) hasAny(names []string) bool {
	return slices.ContainsFunc(p.tables(), func(table string) bool { return slices.Contains(names, table) })
}

// queue adds the statements of the records to b.
func queue(b *pgx.Batch, p *Projection, records []es.Record) error {
	var own pgx.Batch
	for i := range records {
		if err := p.queue(&own, &records[i]); err != nil {
			return err
		}
	}
	b.QueuedQueries = append(b.QueuedQueries, merged(own.QueuedQueries)...)
	return nil
}

// queue runs a record's handlers. A failure names the event, because the
// projection stops there until someone mends the cause.
func (p *Projection) queue(b *pgx.Batch, record *es.Record) error {
	blame := func(err error) error {
		return fmt.Errorf("read model %s cannot apply %s at position %d: %w", p.name, record.Type, record.Position, err)
	}
	first := b.Len()
	for _, h := range slices.Concat(p.handlers[record.Type], p.handlers[""]) {
		if err := h.queue(b, *record); err != nil {
			return blame(err)
		}
	}
	for _, statement := range b.QueuedQueries[first:] {
		statement.Fn = func(results pgx.BatchResults) error {
			_, err := results.Exec()
			if err == nil {
				return nil
			}
			if others := rowsOf(statement) - 1; others > 0 {
				err = fmt.Errorf("it or one of the next %d like it: %w", others, err)
			}
			return blame(err)
		}
	}
	return nil
}
