package postgres

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/wardroom-mcp/wardroom/eventstore/internal/backend"
)

// Most reads of a stream find nothing new, or a few small events. Those of all callers share one query.
const (
	peekRows  = 16
	peekBytes = 32 << 10
)

// place is a stream after a revision.
type place struct {
	stream string
	after  int64
}

// peekSQL takes the most rows of a stream as $1. Past the bytes in $2, they have no data.
const peekSQL = `
	SELECT ` + columns + ` FROM unnest($3::text[], $4::bigint[]) AS asked (name, after), LATERAL (
		SELECT position, revision, at, schema_version, size, id, type, workspace_id, stream, meta,
			CASE WHEN sum(size) OVER (ORDER BY revision ROWS UNBOUNDED PRECEDING) <= $2 THEN data END AS data
		FROM wardroom.events WHERE stream = asked.name AND revision > asked.after ORDER BY revision LIMIT $1
	) page`

// peek returns the first rows after a place, and whether there may be more.
func (s *Store) peek(ctx context.Context, at place) (rows []row, more bool, _ error) {
	found, err := s.peeks.Ask(ctx, at)
	if errors.Is(err, backend.ErrDamaged) {
		return nil, true, nil // the stream may be another caller's
	}
	for _, r := range found[at.stream] {
		if r.Data == nil {
			return rows, true, nil
		}
		if r.Revision > at.after {
			rows = append(rows, r)
		}
	}
	return rows, len(found[at.stream]) == peekRows, err
}

func (s *Store) queryPeeks(asked []place) (map[string][]row, error) {
	slices.SortFunc(asked, func(a, b place) int { return cmp.Or(cmp.Compare(a.stream, b.stream), cmp.Compare(a.after, b.after)) })
	asked = slices.CompactFunc(asked, func(a, b place) bool { return a.stream == b.stream })
	streams, revisions := make([]string, len(asked)), make([]int64, len(asked))
	for i, at := range asked {
		streams[i], revisions[i] = at.stream, at.after
	}
	rows, err := s.rows(s.life, peekSQL, peekRows, peekBytes, streams, revisions)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(rows, byPosition)
	found := map[string][]row{}
	for _, r := range rows {
		found[r.Stream] = append(found[r.Stream], r)
	}
	return found, nil
}
