package seal

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

// PublicKey checks one key's signatures.
type PublicKey struct {
	note.Verifier
	// Text is its line in a key file.
	Text    string
	Ed25519 ed25519.PublicKey
}

func parsePublicKey(text string) (key PublicKey, err error) {
	if key.Verifier, err = note.NewVerifier(text); err != nil {
		return key, err
	}
	// NewVerifier has checked the form: name+hash+base64(algorithm, key).
	raw, _ := base64.StdEncoding.DecodeString(strings.SplitN(text, "+", 3)[2])
	key.Text, key.Ed25519 = text, raw[1:]
	return key, nil
}

// Keyring is the keys that a verifier trusts.
type Keyring []PublicKey

// ParseKeyring reads public keys, one a line.
func ParseKeyring(text string) (ring Keyring, _ error) {
	for _, line := range strings.Fields(text) {
		key, err := parsePublicKey(line)
		if err != nil {
			return nil, err
		}
		ring = ring.with(key)
	}
	if ring == nil {
		return nil, errors.New("there is no key")
	}
	return ring, nil
}

// Has reports whether the ring holds a key.
func (k Keyring) Has(key PublicKey) bool {
	return slices.ContainsFunc(k, func(known PublicKey) bool { return known.Text == key.Text })
}

func (k Keyring) with(key PublicKey) Keyring {
	if k.Has(key) {
		return k
	}
	return append(slices.Clip(k), key)
}

func (k Keyring) open(signed string) (*note.Note, error) {
	verifiers := make([]note.Verifier, len(k))
	for i, key := range k {
		verifiers[i] = key.Verifier
	}
	return note.Open([]byte(signed), note.VerifierList(verifiers...))
}

// Follow returns the ring with each successor that one of its keys has signed, given the rotations in order.
func (k Keyring) Follow(rotations []string) Keyring {
	for _, signed := range rotations {
		if from, to, ok := parseRotation(signed); ok && k.Has(from) && from.signed(signed) {
			k = k.with(to)
		}
	}
	return k
}

// After returns the ring for whatever is signed later than something that key has signed: it has that key, and none that it replaced.
// A replaced key may be a stolen one, so call this on a ring that has followed no rotation.
func (k Keyring) After(key PublicKey, rotations []string) Keyring {
	line := Keyring{key}
	for _, signed := range slices.Backward(rotations) {
		if from, to, ok := parseRotation(signed); ok && line.Has(to) && to.signed(signed) {
			line = line.with(from)
		}
	}
	return slices.DeleteFunc(slices.Clone(k), line.Has).with(key)
}

func (key PublicKey) signed(text string) bool {
	_, err := Keyring{key}.open(text)
	return err == nil
}

// A rotation is a note of three lines: this one, the old key and the new. The
// new key signs it, and so does the old unless it was lost.
const rotationTitle = "wardroom-key-rotation"

func parseRotation(signed string) (from, to PublicKey, ok bool) {
	lines := strings.Split(signed, "\n")
	if len(lines) < 4 || lines[0] != rotationTitle || lines[3] != "" {
		return from, to, false
	}
	from, badFrom := parsePublicKey(lines[1])
	to, badTo := parsePublicKey(lines[2])
	return from, to, badFrom == nil && badTo == nil
}
