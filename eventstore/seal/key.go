package seal

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/note"
)

// Key signs checkpoints.
type Key struct {
	// Public is all that a verifier needs.
	Public   string
	signer   note.Signer
	verifier note.Verifier
}

// ErrNotOurs says that the log is sealed with a key that this node lacks.
var ErrNotOurs = errors.New("this node does not have the log's signing key")

// OpenKey returns the log's key from a file. For a log that has no key yet, the
// file's becomes it, and is made if there is none.
func (l Ledger) OpenKey(ctx context.Context, path string) (key Key, err error) {
	err = pgx.BeginFunc(ctx, l.DB, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `LOCK wardroom.seal_key IN EXCLUSIVE MODE`); err != nil {
			return err
		}
		var known string
		if err := tx.QueryRow(ctx, `SELECT coalesce(min(public_key), '') FROM wardroom.seal_key`).Scan(&known); err != nil {
			return err
		}
		if key, err = readKey(path); errors.Is(err, fs.ErrNotExist) && known == "" {
			key, err = makeKey(path)
		}
		switch {
		case known != "" && (errors.Is(err, fs.ErrNotExist) || err == nil && key.Public != known):
			return fmt.Errorf("%w: %s does not hold the private half of %s", ErrNotOurs, path, known)
		case err != nil:
			return fmt.Errorf("the signing key %s: %w", path, err)
		}
		_, err := tx.Exec(ctx, `INSERT INTO wardroom.seal_key VALUES (true, $1) ON CONFLICT DO NOTHING`, key.Public)
		return err
	})
	return key, err
}

func makeKey(path string) (Key, error) {
	private, _, err := note.GenerateKey(rand.Reader, "wardroom-"+strings.ToLower(rand.Text()[:8]))
	if err == nil {
		err = WriteFile(path, private+"\n")
	}
	if err != nil {
		return Key{}, err
	}
	return readKey(path)
}

func readKey(path string) (key Key, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return key, err
	}
	private := strings.TrimSpace(string(content))
	if key.signer, err = note.NewSigner(private); err != nil {
		return key, errors.New("it does not hold a key that starts with PRIVATE+KEY+")
	}
	// NewSigner has checked the form: PRIVATE+KEY+name+hash+base64(algorithm, seed).
	seed, _ := base64.StdEncoding.DecodeString(strings.SplitN(private, "+", 5)[4])
	public := ed25519.NewKeyFromSeed(seed[1:]).Public().(ed25519.PublicKey)
	if key.Public, err = note.NewEd25519VerifierKey(key.signer.Name(), public); err == nil {
		key.verifier, err = note.NewVerifier(key.Public)
	}
	return key, err
}

// WriteFile replaces a private file whole, so that no crash leaves a part.
func WriteFile(path, content string) error {
	f, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(content)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
