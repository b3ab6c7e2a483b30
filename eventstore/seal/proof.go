package seal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Proof shows that one event is in a signed tree. Of the others it holds only
// hashes, which their salts keep from confirming any guess.
type Proof struct {
	// Event is the line that was hashed. As a string, it survives reformatting.
	Event      string           `json:"event"`
	Leaf       int64            `json:"leaf"`
	Path       tlog.RecordProof `json:"path"`
	Checkpoint string           `json:"checkpoint"`
}

// Prove returns the proof of an event, against the newest checkpoint.
func (l Ledger) Prove(ctx context.Context, r es.Record) (p Proof, err error) {
	if _, err := l.Await(ctx, r.Position); err != nil {
		return p, err
	}
	line, err := es.Marshal(r)
	if err != nil {
		return p, err
	}
	workspace := string(r.Workspace)
	err = l.DB.QueryRow(ctx, `SELECT first_leaf + array_position(positions, $2) - 1 FROM (
		SELECT * FROM wardroom.seals WHERE workspace_id = $1 AND first_position <= $2 ORDER BY first_position DESC LIMIT 1
	) s WHERE $2 = ANY(positions)`, workspace, int64(r.Position)).Scan(&p.Leaf)
	if errors.Is(err, pgx.ErrNoRows) {
		return p, es.ErrUnavailable.Withf("the event has no seal yet; `wardroom status` says whether a node seals")
	} else if err != nil {
		return p, err
	}
	nodes := l.nodes(ctx, workspace)
	sealed, err := nodes.ReadHashes([]int64{tlog.StoredHashIndex(0, p.Leaf)})
	if err != nil {
		return p, err
	}
	if sealed[0] != tlog.RecordHash(line) {
		return p, es.ErrInvalid.Withf("the event is no longer as it was sealed; if it was redacted, prove its %s event, which records both digests", es.RedactedType)
	}
	var size int64
	if p.Checkpoint, size, err = l.newest(ctx, workspace); err != nil {
		return p, err
	}
	p.Event = string(line)
	p.Path, err = tlog.ProveRecord(size, p.Leaf, nodes)
	return p, err
}

// Check returns the event that the proof holds, if the key's owner sealed it.
func (p Proof) Check(key note.Verifier) (r es.Record, err error) {
	c, err := open(key, p.Checkpoint)
	if err != nil {
		return r, err
	}
	if err := tlog.CheckRecord(p.Path, c.N, c.Hash, p.Leaf, tlog.RecordHash([]byte(p.Event))); err != nil {
		return r, fmt.Errorf("the event is not in the signed tree: %w", err)
	}
	err = json.Unmarshal([]byte(p.Event), &r)
	return r, err
}
