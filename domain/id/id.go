// Package id names the kinds of identifier and derives their values.
//
// Ids are short and prefixed (tkt_7f3k9q2m4xw8) because models pay for each
// character. A new entity's id is derived from the call that creates it, so a
// repeated call arrives at the same entity.
package id

import (
	"crypto/sha256"
	"encoding/base32"
	"strconv"
)

// Kind is an identifier type that knows its prefix.
type Kind interface {
	~string
	Prefix() string
}

// Crockford's alphabet leaves out the letters that people misread.
var encoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

const (
	entityLength = 12 // 60 bits, unique within one workspace and kind
	hashLength   = 26 // 130 bits, unique everywhere
)

// Derive returns the id that parts always lead to.
func Derive[K Kind](parts ...string) K {
	var kind K
	return K(kind.Prefix() + "_" + Hash(parts...)[:entityLength])
}

// Hash turns any text into a name that is safe in a stream name or a job.
func Hash(parts ...string) string {
	// Lengths keep ("ab", "c") apart from ("a", "bc").
	var joined []byte
	for _, part := range parts {
		joined = strconv.AppendInt(joined, int64(len(part)), 10)
		joined = append(append(joined, ':'), part...)
	}
	sum := sha256.Sum256(joined)
	return encoding.EncodeToString(sum[:])[:hashLength]
}
