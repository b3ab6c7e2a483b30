package productview

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/wardroom-mcp/wardroom/domain/blocks"
	"github.com/wardroom-mcp/wardroom/domain/es"
	"github.com/wardroom-mcp/wardroom/domain/product"
	"github.com/wardroom-mcp/wardroom/projections"
)

// Artifact is the result of get_artifact. Its Page is that of Revisions.
type Artifact struct {
	Item
	RevisionID     *product.RevisionID `json:"revision_id"`
	RevisionNumber *int64              `json:"revision_number"`
	Format         *string             `json:"format"`
	Blocks         []blocks.Block      `json:"blocks"`
	Text           *string             `json:"text"`
	Content        *string             `json:"content"`
	// NextOffset counts blocks in a block document, and bytes in any other.
	NextOffset int      `json:"next_offset,omitempty"`
	Warnings   []string `json:"warnings,omitempty"`
	Revisions  []Entry  `json:"revisions"`
	projections.Page
}

// Artifact answers get_artifact. The history gets a quarter of the budget.
func (q *Queries) Artifact(ctx context.Context, by es.Caller, in One) (Artifact, error) {
	item, room, err := q.open(ctx, by, in)
	if err != nil {
		return Artifact{}, err
	}
	set := projections.Keyset[Entry, int64]{
		Paging: projections.Paging{Cursor: in.Cursor, MaxBytes: room/4 + 1}, Limit: in.Limit, Start: math.MaxInt64,
		Key: func(e Entry) int64 { return e.RevisionNumber },
	}
	page, err := projections.List(ctx, q.models, set, `SELECT `+entry+` FROM work_product_revisions
		WHERE work_product_id = $4 AND workspace_id = $3 AND revision_number < $1 AND revision_number <= $5
		ORDER BY revision_number DESC LIMIT $2`, by.Workspace, in.Product, item.RevisionCount)
	a := Artifact{Item: item, Revisions: page.Items, Page: page.Page}
	if a.RevisionID = cmp.Or(es.OrNull(in.Revision), item.CurrentRevisionID); err != nil || a.RevisionID == nil {
		return a, err
	}
	r, err := projections.One[Revision](ctx, q.models, product.NoRevision(in.Product, *a.RevisionID), `
		SELECT revision_number, (SELECT b.body FROM wardroom.blobs b WHERE b.workspace_id = $1 AND b.hash = r.body) AS bytes
		FROM work_product_revisions r WHERE workspace_id = $1 AND work_product_id = $2 AND id = $3`, by.Workspace, in.Product, *a.RevisionID)
	if err != nil {
		return a, err
	}
	a.RevisionNumber, room = &r.RevisionNumber, room-size(page.Items)-margin
	if all, ok := blocks.Decode(r.Bytes); ok {
		err = a.showBlocks(all, in.Offset, room)
	} else {
		err = a.showText(r.Bytes, in.Offset, room)
	}
	return a, err
}

func (a *Artifact) showText(body []byte, offset, room int) error {
	if offset > len(body) || !startsRune(body[offset:]) {
		return errOffset
	}
	part := clip(body[offset:], room/2)
	a.Format, a.Text, a.Content = new("text"), &part, &part
	if next := offset + len(part); next < len(body) {
		a.NextOffset = next
	}
	return nil
}

func (a *Artifact) showBlocks(all []blocks.Block, offset, room int) error {
	if offset > len(all) {
		return errOffset
	}
	a.Format, a.Blocks = new(blocks.Format), []blocks.Block{}
	var texts []string
	for _, b := range all[offset:] {
		text := b.Plain()
		need := size(b) + size(text) + len(`,\n`)
		if need <= room {
			a.Blocks, texts, room = append(a.Blocks, b), append(texts, text), room-need
			continue
		}
		if len(texts) == 0 {
			texts = append(texts, clip([]byte(text), room))
			a.Warnings = []string{fmt.Sprintf("block %.64q needs %d bytes, so only the start of its text is shown; "+
				"raise max_bytes, or read the revision in parts with get_work_product", b.ID, need)}
		}
		break
	}
	a.Text = new(strings.Join(texts, "\n\n"))
	if next := offset + len(texts); next < len(all) {
		a.NextOffset = next
	}
	return nil
}
