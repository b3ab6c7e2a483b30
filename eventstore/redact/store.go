// Package redact finds the text in events, and masks what was redacted.
package redact

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/id"
	"github.com/wardroom-mcp/wardroom/eventstore"
)

// Masks holds what was taken from each redacted event, by its id.
type Masks map[string]mask

type mask struct {
	blanks []es.Blank
	round  int
}

// Add takes in a redaction.
func (m Masks) Add(r es.Redaction) {
	for _, e := range r.Erasures {
		m[e.Event] = mask{append(m[e.Event].blanks, e.Blanks...), max(m[e.Event].round, e.Round)}
	}
}

// Apply returns what remains of a record. Doing it again changes nothing.
func (m Masks) Apply(r es.Record) es.Record {
	if taken, redacted := m[r.ID]; redacted {
		return Mask(Resalt(r, taken.round), taken.blanks)
	}
	return r
}

// Resalt gives a record the salt of one of its redactions. Each is the hash of
// the one before, so every node arrives at it without storing it, and none leads
// back to an earlier one, against whose digest a guess could be tested.
func Resalt(r es.Record, round int) es.Record {
	for n, salt := saltOf(r); salt != "" && n < round; {
		n, salt = n+1, id.Hash("redaction", salt)
		r.RedactionSalt = strconv.Itoa(n) + "." + salt
	}
	return r
}

// NextRound returns the round of a record's next redaction, or 0 if it has no salt left.
func NextRound(r es.Record) int {
	if n, salt := saltOf(r); salt != "" {
		return n + 1
	}
	return 0
}

func saltOf(r es.Record) (round int, salt string) {
	count, salt, redacted := strings.Cut(r.RedactionSalt, ".")
	if !redacted {
		return 0, r.Salt
	}
	round, _ = strconv.Atoi(count) // Resalt wrote it
	return round, salt
}

// Mask returns a record without its salt, its argument hash and some fields.
func Mask(r es.Record, blanks []es.Blank) es.Record {
	r.Salt, r.ArgsHash, r.Data = "", "", blanked(r.Data, blanks)
	return r
}

func blanked(data []byte, blanks []es.Blank) []byte {
	for _, blank := range blanks {
		value := gjson.GetBytes(data, blank.Field)
		if !value.Exists() {
			continue // it was inside a field that has been blanked since
		}
		if blank.Value == nil {
			blank.Value, _ = es.Marshal(Overwrite(value.Str, blank.Spans)) // a string always encodes
		}
		if changed, err := sjson.SetRawBytes(data, blank.Field, blank.Value); err == nil {
			data = changed
		}
	}
	return data
}

// Store masks every read of another store. For a store that cannot erase, that
// is the whole redaction; for one that can, it covers the time until it has.
type Store struct {
	eventstore.Store
	masks atomic.Pointer[Masks]
}

// Use replaces the masks, which must not be changed afterwards.
func (s *Store) Use(masks Masks) {
	s.masks.Store(&masks)
	if eraser, ok := s.Store.(eventstore.Eraser); ok {
		eraser.Forget()
	}
}

func (s *Store) current() Masks {
	if masks := s.masks.Load(); masks != nil {
		return *masks
	}
	return nil
}

// AppendAll implements eventstore.Joiner.
func (s *Store) AppendAll(ctx context.Context, parts ...eventstore.Part) (int, error) {
	return eventstore.AppendAll(ctx, s.Store, parts...)
}

// ReadStream implements eventstore.Store.
func (s *Store) ReadStream(ctx context.Context, stream string, after int64) iter.Seq2[es.Record, error] {
	return func(yield func(es.Record, error) bool) {
		for r, err := range s.Store.ReadStream(ctx, stream, after) {
			if !yield(s.current().Apply(r), err) {
				return
			}
		}
	}
}

// Subscribe implements eventstore.Store.
func (s *Store) Subscribe(ctx context.Context, after es.Position) iter.Seq2[[]es.Record, error] {
	return s.masked(s.Store.Subscribe(ctx, after))
}

// Locate implements eventstore.Locator.
func (s *Store) Locate(ctx context.Context, eventID string) (es.Position, error) {
	return eventstore.Locate(ctx, s.Store, eventID)
}

// Scan implements eventstore.Scanner.
func (s *Store) Scan(ctx context.Context, after, through es.Position) iter.Seq2[[]es.Record, error] {
	return s.masked(eventstore.Read(ctx, s.Store, after, through))
}

func (s *Store) masked(batches iter.Seq2[[]es.Record, error]) iter.Seq2[[]es.Record, error] {
	return func(yield func([]es.Record, error) bool) {
		for records, err := range batches {
			if masks := s.current(); len(masks) > 0 {
				records = slices.Clone(records) // other readers share the batch
				for i, r := range records {
					records[i] = masks.Apply(r)
				}
			}
			if !yield(records, err) {
				return
			}
		}
	}
}
