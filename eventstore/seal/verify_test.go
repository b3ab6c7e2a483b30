package seal

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/note"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

func TestAReplacedKeySealsNothingMore(t *testing.T) {
	newKey := func() Key {
		key, err := makeKey(filepath.Join(t.TempDir(), "key"), "test")
		require.NoError(t, err)
		return key
	}
	old, next, thief := newKey(), newKey(), newKey()
	var rotations []string
	for _, to := range []Key{next, thief} {
		signed, err := note.Sign(&note.Note{Text: rotationTitle + "\n" + old.Public.Text + "\n" + to.Public.Text + "\n"}, old.signer, to.signer)
		require.NoError(t, err)
		rotations = append(rotations, string(signed))
	}
	// verify seals one event with each key. The user may hold a checkpoint of the second.
	verify := func(trusted *Key, signers ...Key) error {
		var out bytes.Buffer
		var grown tree
		v, lines := Verifier{Keys: Keyring{old.Public}}, json.NewEncoder(&out)
		require.NoError(t, lines.Encode(frame{Header: &header{Format: exportFormat, Rotations: rotations}}))
		for i, key := range signers {
			r := es.Record{Data: json.RawMessage(`{}`)}
			r.Position, r.Type, r.Workspace = es.Position(i+1), "TicketCreated", "w"
			leaf, err := Digest(r)
			require.NoError(t, err)
			grown.add(leaf)
			c, err := sign(key.signer, "w", &grown)
			require.NoError(t, err)
			require.NoError(t, lines.Encode(frame{Seal: &sealLine{Workspace: "w", Positions: []es.Position{r.Position}, Digests: leaf[:], Checkpoint: c.Note}}))
			require.NoError(t, lines.Encode(r))
			if trusted != nil && i == 1 {
				held, err := sign(trusted.signer, "w", &grown)
				require.NoError(t, err)
				v.Trusted = func(keys Keyring) ([]Checkpoint, error) { return OpenCheckpoints(keys, held.Note) }
			}
		}
		require.NoError(t, lines.Encode(frame{End: &endLine{es.Position(len(signers))}}))
		_, err := v.Verify(&out)
		return err
	}
	require.NoError(t, verify(&next, old, next, next))
	require.ErrorContains(t, verify(nil, old, next, old), "position 3 was sealed with a key that had been replaced")
	require.ErrorContains(t, verify(nil, old, next, thief), "position 3 was sealed with a key that had been replaced")
	require.ErrorContains(t, verify(&next, old, old, old), "position 2 was sealed with a key that had been replaced")
}
