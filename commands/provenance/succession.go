package provenance

import (
	"errors"
	"slices"
	"strings"

	"github.com/wardroom-mcp/wardroom/eventstore/seal"
)

var errReplacedKey = errors.New("its proof was signed with a key that had been replaced by then, or with one that such a key vouches for")

// signature is how a proof was signed. A history has few of them.
type signature struct{ key, rotations string }

// refuseReplacedKeys faults each proof whose key the proof of an ancestor had replaced, since a replaced key may be a stolen one.
func refuseReplacedKeys(keys seal.Keyring, commits []Commit, notes []opened) {
	// The keys that may sign after each signature, and the signatures at and beneath each commit.
	after, beneath := map[signature]seal.Keyring{}, map[string][]signature{}
	allowed := map[[2]signature]bool{}
	for i, c := range slices.Backward(commits) {
		var seen []signature
		for _, parent := range c.Parents {
			seen = union(seen, beneath[parent]...)
		}
		beneath[c.ID] = seen
		n := &notes[i]
		if n.err != nil || n.commit != c.ID {
			continue
		}
		own := signature{n.signer.Text, strings.Join(n.Rotations, "")}
		if slices.ContainsFunc(seen, func(earlier signature) bool {
			pair := [2]signature{earlier, own}
			if _, known := allowed[pair]; !known {
				allowed[pair] = after[earlier].Follow(n.Rotations).Has(n.signer)
			}
			return !allowed[pair]
		}) {
			n.err = errReplacedKey
			continue
		}
		if after[own] == nil {
			after[own] = keys.After(n.signer, n.Rotations)
		}
		beneath[c.ID] = union(seen, own)
	}
}

func union(all []signature, more ...signature) []signature {
	for _, s := range more {
		if !slices.Contains(all, s) {
			all = append(slices.Clip(all), s)
		}
	}
	return all
}
