// Package seal makes the log provable. Each workspace's events, and the global
// ones, are the leaves of a Merkle tree whose root is signed as it grows.
package seal

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Digest is the leaf of an event: the record hash of its line in an export.
func Digest(r es.Record) (tlog.Hash, error) {
	line, err := es.Marshal(r)
	return tlog.RecordHash(line), err
}

// tree is all that is needed to extend a tree and find its root: the newest
// complete node of each level.
type tree struct {
	size int64
	edge []tlog.Hash
}

func (t *tree) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		level, _ := tlog.SplitStoredHashIndex(index)
		hashes[i] = t.edge[level]
	}
	return hashes, nil
}

// add returns the nodes that a leaf completes.
func (t *tree) add(leaf tlog.Hash) []tlog.Hash {
	nodes, _ := tlog.StoredHashesForRecordHash(t.size, leaf, t) // ReadHashes never fails
	t.edge = append(t.edge, nodes[copy(t.edge, nodes):]...)
	t.size++
	return nodes
}

func (t *tree) root() tlog.Hash {
	root, _ := tlog.TreeHash(t.size, t) // ReadHashes never fails
	return root
}

// Checkpoint is a signed statement of one tree's size and root.
type Checkpoint struct {
	// Workspace is empty for the tree of global events.
	Workspace string
	tlog.Tree
	Note string
	// signer is set in one that a keyring has read.
	signer PublicKey
}

const globalOrigin = "_"

func sign(signer note.Signer, workspace string, t *tree) (Checkpoint, error) {
	c := Checkpoint{Workspace: workspace, Tree: tlog.Tree{N: t.size, Hash: t.root()}}
	text := fmt.Sprintf("%s/%s\n%d\n%s\n", signer.Name(), cmp.Or(workspace, globalOrigin), c.N, c.Hash)
	signed, err := note.Sign(&note.Note{Text: text}, signer)
	c.Note = string(signed)
	return c, err
}

var errSignature = errors.New("the checkpoint does not bear this key's signature")

// Checkpoint reads one that a key of the ring has signed.
func (k Keyring) Checkpoint(signed string) (Checkpoint, error) {
	n, err := k.open(signed)
	if err != nil {
		return Checkpoint{}, errSignature
	}
	c := Checkpoint{Note: signed}
	for _, key := range k {
		if key.Name() == n.Sigs[0].Name && key.KeyHash() == n.Sigs[0].Hash {
			c.signer = key
		}
	}
	var origin, root string
	if _, err := fmt.Sscanf(n.Text, "%s\n%d\n%s\n", &origin, &c.N, &root); err != nil {
		return c, fmt.Errorf("the signed note is not a checkpoint: %w", err)
	}
	if c.Workspace = strings.TrimPrefix(origin, n.Sigs[0].Name+"/"); c.Workspace == globalOrigin {
		c.Workspace = ""
	}
	c.Hash, err = tlog.ParseHash(root)
	return c, err
}

// A note ends with its signature line, which starts with an em dash.
var oneNote = regexp.MustCompile(`(?s)\S.*?\n— [^\n]*\n`)

// OpenCheckpoints reads notes that follow one another, as in a checkpoint file.
func OpenCheckpoints(keys Keyring, text string) ([]Checkpoint, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n") + "\n"
	if strings.TrimSpace(oneNote.ReplaceAllString(text, "")) != "" {
		return nil, errors.New("it is not the output of `wardroom audit checkpoint`")
	}
	var all []Checkpoint
	for _, signed := range oneNote.FindAllString(text, -1) {
		c, err := keys.Checkpoint(signed)
		if err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	return all, nil
}

func describe(workspace string) string {
	if workspace == "" {
		return "the global log"
	}
	return fmt.Sprintf("the log of workspace %.80q", workspace)
}
