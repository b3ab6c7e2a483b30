package logindex

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Stored filters depend on these, and on what a term is: a change needs a migration that empties the table.
const (
	filterBytes = 4000 // two rows to a page
	bitsPerTerm = 6
)

func bits(term string) (all [bitsPerTerm]uint32) {
	sum := sha256.Sum256([]byte(term))
	for i := range all {
		all[i] = binary.BigEndian.Uint32(sum[4*i:]) % (8 * filterBytes)
	}
	return all
}

// IsID reports whether a text has the form of our ids, which alone are indexed in an event's data.
// Any other text might be a secret, which a filter would keep after its redaction.
func IsID(text []byte) bool {
	prefix, rest, _ := bytes.Cut(text, []byte("_"))
	plain := func(part []byte) bool {
		return !bytes.ContainsFunc(part, func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') })
	}
	return len(rest) == 12 && len(prefix) > 0 && len(prefix) <= 5 && plain(prefix) && plain(rest)
}

// By is the term for the events of an actor, which is not that for the events that name it.
func By(actor string) string {
	if actor == "" {
		return ""
	}
	return "by " + actor
}

// terms are those of one stretch.
type terms struct {
	plain  map[string]struct{}
	actors map[es.Actor]struct{}
}

func newTerms() terms { return terms{map[string]struct{}{}, map[es.Actor]struct{}{}} }

// add notes what a search may ask of an event.
func (t terms) add(r es.Record) {
	for _, term := range [...]string{string(r.Workspace), r.Stream, r.Kind(), r.AggregateID(), r.Type, r.Correlation} {
		t.plain[term] = struct{}{}
	}
	t.actors[r.Actor] = struct{}{}
	for text := range bytes.SplitSeq(r.Data, []byte(`"`)) {
		if len(text) <= 18 && IsID(text) {
			t.plain[string(text)] = struct{}{}
		}
	}
}

func (t terms) filter() []byte {
	for a := range t.actors {
		for _, name := range []string{string(a.Agent), string(a.Credential), string(a.Run), string(a.Person), a.Name, string(a.Role)} {
			t.plain[By(name)] = struct{}{}
		}
	}
	filter := make([]byte, filterBytes)
	for term := range t.plain {
		for _, bit := range bits(term) {
			filter[bit/8] |= 1 << (bit % 8) // as Postgres's get_bit counts
		}
	}
	return filter
}
