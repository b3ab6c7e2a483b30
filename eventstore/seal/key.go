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
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"golang.org/x/mod/sumdb/note"

	"github.com/wardroom-mcp/wardroom/domain/es"
)

// Key signs checkpoints and proofs.
type Key struct {
	Public PublicKey
	// Ring is this key and those that it has replaced, and Rotations lead from the first of them to it.
	Ring      Keyring
	Rotations []string
	signer    note.Signer
}

// Sign returns the Ed25519 signature of a message.
func (k Key) Sign(message []byte) ([]byte, error) { return k.signer.Sign(message) }

// ErrNotOurs says that the log is sealed with a key that this node lacks.
var ErrNotOurs = errors.New("this node does not have the log's signing key")

// KeyFile is where a node has the log's signing key, if it has it.
type KeyFile struct {
	Ledger Ledger
	// Path is the private key's. PublicPath gets all that a verifier needs.
	Path, PublicPath string

	mu   sync.Mutex
	held Key
}

// Current returns the key that seals now. For a log that has none yet, the
// file's becomes it, and is made if there is none.
func (f *KeyFile) Current(ctx context.Context) (Key, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	all, err := f.Ledger.Keys(ctx)
	if err != nil || len(all) > 0 && all[len(all)-1].Public == f.held.Public.Text {
		return f.held, err
	}
	var key Key
	err = f.locked(ctx, func(tx pgx.Tx, all []StoredKey) (err error) {
		if len(all) > 0 {
			key, err = f.open(all)
			return err
		}
		if key, err = readKey(f.Path); errors.Is(err, fs.ErrNotExist) {
			key, err = makeKey(f.Path, "wardroom-"+strings.ToLower(rand.Text()[:8]))
		}
		if err != nil {
			return fmt.Errorf("the signing key %s: %w", f.Path, err)
		}
		_, err = tx.Exec(ctx, `INSERT INTO wardroom.seal_keys VALUES (1, $1, '')`, key.Public.Text)
		return err
	})
	if err != nil {
		return Key{}, err
	}
	if err := WriteFile(f.PublicPath, key.roots()); err != nil {
		return Key{}, err
	}
	f.held = key
	return key, nil
}

func (f *KeyFile) locked(ctx context.Context, do func(pgx.Tx, []StoredKey) error) error {
	return pgx.BeginFunc(ctx, f.Ledger.DB, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `LOCK wardroom.seal_keys IN EXCLUSIVE MODE`); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, selectKeys)
		all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[StoredKey])
		if err != nil {
			return err
		}
		return do(tx, all)
	})
}

// next holds a new key until the database has taken it, so that a crash loses neither key.
func (f *KeyFile) next() string { return f.Path + ".next" }

// open returns the last of the log's keys, with those before it that it vouches for.
func (f *KeyFile) open(all []StoredKey) (Key, error) {
	newest := all[len(all)-1].Public
	if key, err := readKey(f.next()); err == nil && key.Public.Text == newest {
		if err := os.Rename(f.next(), f.Path); err != nil {
			return Key{}, err
		}
	}
	key, err := readKey(f.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && key.Public.Text != newest {
		return Key{}, fmt.Errorf("%w: %s does not hold the private half of %s", ErrNotOurs, f.Path, newest)
	} else if err != nil {
		return Key{}, fmt.Errorf("the signing key %s: %w", f.Path, err)
	}
	for _, stored := range slices.Backward(all) {
		if from, to, ok := parseRotation(stored.Rotation); ok && to.Text == key.Ring[0].Text && to.signed(stored.Rotation) {
			key.Ring, key.Rotations = slices.Insert(key.Ring, 0, from), slices.Insert(key.Rotations, 0, stored.Rotation)
		}
	}
	return key, nil
}

// roots lists the keys that no rotation leads to: the first, and each that followed a lost one.
func (k Key) roots() (lines string) {
	var trusted Keyring
	for _, key := range k.Ring {
		if !trusted.Has(key) {
			trusted, lines = trusted.with(key).Follow(k.Rotations), lines+key.Text+"\n"
		}
	}
	return lines
}

// Rotate replaces the key by a new one, which the old one signs unless it is lost.
func (f *KeyFile) Rotate(ctx context.Context, lost bool) (Key, error) {
	err := f.locked(ctx, func(tx pgx.Tx, all []StoredKey) error {
		old, err := f.open(all)
		switch {
		case lost && err == nil:
			return es.ErrInvalid.Withf("the key is not lost, but at %s; leave out lost, so that it signs the new one", f.Path)
		case !lost && err != nil:
			return es.ErrInvalid.Withf("%v; rotate on a node that has it, or with --lost if none has", err)
		}
		if _, err := os.Stat(f.Path); lost && err == nil {
			return es.ErrInvalid.Withf("%s holds something else than the log's key, and would be replaced; move it away first", f.Path)
		}
		from := all[len(all)-1].Public
		name, _, _ := strings.Cut(from, "+") // it begins each checkpoint, and so names the log
		key, err := makeKey(f.next(), name)
		if err != nil {
			return es.ErrInvalid.Withf("the new key cannot be written beside the old one: %v", err)
		}
		signers := []note.Signer{old.signer, key.signer}
		if lost {
			signers = signers[1:]
		}
		rotation, err := note.Sign(&note.Note{Text: rotationTitle + "\n" + from + "\n" + key.Public.Text + "\n"}, signers...)
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `INSERT INTO wardroom.seal_keys VALUES ($1, $2, $3)`, len(all)+1, key.Public.Text, string(rotation))
		return err
	})
	if err != nil {
		return Key{}, err
	}
	return f.Current(ctx)
}

func makeKey(path, name string) (Key, error) {
	private, _, err := note.GenerateKey(rand.Reader, name)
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
	public, err := note.NewEd25519VerifierKey(key.signer.Name(), ed25519.NewKeyFromSeed(seed[1:]).Public().(ed25519.PublicKey))
	if err == nil {
		key.Public, err = parsePublicKey(public)
	}
	key.Ring = Keyring{key.Public}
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
