package productview

import (
	"cmp"
	"context"
	"math"
	"sort"
	"time"
	"unicode/utf8"

	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/product"
	"github.com/wardroom-mcp/wardroom/projections"
)

const (
	// margin is left for the keys that a result's parts do not count.
	margin = 768
	// minSlice makes every page advance, however small the budget.
	minSlice = 256
)

// One is the input of get_work_product and get_artifact.
type One struct {
	Product  product.ID         `json:"work_product_id"`
	Revision product.RevisionID `json:"revision_id,omitempty"`
	Offset   int                `json:"offset,omitempty" clamp:"0,1000000000" jsonschema:"With revision_id: next_offset of the previous part."`
	Limit    int                `json:"limit,omitempty" default:"100" clamp:"1,500" jsonschema:"Of revisions."`
	projections.Paging
}

// Entry is a revision without its content.
type Entry struct {
	ID             product.RevisionID `json:"id"`
	RevisionNumber int64              `json:"revision_number"`
	Summary        *string            `json:"summary"`
	AuthorID       string             `json:"author_id"`
	CreatedAt      time.Time          `json:"created_at"`
	Size           int                `json:"size"`
}

const entry = `id, revision_number, summary, author_id, created_at, size`

// Revision is a revision with its content, or with a part of it if NextOffset is set.
type Revision struct {
	Entry
	Content    string `json:"content"`
	NextOffset int    `json:"next_offset,omitempty"`
	Bytes      []byte `json:"-"`
}

// Detail is the result of get_work_product.
type Detail struct {
	Item
	Revisions []Revision `json:"revisions"`
	projections.Page
}

var errOffset = es.ErrInvalid.Withf("offset must be a next_offset of that revision")

// open returns the product, and the part of the budget that it leaves.
func (q *Queries) open(ctx context.Context, by es.Caller, in One) (Item, int, error) {
	if in.Offset > 0 && in.Revision == "" {
		return Item{}, 0, es.ErrInvalid.Withf("offset needs revision_id, because the current revision may change between parts")
	}
	item, err := q.item(ctx, by, in.Product)
	return item, max(cmp.Or(in.MaxBytes, projections.Budget)-size(item), 1), err
}

// Get answers get_work_product. It shows no revision newer than the product's
// row, so that the two agree however many saves land meanwhile.
func (q *Queries) Get(ctx context.Context, by es.Caller, in One) (Detail, error) {
	item, room, err := q.open(ctx, by, in)
	if err != nil {
		return Detail{}, err
	}
	set := projections.Keyset[Revision, int64]{
		Paging: projections.Paging{Cursor: in.Cursor, MaxBytes: room}, Limit: in.Limit, Start: math.MaxInt64,
		Key: func(r Revision) int64 { return r.RevisionNumber },
		Finish: func(r *Revision) {
			r.Content = clip(r.Bytes, room-size(r)-margin)
			if len(r.Content) < len(r.Bytes) {
				r.NextOffset = in.Offset + len(r.Content)
			}
		},
	}
	// A slice is longer than the budget, so a body that goes on is always clipped.
	// Rows after twice that many bytes cannot be on the page, and are not read.
	page, err := projections.List(ctx, q.models, set, `
		SELECT `+entry+`, (SELECT substring(b.body, $7::integer + 1, $8::integer) FROM wardroom.blobs b WHERE b.workspace_id = $3 AND b.hash = r.body) AS bytes
		FROM (
			SELECT *, sum(least(size, $8)) OVER (ORDER BY revision_number DESC) - least(size, $8) AS before FROM work_product_revisions
			WHERE work_product_id = $4 AND workspace_id = $3 AND $5 IN ('', id) AND revision_number < $1 AND revision_number <= $6
			ORDER BY revision_number DESC LIMIT $2
		) r WHERE before <= 2 * $8 ORDER BY revision_number DESC`,
		by.Workspace, in.Product, in.Revision, item.RevisionCount, in.Offset, room+2*minSlice)
	switch {
	case err != nil || in.Revision == "":
	case page.Count == 0:
		err = product.NoRevision(in.Product, in.Revision)
	case in.Offset > page.Items[0].Size || !startsRune(page.Items[0].Bytes):
		err = errOffset
	}
	return Detail{item, page.Items, page.Page}, err
}

func startsRune(text []byte) bool { return len(text) == 0 || utf8.RuneStart(text[0]) }

func size(v any) int {
	encoded, _ := es.Marshal(v) // if it fails, so does the result
	return len(encoded)
}

// clip returns the longest start of text, in whole characters, that takes at
// most room bytes as JSON.
func clip(text []byte, room int) string {
	room = max(room, minSlice)
	if len(text) <= room && size(string(text)) <= room {
		return string(text)
	}
	start := func(n int) string {
		for n > 0 && !startsRune(text[n:]) {
			n--
		}
		return string(text[:n])
	}
	return start(sort.Search(min(len(text), room), func(n int) bool { return size(start(n+1)) > room }))
}
